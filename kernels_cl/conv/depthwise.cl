// Convolutions in which each output channel sees one input channel. Lanes run along the rows, and
// taps that fall into the padding are masked.
#include "epilogue.cl"
#include "row_walk.cl"

#define PLANES (g.images * g.groups)
#define TAPS (g.kernel_h * kernel_width(g))
#define IS_USUAL (KERNEL_W == 3 && g.kernel_h == 3 && g.dilation_h == 1 && g.stride_h == STRIDE_W)

// Loads what tap `kx` sees of an input row, for the outputs from `column` on.
INLINE vec tap_values(global const float *x, Geometry g, int plane, int row, int column, int kx) {
    const int left = column * stride_width(g) - g.pad_w + kx * g.dilation_w;
    const int at = (plane * g.height + row) * g.width + left;
    const vec loaded = load_strided(x, PLANES * g.height * g.width, at, stride_width(g));
    return inside(left + LANE_NUMBERS * stride_width(g), g.width) ? loaded : 0.0f;
}

// Visits the taps of the outputs at (y, column), giving each `tap` and its input `values`.
#define EACH_TAP(plane, y, column, action)                               \
    for (int ky = 0; ky < g.kernel_h; ++ky) {                            \
        const int row = (y) * g.stride_h - g.pad_h + ky * g.dilation_h;  \
        if (!inside(row, g.height)) continue;                            \
        for (int kx = 0; kx < kernel_width(g); ++kx) {                   \
            const int tap = ky * kernel_width(g) + kx;                   \
            const vec values = tap_values(x, g, plane, row, column, kx); \
            action;                                                      \
        }                                                                \
    }

// Adds an input row to the three outputs under way that see it. sums[0] is then complete.
INLINE void slide(vec *sums, const vec *filter, global const float *x, Geometry g, int plane, int row,
                  int column) {
    sums[0] = sums[1], sums[1] = sums[2], sums[2] = 0;
    if (!inside(row, g.height)) return;
    UNROLL for (int kx = 0; kx < 3; ++kx) {
        const vec values = tap_values(x, g, plane, row, column, kx);
        UNROLL for (int ky = 0; ky < 3; ++ky) sums[2 - ky] += filter[3 * ky + kx] * values;
    }
}

// It takes x only to fetch the next band's rows meanwhile.
INLINE void store_row(global float *y, global const float *x, Geometry g, Walk w, vec sum,
                      Finish finish, SIDES, int channel) {
    const int at = (w.plane * g.out_height + w.y) * g.out_width + w.x, count = g.out_width - w.x;
    FETCH_BAND(x, g.height, g.width, g.stride_h, stride_width(g));
    FETCH_BAND(y, g.out_height, g.out_width, 1, 1);
    store_first(y + at, concluded(sum, finish, PASS_SIDES, channel, at, count), count);
}

// With `flipped` filters it gives the data gradient of a convolution whose stride is 1.
kernel void depthwise(int span, Geometry g, global float *y, global const float *x,
                      global const float *weights, int flipped, EPILOGUE, SIDES) {
    EACH_JOB(w, span, PLANES, g.out_height, g.out_width) {
        const int channel = w.plane % g.groups;
        const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
        global const float *own = weights + channel * TAPS + (flipped ? TAPS - 1 : 0);
        const int step = flipped ? -1 : 1;
        // The usual 3 x 3 filter loads each row once, and not for three outputs in turn.
        if (IS_USUAL) {
            vec sums[3] = {0, 0, 0}, filter[9];
            UNROLL for (int tap = 0; tap < 9; ++tap) filter[tap] = own[tap * step];
            int row = w.top * STRIDE_W - g.pad_h;
            UNROLL for (int i = STRIDE_W; i < 3; ++i) slide(sums, filter, x, g, w.plane, row++, w.x);
            EACH_ROW(w, g.out_height) {
                UNROLL for (int i = 0; i < STRIDE_W; ++i) slide(sums, filter, x, g, w.plane, row++, w.x);
                store_row(y, x, g, w, sums[0], finish, PASS_SIDES, channel);
            }
        } else EACH_ROW(w, g.out_height) {
            vec sum = 0;
            EACH_TAP(w.plane, w.y, w.x, sum += own[tap * step] * values)
            store_row(y, x, g, w, sum, finish, PASS_SIDES, channel);
        }
    }
}

// Along an undilated axis only every `stride`th tap meets a place. A short stride is not worth the division.
INLINE int tap_step(int stride, int dilation) { return stride > 2 && dilation == 1 ? stride : 1; }
INLINE int first_tap(int place, int step) { return step > 1 ? place % step : 0; }

// Returns the output row whose taps `ky` meet input row y, or -1.
INLINE int row_that_sees(int y, int ky, Geometry g) {
    const int down = y + g.pad_h - ky * g.dilation_h, row = per_row_stride(down, g);
    return down >= 0 && row * g.stride_h == down && row < g.out_height ? row : -1;
}

// Sums, for each input, what the outputs that saw it send back. With weights, those are dy's planes.
// Without, dy holds a plane for each tap, already weighted: this is then col2im.
kernel void gather_taps(int span, Geometry g, global float *dx, int dx_offset,
                        global const float *dy, global const float *weights) {
    const int out_pixels = g.out_height * g.out_width;
    const int count = PLANES * out_pixels * (weights ? 1 : TAPS);
    const int step_h = tap_step(g.stride_h, g.dilation_h);
    const int step_w = LANES > 1 ? 1 : tap_step(stride_width(g), g.dilation_w);
    WALK(w, span, PLANES, g.height, g.width) {
        const int channel = w.plane % g.groups;
        vec sum = 0;
        for (int ky = first_tap(w.y + g.pad_h, step_h); ky < g.kernel_h; ky += step_h) {
            const int row = row_that_sees(w.y, ky, g);
            if (row < 0) continue;
            for (int kx = first_tap(w.x + g.pad_w, step_w); kx < kernel_width(g); kx += step_w) {
                const int tap = ky * kernel_width(g) + kx;
                const ivec across = w.x + g.pad_w - kx * g.dilation_w + LANE_NUMBERS;
                const ivec columns = per_stride(across, stride_width(g));
                const int start = (weights ? w.plane : w.plane * TAPS + tap) * out_pixels + row * g.out_width;
                const vec values = load_repeated(dy, count, start, columns, stride_width(g));
                const ivec seen = columns * stride_width(g) == across && inside(columns, g.out_width);
                sum += (weights ? weights[channel * TAPS + tap] : 1.0f) * (seen ? values : 0.0f);
            }
        }
        store_first(dx + dx_offset + (w.plane * g.height + w.y) * g.width + w.x, sum, g.width - w.x);
    }
}

#if LANES > 1

// The same, where a tap meets few of a vector's inputs, as in upsampling. A work-item takes `span`
// rows of dx. No other writes to them, so it can add each output's share directly.
kernel void scatter_taps(int span, Geometry g, global float *dx, int dx_offset,
                         global const float *dy, global const float *weights) {
    const int out_pixels = g.out_height * g.out_width, step_h = tap_step(g.stride_h, g.dilation_h);
    const int first = get_global_id(0) * span, end = least(first + span, PLANES * g.height);
    for (int job = first; job < end; ++job) {
        const int plane = job / g.height, y = job % g.height;
        global const float *filter = weights ? weights + plane % g.groups * TAPS : 0;
        global float *own = dx + dx_offset + job * g.width;
        for (int i = 0; i < g.width; i += LANES) store_first(own + i, 0.0f, g.width - i);
        for (int ky = first_tap(y + g.pad_h, step_h); ky < g.kernel_h; ky += step_h) {
            const int row = row_that_sees(y, ky, g);
            for (int kx = 0; row >= 0 && kx < g.kernel_w; ++kx) {
                const int tap = ky * g.kernel_w + kx, left = kx * g.dilation_w - g.pad_w;
                const float weight = filter ? filter[tap] : 1.0f;
                global const float *from = dy + (filter ? plane : plane * TAPS + tap) * out_pixels + row * g.out_width;
                int column = left < 0 ? ceil_div(-left, g.stride_w) : 0, at = left + column * g.stride_w;
                for (; column < g.out_width && at < g.width; ++column, at += g.stride_w)
                    own[at] += weight * from[column];
            }
        }
    }
}

// The usual 3 x 3 filter keeps its sums in registers, and loads each input once for its three rows.
INLINE void add_3x3_gradient(global float *dw, global const float *dy, global const float *x,
                             Geometry g, int channel) {
    vec sums[9] = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    for (int plane = channel; plane < PLANES; plane += g.groups)
        for (int row = 0; row < g.height; ++row) {
            global const float *gradients[3];  // the outputs that see this row with each row of taps
            UNROLL for (int ky = 0; ky < 3; ++ky) {
                const int down = row + g.pad_h - ky, y = down >> (STRIDE_W == 2);
                const bool sees = down >= 0 && y * STRIDE_W == down && y < g.out_height;
                gradients[ky] = sees ? dy + (plane * g.out_height + y) * g.out_width : 0;
            }
            for (int column = 0; column < g.out_width; column += LANES) {
                FETCH(x + (size_t)((plane + g.groups) * g.height + row) * g.width + column * STRIDE_W);
                vec values[3];
                UNROLL for (int kx = 0; kx < 3; ++kx)
                    values[kx] = first_lanes(tap_values(x, g, plane, row, column, kx), g.out_width - column, 0);
                UNROLL for (int ky = 0; ky < 3; ++ky) {
                    if (!gradients[ky]) continue;
                    if (ky == 1) FETCH(gradients[1] + column + (size_t)g.groups * g.out_height * g.out_width);
                    const vec gradient = first_lanes(load(gradients[ky] + column), g.out_width - column, 0);
                    UNROLL for (int kx = 0; kx < 3; ++kx) sums[3 * ky + kx] += gradient * values[kx];
                }
            }
        }
    UNROLL for (int tap = 0; tap < 9; ++tap) dw[channel * 9 + tap] += lane_sum(sums[tap]);
}

// A work-item takes one channel.
kernel void depthwise_weight_gradient(Geometry g, global float *dw, global const float *dy,
                                      global const float *x) {
    const int channel = get_global_id(0);
    if (IS_USUAL) {
        add_3x3_gradient(dw, dy, x, g, channel);
        return;
    }
    vec sums[MOST_TAPS];
    for (int tap = 0; tap < TAPS; ++tap) sums[tap] = 0;
    for (int plane = channel; plane < PLANES; plane += g.groups)
        for (int y = 0; y < g.out_height; ++y)
            for (int column = 0; column < g.out_width; column += LANES) {
                const int out = (plane * g.out_height + y) * g.out_width + column;
                const vec gradient = first_lanes(load(dy + out), g.out_width - column, 0);
                EACH_TAP(plane, y, column, sums[tap] += gradient * values)
            }
    for (int tap = 0; tap < TAPS; ++tap) dw[channel * TAPS + tap] += lane_sum(sums[tap]);
}

#else

#include "group.cl"

#define ROWS (KERNEL_W == 3 ? 3 : 1)  // of the taps that a work-item sums at once
#define COLUMNS (KERNEL_W ? KERNEL_W : 1)

// A work-group takes ROWS x COLUMNS taps of one channel, and one of `parts` pieces of the outputs.
// With one part it adds to dw; with more, each part writes a dw of its own.
kernel void depthwise_weight_gradient(Geometry g, global float *dw, global const float *dy,
                                      global const float *x, int parts) {
    local float shared[LARGEST_GROUP];
    const int down = ceil_div(g.kernel_h, ROWS), across = g.kernel_w / COLUMNS;
    int job = get_group_id(0);
    const int first_kx = job % across * COLUMNS, first_ky = (job /= across) % down * ROWS;
    const int channel = (job /= down) % g.groups, part = job / g.groups;
    const int count = g.images * g.out_height * g.out_width, part_size = ceil_div(count, parts);
    const int first = part * part_size + get_local_id(0), items = get_local_size(0);

    // An output's place, and the step to the work-item's next, are (column, row, image).
    int3 at = (int3)(first % g.out_width, first / g.out_width % g.out_height, first / g.out_width / g.out_height);
    const int3 step = (int3)(items % g.out_width, items / g.out_width % g.out_height, items / g.out_width / g.out_height);
    float sums[ROWS * COLUMNS];
    UNROLL for (int i = 0; i < ROWS * COLUMNS; ++i) sums[i] = 0;
    for (int i = first; i < least((part + 1) * part_size, count); i += items) {
        const int plane = at.z * g.groups + channel;
        const float gradient = dy[(plane * g.out_height + at.y) * g.out_width + at.x];
        UNROLL for (int tap = 0; tap < ROWS * COLUMNS; ++tap) {
            const int row = at.y * g.stride_h - g.pad_h + (first_ky + tap / COLUMNS) * g.dilation_h;
            const int column = at.x * stride_width(g) - g.pad_w + (first_kx + tap % COLUMNS) * g.dilation_w;
            if ((uint)row < g.height && (uint)column < g.width)
                sums[tap] += gradient * x[(plane * g.height + row) * g.width + column];
        }
        at += step;
        if (at.x >= g.out_width) at.x -= g.out_width, ++at.y;
        if (at.y >= g.out_height) at.y -= g.out_height, ++at.z;
    }
    dw += (part * g.groups + channel) * TAPS + first_ky * g.kernel_w + first_kx;
    UNROLL for (int tap = 0; tap < ROWS * COLUMNS; ++tap) {
        const float sum = combine_group(shared, sums[tap]);
        if (get_local_id(0) == 0 && first_ky + tap / COLUMNS < g.kernel_h) dw[tap] = sum + (parts == 1 ? dw[tap] : 0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
#endif
