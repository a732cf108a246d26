// Winograd's convolution for GPUs, for 3 x 3 filters and a stride of 1.
//
// A *square* of 6 x 6 inputs gives 4 x 4 outputs with 36 products for each pair of channels, where
// the direct way needs 144. These kernels take squares and filters to their values at 36 *points*,
// and back. In between, each point is a matrix product, which product_gpu.cl does. The weight
// gradient is the same chain transposed.
//
// A work-item transforms one square or filter, and its values lie `count` apart, so that neighbours
// store neighbours: [point][channel][square] or [point][output][channel].
#include "epilogue.cl"
#include "winograd_points.cl"

#define SIDE 4
#define POINT points[(6 * i + j) * count + item]

// Squares are numbered through all images. `run` is the first of a launch, how many it takes, and
// how many an image has down and across. Each channel has room for `pitch`. `plane` is the height,
// the width and the two pads, and `strides` are those of N x C x H x W.
#define SQUARES int count, int pitch, int4 run, int4 plane, int4 strides

// The image of a square, and the y and x of its corner.
INLINE int3 corner_of(int square, int4 run, int4 plane) {
    const int row = square / run.w;
    return (int3)(row / run.z, row % run.z * SIDE - plane.z, square % run.w * SIDE - plane.w);
}

#define INSIDE ((uint)(corner.y + i) < plane.x & (uint)(corner.z + j) < plane.y)
#define PLACE (corner.x * strides.x + channel * strides.y + (corner.y + i) * strides.z + (corner.z + j) * strides.w)

// The room past the last square gets zeros, which add nothing to a weight gradient.
kernel void squares_to_points(global float *points, global const float *x, int x_offset, SQUARES,
                              int is_gradient) {
    const int item = get_global_id(0), channel = item / pitch, square = item % pitch;
    if (item >= count) return;
    const int3 corner = corner_of(run.x + square, run, plane);
#define VALUE ((square < run.y) & INSIDE ? x[x_offset + PLACE] : 0.0f)
    if (is_gradient) TRANSFORM(evaluate, SIDE, SIDE, 6, VALUE, POINT)
    else TRANSFORM(interpolate, 6, 6, 6, VALUE, POINT)
}

kernel void points_to_squares(global float *y, int y_offset, global const float *points, SQUARES,
                              EPILOGUE, SIDES) {
    const int item = get_global_id(0), channel = item / pitch, square = item % pitch;
    if (item >= count || square >= run.y) return;
    const int3 corner = corner_of(run.x + square, run, plane);
    float sums[SIDE][SIDE];
    TRANSFORM(collect, SIDE, 6, SIDE, POINT, sums[i][j])
    const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
    UNROLL for (int i = 0; i < SIDE; ++i)
        UNROLL for (int j = 0; j < SIDE; ++j)
            if (INSIDE) y[y_offset + PLACE] = concluded(sums[i][j], finish, PASS_SIDES, channel, PLACE, 1);
}

kernel void filters_to_points(global float *points, global const float *weights, int weights_offset,
                              int count, int flipped) {
    const int item = get_global_id(0);
    if (item >= count) return;
    weights += weights_offset + 9 * item;
    TRANSFORM(evaluate, 3, 3, 6, weights[flipped ? 8 - 3 * i - j : 3 * i + j], POINT)
}

kernel void add_points_to_filters(global float *dw, int dw_offset, global const float *points, int count) {
    const int item = get_global_id(0);
    if (item >= count) return;
    float sums[9];
    TRANSFORM(collect, 3, 6, 3, POINT, sums[3 * i + j])
    UNROLL for (int tap = 0; tap < 9; ++tap) dw[dw_offset + 9 * item + tap] += sums[tap];
}
