// Compares each pixel of one map with the pixels around it in another. Lanes run along rows.
// With SUBTRACTS the comparison is |a - b|, and otherwise a b. Outside the maps are zeros.
// STRIDE is the Search's, as a constant where it is 1.
#include "row_walk.cl"

typedef struct {
    int images, channels, height, width;
    int out_height, out_width;
    int start, stride;  // output i is at pixel start + i stride
    int reach, step;    // the displacements are -reach to reach steps, each way
} Search;

// Loads every `stride`th value of a row from `column` on. `first` is where the plane starts.
INLINE vec row_values(global const float *x, int count, int first, int height, int width, int row,
                      int column, int stride) {
    if (row < 0 || row >= height || column >= width) return 0.0f;
    const vec values = load_strided(x, count, first + row * width + column, stride);
    return inside(column + LANE_NUMBERS * stride, width) ? values : 0.0f;
}

#define PIXELS(x, plane, row, column, stride)                                                  \
    row_values(x, s.images * s.channels * s.height * s.width, (plane) * s.height * s.width,    \
               s.height, s.width, row, column, stride)

// Takes the next digit off a job's number.
INLINE int next_digit(int *rest, int base) {
    const int digit = *rest % base;
    *rest /= base;
    return digit;
}

// A job is one vector of outputs, for AT_ONCE displacements.
kernel void correlate(int jobs, int span, Search s, global float *y, global const float *a,
                      global const float *b) {
    const int side = 2 * s.reach + 1, first = get_global_id(0) * span;
    for (int job = first; job < jobs && job - first < span; ++job) {
        int rest = job;
        const int out_column = next_digit(&rest, ceil_div(s.out_width, LANES)) * LANES;
        const int q = next_digit(&rest, ceil_div(side, AT_ONCE)) * AT_ONCE;
        const int p = next_digit(&rest, side), out_row = next_digit(&rest, s.out_height);
        const int row = s.start + out_row * s.stride, column = s.start + out_column * s.stride;
        const int far_row = row + (p - s.reach) * s.step;
        const int far_column = column + (q - s.reach) * s.step;
        vec sums[AT_ONCE];
        UNROLL for (int i = 0; i < AT_ONCE; ++i) sums[i] = 0.0f;
        for (int plane = rest * s.channels; plane < (rest + 1) * s.channels; ++plane) {
            const vec own = PIXELS(a, plane, row, column, STRIDE);
            UNROLL for (int i = 0; i < AT_ONCE; ++i) {
                const vec other = PIXELS(b, plane, far_row, far_column + i * s.step, STRIDE);
                sums[i] += SUBTRACTS ? vabs(own - other) : own * other;
            }
        }
        UNROLL for (int i = 0; i < AT_ONCE; ++i) {
            if (q + i >= side) continue;
            const int plane = (rest * side + p) * side + q + i;
            store_first(y + (plane * s.out_height + out_row) * s.out_width + out_column,
                        sums[i] / (float)s.channels, s.out_width - out_column);
        }
    }
}

// The gradient of the map `own`, for a stride of 1. `is_second` says whether that is b.
// A job is one vector of it, in CHANNELS_AT_ONCE channels.
kernel void correlate_gradient(int jobs, int span, Search s, int is_second, global float *d_own,
                               global const float *dy, global const float *own,
                               global const float *other) {
    const int side = 2 * s.reach + 1, first = get_global_id(0) * span;
    const int out_pixels = s.out_height * s.out_width, step = is_second ? -s.step : s.step;
    for (int job = first; job < jobs && job - first < span; ++job) {
        int rest = job;
        const int column = next_digit(&rest, ceil_div(s.width, LANES)) * LANES;
        const int c = next_digit(&rest, ceil_div(s.channels, CHANNELS_AT_ONCE)) * CHANNELS_AT_ONCE;
        const int row = next_digit(&rest, s.height), count = s.channels - c;
        const int plane = rest * s.channels + c;
        vec sums[CHANNELS_AT_ONCE], values[CHANNELS_AT_ONCE];
        UNROLL for (int i = 0; i < CHANNELS_AT_ONCE; ++i) {
            sums[i] = 0.0f;
            values[i] = PIXELS(own, plane + least(i, count - 1), row, column, 1);
        }
        for (int p = 0; p < side; ++p)
            for (int q = 0; q < side; ++q) {
                const int far_row = row + (p - s.reach) * step;
                const int far_column = column + (q - s.reach) * step;
                const vec grads = row_values(
                    dy, s.images * side * side * out_pixels, ((rest * side + p) * side + q) * out_pixels,
                    s.out_height, s.out_width, (is_second ? far_row : row) - s.start,
                    (is_second ? far_column : column) - s.start, 1);
                UNROLL for (int i = 0; i < CHANNELS_AT_ONCE; ++i) {
                    const vec theirs = PIXELS(other, plane + least(i, count - 1), far_row, far_column, 1);
                    const vec signed_grads = values[i] > theirs ? grads : values[i] < theirs ? -grads : 0.0f;
                    sums[i] += SUBTRACTS ? signed_grads : grads * theirs;
                }
            }
        UNROLL for (int i = 0; i < CHANNELS_AT_ONCE; ++i)
            if (i < count)
                store_first(d_own + ((plane + i) * s.height + row) * s.width + column,
                            sums[i] / (float)s.channels, s.width - column);
    }
}
