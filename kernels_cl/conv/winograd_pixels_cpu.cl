// Winograd's convolution on channels-last blobs.
#include "channels_last_cpu.cl"
#include "winograd.cl"

// A work-item takes `span` squares, with all of their channels.
kernel void transform_pixels(global vec *out, global const float *x, int x_offset, int x_pitch,
                             SquareRange s, Planes p, int span) {
    const long pitch = x_pitch, row = p.width * pitch;
    for (int square = get_global_id(0) * span; square < least((get_global_id(0) + 1) * span, s.squares); ++square) {
        const Run run = run_from(s.first + square, 1, s);
        const int top = run.y - p.pad_h, left = run.x - p.pad_w;
        const bool is_inside = top >= 0 && left >= 0 && top + 6 <= p.height && left + 6 <= p.width;
        const long corner = x_offset + (run.image * p.height + top) * row + left * pitch;
        for (int group = 0; group < s.groups; ++group) {
            global vec *first = out + 2 * (panel_start(square / s.block, group, 0, p.channels, s) + square % s.block);
            for (int channel = 0; channel < p.channels; channel += LANES) {
                global vec *to = first + channel / PANEL * 2 * POINTS * s.pitch + channel / LANES % 2;
                global const float *from = x + corner + group * p.channels + channel;
#define POINT to[2 * (6 * i + j) * s.pitch]
#define VALUE load(from + i * row + j * pitch)
                if (is_inside) {
                    TRANSFORM(interpolate, 6, 6, 6, VALUE, POINT)
                    continue;
                }
                vec padded[6][6];
                _Pragma("unroll 1") for (int i = 0; i < 6; ++i)
                    UNROLL for (int j = 0; j < 6; ++j)
                        padded[i][j] = (uint)(top + i) < p.height && (uint)(left + j) < p.width ? VALUE : (vec)0.0f;
                TRANSFORM(interpolate, 6, 6, 6, padded[i][j], POINT)
            }
        }
    }
}

// A work-item takes one block and one panel of outputs. `p` is the output, and `inputs` are the
// input's channels per group.
kernel void multiply_pixels(global const Column *squares, global const vec *weights, SquareRange s,
                            Planes p, int inputs, ENDING) {
    Column sums[POINTS * (BLOCK + 1)], rows[SIDE][RUN_PIXELS];
    Ending e;
    read_ending(&e, PASS_ENDING);
    const int panels = ceil_div(p.channels, PANEL);
    int item = get_global_id(0);
    const int panel = item % panels, group = (item /= panels) % s.groups, block = item / s.groups;
    const int count = squares_in(block, s), outputs = p.channels - panel * PANEL;
    const int channel = group * p.channels + panel * PANEL;
    multiply_points(sums, squares, weights, s, block, group, panel, p.channels, inputs);
    for (int square = 0; square < count;) {
        const Run run = run_from(s.first + block * s.block + square, count - square, s);
        const int first = (run.image * p.height + run.y) * p.width + run.x;
        for (int at = 0; at < run.count * SIDE; at += SIDE, ++square) {
            for (int i = 0; i < SIDE * SIDE; ++i) fetch_pixel(&e, first + i / SIDE * p.width + at + i % SIDE, channel);
            for (int half_ = 0; half_ < 1 + (outputs > LANES); ++half_)
                TRANSFORM(collect, SIDE, 6, SIDE, ((vec *)&sums[(6 * i + j) * s.pitch + square])[half_],
                          ((vec *)&rows[i][at + j])[half_])
        }
        const int length = least(run.count * SIDE, p.width - run.x);
        for (int i = 0; i < least(SIDE, p.height - run.y); ++i)
            finish_pixels(&e, rows[i], first + i * p.width, length, channel, outputs);
    }
}
