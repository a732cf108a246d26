// For kernels whose lanes run along the rows of planes: pooling and depthwise convolution.
//
// KERNEL_W and STRIDE_W are constants for the common windows, so that loops unroll; else they are
// 0 and the Geometry's values count.
#include "geometry.cl"
#include "vector.cl"

#define kernel_width(g) (KERNEL_W ? KERNEL_W : (g).kernel_w)
#define stride_width(g) (STRIDE_W ? STRIDE_W : (g).stride_w)

// A work-item's way through `span` consecutive vectors of some planes. On a GPU the span is 1.
typedef struct {
    int plane, y, x, left;
} Walk;

INLINE Walk start_walk(int span, int planes, int height, int width) {
    const int per_row = ceil_div(width, LANES), first = get_global_id(0) * span;
    const int row = first / per_row, left = least(span, planes * height * per_row - first);
    const Walk walk = {row / height, row % height, first % per_row * LANES, left};
    return walk;
}

INLINE Walk advanced(Walk walk, int height, int width) {
    --walk.left;
    walk.x += LANES;
    if (walk.x >= width) walk.x = 0, ++walk.y;
    if (walk.y == height) walk.y = 0, ++walk.plane;
    return walk;
}

#define WALK(walk, span, planes, height, width)                           \
    for (Walk walk = start_walk(span, planes, height, width); walk.left > 0; \
         walk = advanced(walk, height, width))

// Loads x[at + steps[lane]]. Places outside the `count` values give any value; callers mask them.
INLINE vec load_anywhere(global const float *x, int count, int at, ivec steps) {
#if LANES == 1
    return x[clamp(at, 0, count - 1)];
#else
    vec v = 0;
    UNROLL for (int i = 0; i < LANES; ++i) v[i] = x[least(most(at + steps[i], 0), count - 1)];
    return v;
#endif
}

// Loads every `stride`th value from `at` on.
INLINE vec load_strided(global const float *x, int count, int at, int stride) {
#if LANES > 1
    if (__builtin_expect((uint)at < (uint)count, 1)) {
        if (stride == 1) return load(x + at);
        if (stride == 2) return (vec)(load(x + at).even, load(x + at + LANES).even);
    }
#endif
    return load_anywhere(x, count, at, LANE_NUMBERS * stride);
}

// Loads x[row + columns[lane]], for columns that rise by at most 1 from lane to lane.
INLINE vec load_repeated(global const float *x, int count, int row, ivec columns, int stride) {
#if LANES == 1
    return load_anywhere(x, count, row + columns, 0);
#else
    const int at = row + columns.s0;
    if (__builtin_expect((uint)at >= (uint)count, 0)) return load_anywhere(x, count, row, columns);
    return stride == 1 ? load(x + at) : __builtin_shufflevector(load(x + at), columns - columns.s0);
#endif
}

// Says, lane by lane, whether a column lies in a row of `width` values.
#define inside(columns, width) ((columns) >= 0 && (columns) < (width))
