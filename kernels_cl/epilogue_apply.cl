// An epilogue with no producer, on dense blobs: y = epilogue(x).
#include "epilogue.cl"

// A work-item takes `span` consecutive values, one channel's plane at a time.
kernel void apply_epilogue(global float *y, global const float *x, int count, int span,
                           int channels, int inner, EPILOGUE, SIDES) {
    int at = get_global_id(0) * span;
    const int end = at + least(span, count - at);
    while (at < end) {
        const int plane = at / inner, stop = least(end, (plane + 1) * inner), channel = plane % channels;
        const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
        for (; at < stop; at += LANES) {
            const vec v = concluded(stream_in(x + at), finish, PASS_SIDES, channel, at, stop - at);
            store_first(y + at, v, stop - at);
        }
        at = stop;
    }
}
