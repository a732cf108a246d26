// Winograd's convolution for CPUs, for a KERNEL of 3 or 5 and a stride of 1.
//
// A *square* of 6 x 6 inputs gives SIDE x SIDE outputs with 36 products for each pair of channels,
// where the direct way needs 144 or 100. Squares and filters are transformed into values at 36
// *points*; each point is a matrix product of its own, on the register tile of tile_cpu.cl; and the
// sums are transformed back. Lanes run over channels throughout.
//
// Filters are transformed as they are used, because the transformed ones are four times as large,
// and reading those from memory would take longer. The weight gradient is the same chain transposed.
#include "epilogue.cl"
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

// As in ops/winograd_cpu.py. Squares are numbered through all images. A launch takes `count` of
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

// A work-item takes one block and one vector of channels: of the input or, for the weight gradient,
// of the output's gradient.
kernel void transform_squares(global vec *out, global const float *x, Squares s, Planes p,
                              int is_gradient) {
    vec rows[6][64 + LANES];
    const int vectors = ceil_div(p.channels, LANES), pixels = p.height * p.width;
    int item = get_global_id(0);
    const int channel = item % vectors * LANES, group = (item /= vectors) % s.groups;
    const int block = item / s.groups, count = squares_in(block, s), size = is_gradient ? SIDE : 6;
    out += 2 * panel_start(block, group, channel / PANEL, p.channels, s) + channel / LANES % 2;
    for (int square = 0; square < count;) {
        const Run run = run_from(s.first + block * s.block + square, count - square, s);
        const int left = run.x - p.pad_w, length = (run.count - 1) * SIDE + size;
        global const float *planes = x + ((run.image * s.groups + group) * p.channels + channel) * pixels;
        for (int i = 0; i < size; ++i) {
            const int y = run.y - p.pad_h + i, start = least(most(-left, 0), length);
            const int end = y < 0 || y >= p.height ? 0 : most(least(length, p.width - left), 0);
            for (int j = start; j < end; j += LANES) {
                vec v[LANES];
                load_transposed(v, planes + y * p.width + left + j, pixels, p.channels - channel);
                UNROLL for (int lane = 0; lane < LANES; ++lane) rows[i][j + lane] = v[lane];
            }
            for (int j = 0; j < start; ++j) rows[i][j] = 0;
            for (int j = end; j < length; ++j) rows[i][j] = 0;
        }
        for (int at = 0; at < run.count * SIDE; at += SIDE, ++square) {
#define POINT out[2 * ((6 * i + j) * s.pitch + square)]
            if (is_gradient) TRANSFORM(evaluate, SIDE, SIDE, 6, rows[i][at + j], POINT)
            else TRANSFORM(interpolate, 6, 6, 6, rows[i][at + j], POINT)
        }
    }
}

// Transforms sums[point][square] back, for one vector of output channels.
INLINE void store_squares(global float *y, const vec *sums, int first, int count, int channels,
                          Squares s, Planes p, Finish finish) {
    vec rows[SIDE][64];
    const int pixels = p.height * p.width;
    for (int square = 0; square < count;) {
        const Run run = run_from(first + square, count - square, s);
        for (int at = 0; at < run.count * SIDE; at += SIDE, ++square)
            TRANSFORM(collect, SIDE, 6, SIDE, sums[2 * ((6 * i + j) * s.pitch + square)], rows[i][at + j])
        global float *out = y + run.image * s.groups * p.channels * pixels + run.y * p.width + run.x;
        const int length = least(run.count * SIDE, p.width - run.x);
        for (int i = 0; i < least(SIDE, p.height - run.y); ++i)
            for (int j = 0; j < length; j += LANES) {
                vec v[LANES];
                UNROLL for (int lane = 0; lane < LANES; ++lane) v[lane] = finished(rows[i][j + lane], finish);
                store_transposed(out + i * p.width + j, pixels, channels, length - j, v, false);
            }
    }
}

// A work-item takes one block and one panel of outputs. Weights are packed by `pack_panels`.
kernel void multiply_squares(global float *y, global const Column *squares, global const vec *weights,
                             Squares s, Planes p, int channels, EPILOGUE) {
    Column sums[POINTS * (BLOCK + 1)], filters[POINTS][PANEL + 1];
    const int panels = ceil_div(p.channels, PANEL);
    int item = get_global_id(0);
    const int panel = item % panels, group = (item /= panels) % s.groups, block = item / s.groups;
    const int count = squares_in(block, s);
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
    for (int output = panel * PANEL; output < least((panel + 1) * PANEL, p.channels); output += LANES) {
        const int plane = group * p.channels + output;
        store_squares(y + plane * p.height * p.width, (vec *)sums + output / LANES % 2,
                      s.first + block * s.block, count, p.channels - output, s, p,
                      finish_for_lanes(PASS_EPILOGUE, plane));
    }
}

// A work-item takes a panel of outputs and one of input channels through all blocks. It adds to dw.
kernel void multiply_gradients(global float *dw, global const Column *gradients,
                               global const Column *squares, Squares s, int outputs, int channels) {
    Column sums[POINTS][PANEL + TILE - 1];
    vec filters[PANEL * KERNEL * KERNEL + LANES];
    const int panels = ceil_div(outputs, PANEL), chunks = ceil_div(channels, PANEL);
    int item = get_global_id(0);
    const int chunk = item % chunks, panel = (item /= chunks) % panels, group = item / panels;
    const int columns = least(PANEL, channels - chunk * PANEL), taps = columns * KERNEL * KERNEL;
    for (int block = 0; block * s.block < s.count; ++block) {
        global const Column *dy = gradients + panel_start(block, group, panel, outputs, s);
        global const Column *x = squares + panel_start(block, group, chunk, channels, s);
        for (int point = 0; point < POINTS; ++point, dy += s.pitch, x += s.pitch)
            EACH_TILE(columns, {
                // Each of the four tiles fetches a quarter of the next point's values.
                global const char *ahead = (global const char *)((column / TILE % 2 ? x : dy) + s.pitch);
                ahead += column / TILE / 2 * 64;
                MULTIPLY_TILE(sums[point] + column, block == 0, squares_in(block, s), dy[k],
                              ((global const float *)(x + k))[column + j], FETCH(ahead + k * sizeof(Column)));
            })
    }
    for (int output = panel * PANEL; output < least((panel + 1) * PANEL, outputs); output += LANES) {
        for (int k = 0; k < columns; ++k)
            TRANSFORM(collect, KERNEL, 6, KERNEL, ((vec *)&sums[6 * i + j][k])[output / LANES % 2],
                      filters[(k * KERNEL + i) * KERNEL + j])
        global float *out = dw + ((group * outputs + output) * channels + chunk * PANEL) * KERNEL * KERNEL;
        for (int tap = 0; tap < taps; tap += LANES) {
            vec v[LANES];
            UNROLL for (int i = 0; i < LANES; ++i) v[i] = filters[tap + i];
            store_transposed(out + tap, channels * KERNEL * KERNEL, outputs - output, taps - tap, v, true);
        }
    }
}
