// Maximum and average pooling. `winners` holds the place of each maximum within its plane.
#include "row_walk.cl"

#define PLANES (g.images * g.groups)
#define INPUT_COUNT (PLANES * g.height * g.width)
#define OUTPUT_COUNT (PLANES * g.out_height * g.out_width)

// Visits the taps of the outputs at `w`, giving their `row`, `columns` and `values`.
#define EACH_TAP(action)                                                                          \
    FETCH_BAND(x, g.height, g.width, g.stride_h, stride_width(g));                                \
    const int top = w.y * g.stride_h - g.pad_h, left = w.x * stride_width(g) - g.pad_w;           \
    for (int row = most(top, 0); row < least(top + g.kernel_h, g.height); ++row) {                \
        const int start = (w.plane * g.height + row) * g.width + left;                            \
        for (int tap = 0; tap < kernel_width(g); ++tap) {                                         \
            const ivec columns = left + tap + LANE_NUMBERS * stride_width(g);                     \
            const vec values = load_strided(x, INPUT_COUNT, start + tap, stride_width(g));        \
            action;                                                                               \
        }                                                                                         \
    }                                                                                             \
    const int out = (w.plane * g.out_height + w.y) * g.out_width + w.x

// Visits the outputs whose windows hold the inputs at `w`. They are at `start + columns`.
#define EACH_WINDOW(action)                                                                       \
    const ivec padded = w.x + g.pad_w + LANE_NUMBERS;                                             \
    const int last_row = least(per_row_stride(w.y + g.pad_h, g), g.out_height - 1);               \
    for (int row = last_row; row >= 0 && w.y + g.pad_h - row * g.stride_h < g.kernel_h; --row) {  \
        const int start = (w.plane * g.out_height + row) * g.out_width;                           \
        for (int back = 0; back * stride_width(g) < kernel_width(g); ++back) {                    \
            const ivec columns = per_stride(padded, stride_width(g)) - back;                      \
            const ivec covers = inside(columns, g.out_width) &&                                   \
                                padded - columns * stride_width(g) < kernel_width(g);             \
            action;                                                                               \
        }                                                                                         \
    }                                                                                             \
    const int in = (w.plane * g.height + w.y) * g.width + w.x
#define OUTPUTS_OF(array) load_repeated(array, OUTPUT_COUNT, start, columns, stride_width(g))

kernel void max_pool(int span, Geometry g, global float *y, global const float *x) {
    WALK(w, span, PLANES, g.out_height, g.out_width) {
        vec best = -FLT_MAX;
        EACH_TAP(best = vmax(best, inside(columns, g.width) ? values : -FLT_MAX));
        store_first(y + out, best, g.out_width - w.x);
    }
}

// Of equal values the first wins.
kernel void max_pool_with_winners(int span, Geometry g, global float *y, global float *winners,
                                  global const float *x) {
    WALK(w, span, PLANES, g.out_height, g.out_width) {
        vec best = -FLT_MAX;
        ivec winner = -1;
        EACH_TAP({
            const vec candidates = inside(columns, g.width) ? values : -FLT_MAX;
            winner = candidates > best ? row * g.width + columns : winner;
            best = vmax(best, candidates);
        });
        store_first(y + out, best, g.out_width - w.x);
        store_first(winners + out, as_vec(winner), g.out_width - w.x);
    }
}

#if LANES > 1
// A work-item takes `span` planes. No other writes to them, so it can add to the winners directly.
kernel void max_pool_gradient(int span, Geometry g, global float *dx, global const float *dy,
                              global const float *winners) {
    const int first = get_global_id(0) * span, end = least(first + span, PLANES);
    const int pixels = g.height * g.width, out_pixels = g.out_height * g.out_width;
    for (int plane = first; plane < end; ++plane) {
        global float *own = dx + plane * pixels;
        for (int i = 0; i < pixels; i += LANES) FETCH(own + i + 1024), store_first(own + i, 0.0f, pixels - i);
        for (int at = plane * out_pixels; at < (plane + 1) * out_pixels; ++at)
            if (as_int(winners[at]) >= 0) own[as_int(winners[at])] += dy[at];
    }
}
#else
kernel void max_pool_gradient(int span, Geometry g, global float *dx, global const float *dy,
                              global const float *winners) {
    WALK(w, span, PLANES, g.height, g.width) {
        const ivec places = w.y * g.width + w.x + LANE_NUMBERS;
        vec sum = 0;
        EACH_WINDOW(sum += covers && as_ivec(OUTPUTS_OF(winners)) == places ? OUTPUTS_OF(dy) : 0.0f);
        store_first(dx + in, sum, g.width - w.x);
    }
}
#endif

// A window's size counts the padding, but not what hangs over beyond that.
INLINE vec window_size(Geometry g, int row, ivec columns) {
    const int height = least(g.kernel_h, g.height + 2 * g.pad_h - row * g.stride_h);
    const vec room = to_vec(g.width + 2 * g.pad_w - columns * stride_width(g));
    return vmax(vmin(room, kernel_width(g)) * most(height, 1), 1.0f);
}

// With `of_squares` it averages the squares of x.
kernel void average_pool(int span, Geometry g, global float *y, global const float *x, int of_squares) {
    WALK(w, span, PLANES, g.out_height, g.out_width) {
        vec sum = 0;
        EACH_TAP(sum += inside(columns, g.width) ? (of_squares ? values * values : values) : 0.0f);
        store_first(y + out, sum / window_size(g, w.y, w.x + LANE_NUMBERS), g.out_width - w.x);
    }
}

kernel void average_pool_gradient(int span, Geometry g, global float *dx, global const float *dy) {
    WALK(w, span, PLANES, g.height, g.width) {
        vec sum = 0;
        EACH_WINDOW(sum += covers ? OUTPUTS_OF(dy) / window_size(g, row, columns) : 0.0f);
        store_first(dx + in, sum, g.width - w.x);
    }
}
