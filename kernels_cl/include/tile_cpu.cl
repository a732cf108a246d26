// The register tile that all CPU matrix kernels share.
//
// Lanes run over output channels. A *panel* is PANEL channels, two vectors, and a *tile* is a panel
// by TILE columns, which are pixels in a convolution. Each step loads the panel's two vectors,
// broadcasts one value for each column, and does 2 x TILE multiply-adds. Because columns are only
// ever broadcast, they may lie anywhere: any stride, dilation or row length costs the same. The
// price is a transposition on the way out, as blobs keep a channel's pixels together.
#include "vector.cl"

#define PANEL (2 * LANES)
#define NARROW_TILE 4  // for the last few columns; the host defines TILE

typedef struct {
    vec low, high;
} Column;

// Runs `body` for each tile of some columns, giving it the first `column` and a constant `width`.
#define EACH_TILE(columns, body)                                 \
    for (int column = 0; column < (columns); column += TILE) {   \
        if ((columns) - column > NARROW_TILE) {                  \
            enum { width = TILE };                               \
            body;                                                \
        } else {                                                 \
            enum { width = NARROW_TILE };                        \
            body;                                                \
        }                                                        \
    }

// With AVX2's 16 registers, PoCL spills the sums of an unrolled loop and loses a third of its speed.
#if LANES == 8
#define UNROLL_DEPTH _Pragma("unroll 1")
#else
#define UNROLL_DEPTH _Pragma("unroll 2")
#endif

// For each column j of a tile, sums[j] (+)= the sum over k of `panel` times `value`.
#define MULTIPLY_TILE(sums, first, depth, panel, value, each_step)   \
    Column tile[width];                                              \
    UNROLL for (int j = 0; j < width; ++j) {                         \
        tile[j].low = (first) ? 0 : (sums)[j].low;                   \
        tile[j].high = (first) ? 0 : (sums)[j].high;                 \
    }                                                                \
    UNROLL_DEPTH for (int k = 0; k < (depth); ++k) {                 \
        each_step;                                                   \
        const vec low = (panel).low, high = (panel).high;            \
        UNROLL for (int j = 0; j < width; ++j) {                     \
            const vec factor = (value);                              \
            tile[j].low += low * factor;                             \
            tile[j].high += high * factor;                           \
        }                                                            \
    }                                                                \
    UNROLL for (int j = 0; j < width; ++j) (sums)[j] = tile[j]

#define store_private(p, v) (*(loose_vec *)(p) = (v))

#define EIGHT_FROM(i) i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14
#define EVERY_OTHER(i) EIGHT_FROM(i), EIGHT_FROM(i + 16)

// Transposes LANES vectors in registers.
INLINE void transpose(vec *v) {
#if LANES == 8
    vec a[8], b[8];
    UNROLL for (int i = 0; i < 8; i += 2) {
        a[i] = __builtin_shufflevector(v[i], v[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        a[i + 1] = __builtin_shufflevector(v[i], v[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    UNROLL for (int i = 0; i < 4; ++i) {
        const int from = i / 2 * 4 + i % 2;
        b[2 * i] = __builtin_shufflevector(a[from], a[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        b[2 * i + 1] = __builtin_shufflevector(a[from], a[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
    UNROLL for (int i = 0; i < 4; ++i) {
        v[i] = (vec)(b[i].lo, b[i + 4].lo);
        v[i + 4] = (vec)(b[i].hi, b[i + 4].hi);
    }
#else
    UNROLL for (int round = 0; round < 4; ++round) {
        vec next[LANES];
        UNROLL for (int i = 0; i < LANES / 2; ++i) {
            next[i] = __builtin_shufflevector(v[2 * i], v[2 * i + 1], EVERY_OTHER(0));
            next[i + LANES / 2] = __builtin_shufflevector(v[2 * i], v[2 * i + 1], EVERY_OTHER(1));
        }
        UNROLL for (int i = 0; i < LANES; ++i) v[i] = next[i];
    }
#endif
}

// Loads LANES values from each of LANES rows, so that v[i] holds value i of every row. Rows from
// `rows` on repeat the last one.
INLINE void load_transposed(vec *v, global const float *from, int pitch, int rows) {
    UNROLL for (int i = 0; i < LANES; ++i) v[i] = load(from + least(i, rows - 1) * pitch);
    transpose(v);
}

// The reverse, for the first `rows` rows and `count` values of each. With `add` it accumulates.
INLINE void store_transposed(global float *to, int pitch, int rows, int count, vec *v, bool add) {
    transpose(v);
#ifdef AVX512  // which stores part of a vector as fast as all of it
    if (rows >= LANES) {
#else
    if (rows >= LANES && count >= LANES) {
#endif
        UNROLL for (int i = 0; i < LANES; ++i)
            store_first(to + i * pitch, add ? v[i] + load(to + i * pitch) : v[i], count);
        return;
    }
    vec spilled[LANES];
    UNROLL for (int i = 0; i < LANES; ++i) spilled[i] = v[i];
    for (int i = 0; i < least(rows, LANES); ++i, to += pitch)
        store_first(to, add ? spilled[i] + load(to) : spilled[i], count);
}

// Copies `count` floats. The rest of the last vector becomes zeros, so copy in rising order.
INLINE void copy_row(float *to, global const float *from, int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        store_private(to + i, load(from + i));
#if ON_CPU
        __asm__("");  // or the compiler calls memcpy, which is slow for short rows
#endif
    }
    if (i < count) store_private(to + i, first_lanes(load(from + i), count - i, 0));
}

// sums[j] (+)= the sum over k of panel[k] * patch[starts[j] + steps[k]], for whole tiles of columns.
// Meanwhile it fetches `depth` columns from `ahead`, and the lines of PANEL rows from `out`.
#define DEFINE_MULTIPLY(name, SPACE)                                                               \
    INLINE void name(Column *sums, bool first, SPACE const Column *panel, const float *patch,      \
                     const int *starts, const int *steps, int columns, int depth,                  \
                     global const char *ahead, global const float *out, int out_pitch) {           \
        const int pace = ceil_div(sizeof(Column) * TILE, columns);                                 \
        EACH_TILE(columns, {                                                                       \
            const float *from[width];                                                              \
            UNROLL for (int j = 0; j < width; ++j) from[j] = patch + starts[column + j];           \
            if (out && column % 16 < TILE)                                                         \
                for (int row = 0; row < PANEL; ++row) FETCH(out + row * out_pitch + column);       \
            MULTIPLY_TILE(sums + column, first, depth, panel[k], from[j][steps[k]],                \
                          FETCH(ahead += pace));                                                   \
        })                                                                                         \
    }
DEFINE_MULTIPLY(multiply_packed, global)
DEFINE_MULTIPLY(multiply_private, private)
