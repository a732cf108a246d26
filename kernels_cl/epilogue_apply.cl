// An epilogue with no producer: y = epilogue(x), or epilogue(x + z) for a residual sum.
#include "epilogue.cl"

// A work-item takes `span` consecutive values, one channel's plane at a time.
kernel void apply_epilogue(global float *y, global const float *x, global const float *z,
                           int count, int span, int channels, int inner, EPILOGUE) {
    int at = get_global_id(0) * span;
    const int end = at + least(span, count - at);
    while (at < end) {
        const int plane = at / inner, stop = least(end, (plane + 1) * inner);
        const Finish finish = finish_for_channel(PASS_EPILOGUE, plane % channels);
        for (; at < stop; at += LANES) {
            const vec v = z ? stream_in(x + at) + stream_in(z + at) : stream_in(x + at);
            store_first(y + at, finished(v, finish), stop - at);
        }
        at = stop;
    }
}
