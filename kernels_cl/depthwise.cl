// Convolutions in which each output channel sees one input channel. Lanes run along the rows, and
// taps that fall into the padding are masked.
#include "epilogue.cl"
#include "rows.cl"

#define PLANES (g.images * g.groups)
#define TAPS (g.kernel_h * kernel_width(g))

// Visits the taps of the outputs at (y, x), giving each `tap` and its input `values`.
#define EACH_TAP(in_plane, y, x_, action)                                                         \
    for (int ky = 0; ky < g.kernel_h; ++ky) {                                                     \
        const int row = (y) * g.stride_h - g.pad_h + ky * g.dilation_h;                           \
        if (!inside(row, g.height)) continue;                                                     \
        for (int kx = 0; kx < kernel_width(g); ++kx) {                                            \
            const int tap = ky * kernel_width(g) + kx;                                            \
            const int left = (x_) * stride_width(g) - g.pad_w + kx * g.dilation_w;                \
            const int at = ((in_plane) * g.height + row) * g.width + left;                        \
            const vec loaded = load_strided(x, PLANES * g.height * g.width, at, stride_width(g)); \
            const vec values = inside(left + LANE_NUMBERS * stride_width(g), g.width) ? loaded : 0.0f; \
            action;                                                                               \
        }                                                                                         \
    }

kernel void depthwise(int span, Geometry g, global float *y, global const float *x,
                      global const float *weights, EPILOGUE) {
    EACH_JOB(w, span, PLANES, g.out_height, g.out_width) {
        const int channel = w.plane % g.groups;
        const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
        EACH_ROW(w, g.out_height) {
            FETCH_BAND(x, g.height, g.width, g.stride_h, stride_width(g));
            FETCH_BAND(y, g.out_height, g.out_width, 1, 1);
            vec sum = 0;
            EACH_TAP(w.plane, w.y, w.x, sum += weights[channel * TAPS + tap] * values)
            store_first(y + (w.plane * g.out_height + w.y) * g.out_width + w.x, finished(sum, finish),
                        g.out_width - w.x);
        }
    }
}

// Sums, for each input, what the outputs that saw it send back. With weights, those are dy's planes.
// Without, dy holds a plane for each tap, already weighted: this is then col2im.
kernel void gather_taps(int span, Geometry g, global float *dx, int dx_offset,
                        global const float *dy, global const float *weights) {
    const int out_pixels = g.out_height * g.out_width;
    const int count = PLANES * out_pixels * (weights ? 1 : TAPS);
    WALK(w, span, PLANES, g.height, g.width) {
        const int channel = w.plane % g.groups;
        vec sum = 0;
        for (int ky = 0; ky < g.kernel_h; ++ky) {
            const int down = w.y + g.pad_h - ky * g.dilation_h, row = per_row_stride(down, g);
            if (down < 0 || row * g.stride_h != down || row >= g.out_height) continue;
            for (int kx = 0; kx < kernel_width(g); ++kx) {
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

// A work-item takes one channel.
kernel void depthwise_weight_gradient(Geometry g, global float *dw, global const float *dy,
                                      global const float *x) {
    const int channel = get_global_id(0);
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

// A work-group takes one tap of one channel.
kernel void depthwise_weight_gradient(Geometry g, global float *dw, global const float *dy,
                                      global const float *x) {
    local float shared[LARGEST_GROUP];
    const int channel = get_group_id(0) / TAPS, tap = get_group_id(0) % TAPS;
    const int top = tap / kernel_width(g) * g.dilation_h - g.pad_h;
    const int left = tap % kernel_width(g) * g.dilation_w - g.pad_w;
    const int out_pixels = g.out_height * g.out_width;
    float sum = 0;
    for (int at = get_local_id(0); at < g.images * out_pixels; at += get_local_size(0)) {
        const int plane = at / out_pixels * g.groups + channel, pixel = at % out_pixels;
        const int row = top + pixel / g.out_width * g.stride_h;
        const int column = left + pixel % g.out_width * stride_width(g);
        if (inside(row, g.height) && inside(column, g.width))
            sum += dy[plane * out_pixels + pixel] * x[(plane * g.height + row) * g.width + column];
    }
    sum = combine_group(shared, sum);
    if (get_local_id(0) == 0) dw[get_group_id(0)] += sum;
}

#endif
