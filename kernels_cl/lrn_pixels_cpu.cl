// LRN across the channels of channels-last blobs. A work-item takes `span` pixels.
#include "vector.cl"

kernel void normalise_pixels(global float *y, int y_offset, int y_pitch, global const float *x,
                             int x_offset, int x_pitch, int pixels, int span, int channels,
                             int size, float k, float alpha, float beta) {
    float squares[MOST_CHANNELS + LANES];  // with zeros on both sides
    const int first = get_global_id(0) * span, margin = size / 2;
    for (int i = 0; i < channels + size + LANES; ++i) squares[i] = 0;
    for (size_t pixel = first; pixel < least(first + span, pixels); ++pixel) {
        global const float *in = x + x_offset + pixel * x_pitch;
        for (int c = 0; c < channels; c += LANES) {
            const vec v = first_lanes(load(in + c), channels - c, 0);
            *(loose_vec *)(squares + margin + c) = v * v;
        }
        for (int c = 0; c < channels; c += LANES) {
            vec sum = 0;
            for (int i = 0; i < size; ++i) sum += *(loose_vec *)(squares + c + i);
            const vec s = k + alpha / size * sum;
            const vec v = beta == 0.75f ? load(in + c) / vsqrt(s * vsqrt(s)) : load(in + c) * vexp(-beta * vlog(s));
            store_first(y + y_offset + pixel * y_pitch + c, v, channels - c);
        }
    }
}
