// Winograd's convolution for CPUs, for a KERNEL of 3 or 5 and a stride of 1.
//
// A *square* of 6 x 6 inputs gives SIDE x SIDE outputs with 36 products for each pair of channels,
// where the direct way needs 144 or 100. Squares and filters are transformed into values at 36
// *points*; each point is a matrix product of its own, on the register tile of tile_cpu.cl; and the
// sums are transformed back. Lanes run over channels throughout.
//
// Filters are transformed as they are used, because the transformed ones are four times as large,
// and reading those from memory would take longer. The weight gradient is the same chain transposed.
#include "tile_cpu.cl"

#define SIDE (7 - KERNEL)
#define POINTS 36
#define RUN_PIXELS 60  // with the squares' overlap, four whole vectors or eight

// The polynomials are evaluated at 0, NEAR, -NEAR, FAR, -FAR and infinity. These two lose a
// quarter of the precision that the usual 1 and 2 do.
#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

// Evaluates a polynomial of n coefficients at the six places.
INLINE void evaluate(vec *out, int out_step, const vec *v, int step, int n) {
    UNROLL for (int pair = 0; pair < 2; ++pair) {
        const float place = pair ? FAR : NEAR;
        vec even = v[0], odd = v[step];
        if (n > 2) even += v[2 * step] * (place * place);
        if (n > 3) odd += v[3 * step] * (place * place);
        if (n > 4) even += v[4 * step] * (place * place * place * place);
        out[(2 * pair + 1) * out_step] = even + odd * place;
        out[(2 * pair + 2) * out_step] = even - odd * place;
    }
    out[0] = v[0];
    out[5 * out_step] = v[(n - 1) * step];
}

// The transpose of `evaluate`: six values in, and n out.
INLINE void collect(vec *out, int out_step, const vec *v, int step, int n) {
    const vec near[2] = {v[step] + v[2 * step], v[step] - v[2 * step]};
    const vec far[2] = {v[3 * step] + v[4 * step], v[3 * step] - v[4 * step]};
    float near_power = 1, far_power = 1;
    UNROLL for (int i = 0; i < 5; ++i, near_power *= NEAR, far_power *= FAR) {
        if (i >= n) break;
        vec sum = near[i % 2] * near_power + far[i % 2] * far_power;
        if (i == 0) sum += v[0];
        if (i == n - 1) sum += v[5 * step];
        out[i * out_step] = sum;
    }
}

// The transpose of Lagrange's interpolation from the six places.
INLINE void interpolate(vec *out, int out_step, const vec *v, int step, int n) {
    UNROLL for (int pair = 0; pair < 2; ++pair) {
        const float place = pair ? FAR : NEAR, other = pair ? NEAR2 : FAR2;
        const float share = 1 / (2 * place * place * (place * place - other));
        const vec even = (v[4 * step] - v[2 * step] * other) * share, odd = v[3 * step] - v[step] * other;
        out[(2 * pair + 1) * out_step] = even + odd * (place * share);
        out[(2 * pair + 2) * out_step] = even - odd * (place * share);
    }
    out[0] = v[0] + (v[4 * step] - v[2 * step] * (NEAR2 + FAR2)) * (1 / (NEAR2 * FAR2));
    out[5 * out_step] = v[5 * step] + v[step] * (NEAR2 * FAR2) - v[3 * step] * (NEAR2 + FAR2);
}

// Applies one of those down and then across, taking `from` x `from` values to `to` x `to`.
// `value` finds input (i, j) and `target` output (i, j).
#define TRANSFORM(function, n, from, to, value, target)                      \
    {                                                                        \
        vec half_done[to * from], line[6], done[6];                          \
        UNROLL for (int j = 0; j < from; ++j) {                              \
            UNROLL for (int i = 0; i < from; ++i) line[i] = value;           \
            function(half_done + j, from, line, 1, n);                       \
        }                                                                    \
        UNROLL for (int i = 0; i < to; ++i) {                                \
            function(done, 1, half_done + i * from, 1, n);                   \
            UNROLL for (int j = 0; j < to; ++j) target = done[j];            \
        }                                                                    \
    }

// As in ops/conv/winograd_cpu.py. Squares are numbered through all images. A launch takes `count` of
// them from `first` on, in blocks. Transformed, they lie as [block][group][panel][point][square].
typedef struct {
    int groups, down, across, first, count, block, pitch;
} Squares;

typedef struct {
    int channels, height, width, pad_h, pad_w;  // channels per group
} Planes;

// Neighbours in one row of squares.
typedef struct {
    int image, y, x, count;
} Run;

INLINE Run run_from(int square, int left, Squares s) {
    const int row = square / s.across, x = square % s.across;
    const Run run = {row / s.down, row % s.down * SIDE, x * SIDE,
                     least(least(left, s.across - x), RUN_PIXELS / SIDE)};
    return run;
}

INLINE int squares_in(int block, Squares s) { return least(s.block, s.count - block * s.block); }

INLINE int panel_start(int block, int group, int panel, int channels, Squares s) {
    return ((block * s.groups + group) * ceil_div(channels, PANEL) + panel) * POINTS * s.pitch;
}

// Sums block `block` of the transformed squares against one panel of filters, into
// sums[point][square]. Weights are packed by `pack_panels`.
INLINE void multiply_points(Column *sums, global const Column *squares, global const vec *weights,
                            Squares s, int block, int group, int panel, int outputs, int channels) {
    Column filters[POINTS][PANEL + 1];
    const int panels = ceil_div(outputs, PANEL), count = squares_in(block, s);
    const int pace = ceil_div(KERNEL * KERNEL * sizeof(Column), POINTS * ceil_div(count, TILE));
    weights += 2 * (group * panels + panel) * channels * KERNEL * KERNEL;
    squares += panel_start(block, group, 0, channels, s);
    for (int channel = 0; channel < channels; channel += PANEL) {
        const int depth = least(PANEL, channels - channel);
        for (int k = 0; k < depth; ++k, weights += 2 * KERNEL * KERNEL)
            for (int half_ = 0; half_ < 2; ++half_)
                TRANSFORM(evaluate, KERNEL, KERNEL, 6, weights[2 * (KERNEL * i + j) + half_],
                          ((vec *)&filters[6 * i + j][k])[half_])
        global const char *ahead = (global const char *)weights;
        for (int point = 0; point < POINTS; ++point, squares += s.pitch)
            EACH_TILE(count, {
                global const float *values = (global const float *)(squares + column);
                UNROLL for (int line = 0; line < width * PANEL; line += 16) FETCH(values + s.pitch * PANEL + line);
                MULTIPLY_TILE(sums + point * s.pitch + column, channel == 0, depth, filters[point][k],
                              values[j * PANEL + k], FETCH(ahead += pace));
            })
    }
}
