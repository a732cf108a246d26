// Winograd's convolution and its weight gradient on dense blobs, which are transposed on the way.
#include "epilogue.cl"
#include "winograd.cl"

// A work-item takes one block and one vector of channels: of the input or, for the weight gradient,
// of the output's gradient.
kernel void transform_squares(global vec *out, global const float *x, SquareRange s, Planes p,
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
                          SquareRange s, Planes p, Finish finish) {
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

// A work-item takes one block and one panel of outputs. `p` is the output, and `inputs` are the
// input's channels per group.
kernel void multiply_squares(global float *y, global const Column *squares, global const vec *weights,
                             SquareRange s, Planes p, int inputs, EPILOGUE) {
    Column sums[POINTS * (BLOCK + 1)];
    const int panels = ceil_div(p.channels, PANEL);
    int item = get_global_id(0);
    const int panel = item % panels, group = (item /= panels) % s.groups, block = item / s.groups;
    const int count = squares_in(block, s);
    multiply_points(sums, squares, weights, s, block, group, panel, p.channels, inputs);
    for (int output = panel * PANEL; output < least((panel + 1) * PANEL, p.channels); output += LANES) {
        const int plane = group * p.channels + output;
        store_squares(y + plane * p.height * p.width, (vec *)sums + output / LANES % 2,
                      s.first + block * s.block, count, p.channels - output, s, p,
                      finish_for_lanes(PASS_EPILOGUE, plane));
    }
}

// A work-item takes a panel of outputs and one of input channels through all blocks. It adds to dw.
kernel void multiply_gradients(global float *dw, global const Column *gradients,
                               global const Column *squares, SquareRange s, int outputs, int channels) {
    Column sums[POINTS][PANEL + TILE - 1];
    vec filters[PANEL * KERNEL * KERNEL + LANES];
    const int panels = ceil_div(outputs, PANEL), chunks = ceil_div(channels, PANEL);
    int item = get_global_id(0);
    const int chunk = item % chunks, panel = (item /= chunks) % panels, group = item / panels;
    const int columns = least(PANEL, channels - chunk * PANEL), taps = columns * KERNEL * KERNEL;
    for (int block = 0; block * s.block < s.squares; ++block) {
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
