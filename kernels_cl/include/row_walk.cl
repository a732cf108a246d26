// For kernels whose lanes run along the rows of planes: pooling and depthwise convolution.
//
// A *job* is one vector's width of BAND rows, so that what depends on the columns alone is worked
// out once. KERNEL_W and STRIDE_W are constants for the common windows, so that loops unroll; else
// they are 0 and the Geometry's values count.
#include "geometry.cl"
#include "vector.cl"

#define BAND (LANES == 1 ? 4 : 16)  // as in ops/row_walk.py
#define kernel_width(g) (KERNEL_W ? KERNEL_W : (g).kernel_w)
#define stride_width(g) (STRIDE_W ? STRIDE_W : (g).stride_w)

// A work-item's way through `span` consecutive jobs. On a GPU the span is 1.
typedef struct {
    int plane, top, x, y, left;
} Walk;

INLINE Walk start_walk(int first, int span, int planes, int height, int width) {
    const int across = ceil_div(width, LANES), down = ceil_div(height, BAND), band = first / across;
    const Walk walk = {band / down, band % down * BAND, first % across * LANES, 0,
                       least(span, planes * down * across - first)};
    return walk;
}

INLINE Walk advanced(Walk walk, int height, int width) {
    --walk.left;
    walk.x += LANES;
    if (walk.x >= width) walk.x = 0, walk.top += BAND;
    if (walk.top >= height) walk.top = 0, ++walk.plane;
    return walk;
}

#define EACH_JOB(walk, span, planes, height, width)                                     \
    for (Walk walk = start_walk(get_global_id(0) * span, span, planes, height, width);  \
         walk.left > 0; walk = advanced(walk, height, width))
#define EACH_ROW(walk, height) for (walk.y = walk.top; walk.y < least(walk.top + BAND, height); ++walk.y)
#define WALK(walk, span, planes, height, width) \
    EACH_JOB(walk, span, planes, height, width) EACH_ROW(walk, height)

// Fetches what the job a band further down will use of p's planes, at the walk `w`.
#define FETCH_BAND(p, height, width, down, across)                                      \
    for (int i = 0; i < least(down * across, 4); ++i)                                   \
    FETCH(p + (size_t)(w.plane * height + (w.y + BAND) * down + i / across) * width +   \
          w.x * across + i % across * LANES)

// Loads x[at + steps[lane]]. Places outside the `count` values give any value; callers mask them.
INLINE vec load_anywhere(global const float *x, int count, int at, ivec steps) {
#if LANES == 1
    return x[clamp(at, 0, count - 1)];
#else
    float v[LANES];
    for (int i = 0; i < LANES; ++i) v[i] = x[least(most(at + steps[i], 0), count - 1)];
    return *(loose_vec *)v;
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

// Divides by a stride, rounding down as long as that is 1 or 2. Negative places are never used.
INLINE ivec per_stride(ivec places, int stride) {
    return stride == 1 ? places : stride == 2 ? places >> 1 : places / stride;
}

INLINE int per_row_stride(int place, Geometry g) {
    return g.stride_h <= 2 ? place >> (g.stride_h - 1) : place / g.stride_h;
}

// Loads x[row + columns[lane]], for columns that are consecutive places divided by `stride`.
INLINE vec load_repeated(global const float *x, int count, int row, ivec columns, int stride) {
#if LANES == 1
    return load_anywhere(x, count, row + columns, 0);
#else
    const int at = row + columns.s0;
    if (__builtin_expect((uint)at >= (uint)count || stride > 2, 0)) return load_anywhere(x, count, row, columns);
    const vec v = load(x + at);
#if LANES == 8
    return stride == 1 ? v : columns.s0 == columns.s1 ? v.s00112233 : v.s01122334;
#else
    return stride == 1 ? v : columns.s0 == columns.s1 ? v.s0011223344556677 : v.s0112233445566778;
#endif
#endif
}

// Says, lane by lane, whether a column lies in a row of `width` values.
#define inside(columns, width) ((columns) >= 0 && (columns) < (width))
