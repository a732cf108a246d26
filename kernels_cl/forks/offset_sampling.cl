// Bilinear sampling at the taps of a window, each moved by offsets of its own.
//
// In the Geometry a group is `channels` planes that share offsets. `offsets` is images x groups x
// taps x 2 x output pixels, and the samples are images x groups x channels x taps x output pixels.
#include "geometry.cl"

#define RUN (LANES > 1 ? 64 : 1)  // output pixels in a job, as in ops/forks/offset_sampling.py
#define TAPS (g.kernel_h * g.kernel_w)
#define PIXELS (g.height * g.width)
#define OUT_PIXELS (g.out_height * g.out_width)

enum { EDGE_ENDS, EDGE_REPEATS, EDGE_FADES };  // Edge of ops/forks/offset_sampling.py

// The four neighbours of a point within a plane, or -1, and its distances from the first.
typedef struct {
    int upper_left, upper_right, lower_left, lower_right;
    float down, along;
    int is_inside;
} Spot;

static inline bool is_within(float position, int size, int edge) {
    if (edge == EDGE_FADES) return position > -1 && position < size;
    return position >= 0 && (edge == EDGE_ENDS ? position <= size - 1 : position < size);
}

static inline int cell(int row, int column, int height, int width, int edge) {
    if (edge != EDGE_FADES) row = row < height ? row : height - 1, column = column < width ? column : width - 1;
    return row >= 0 && row < height && column >= 0 && column < width ? row * width + column : -1;
}

static inline Spot spot_at(float v, float u, int height, int width, int edge) {
    Spot spot = {.upper_left = -1, .upper_right = -1, .lower_left = -1, .lower_right = -1};
    if (!(is_within(v, height, edge) && is_within(u, width, edge))) return spot;  // NaN too
    const int row = v < 0 ? -1 : (int)v, column = u < 0 ? -1 : (int)u;
    spot.upper_left = cell(row, column, height, width, edge);
    spot.upper_right = cell(row, column + 1, height, width, edge);
    spot.lower_left = cell(row + 1, column, height, width, edge);
    spot.lower_right = cell(row + 1, column + 1, height, width, edge);
    spot.down = v - row, spot.along = u - column, spot.is_inside = 1;
    return spot;
}

// Where a pair of offsets has its row's (axis 0) or its column's. `pair` counts through all taps.
#define OFFSET_AT(pair, axis, pixel) ((2 * (pair) + ((axis) ^ x_first)) * OUT_PIXELS + (pixel))
#define SPOT(pair, pixel)                                                                          \
    spot_at((pixel) / g.out_width * g.stride_h - g.pad_h + (pair) % TAPS / g.kernel_w * g.dilation_h + \
                offsets[OFFSET_AT(pair, 0, pixel)],                                                \
            (pixel) % g.out_width * g.stride_w - g.pad_w + (pair) % g.kernel_w * g.dilation_w +    \
                offsets[OFFSET_AT(pair, 1, pixel)],                                                \
            g.height, g.width, edge)
#define VALUE(plane, at) ((at) < 0 ? 0.0f : x[(plane) * PIXELS + (at)])
#define SAMPLE_AT(plane, pair, pixel) (((plane) * TAPS + (pair) % TAPS) * OUT_PIXELS + (pixel))

// Visits `span` jobs. Each is a `pair` and a run of `length` pixels from `start` on, whose `spots`
// all the planes from `first_plane` on share.
#define EACH_JOB(action)                                                                           \
    const int runs = (OUT_PIXELS - 1) / RUN + 1, first = get_global_id(0) * span;                  \
    for (int job = first; job < jobs && job - first < span; ++job) {                               \
        const int pair = job / runs, start = job % runs * RUN, first_plane = pair / TAPS * g.channels; \
        const int length = OUT_PIXELS - start < RUN ? OUT_PIXELS - start : RUN;                    \
        Spot spots[RUN];                                                                           \
        for (int i = 0; i < length; ++i) spots[i] = SPOT(pair, start + i);                         \
        action;                                                                                    \
    }

kernel void sample(int jobs, int span, Geometry g, int edge, int x_first, float fill,
                   global float *y, global const float *x, global const float *offsets) {
    EACH_JOB({
        for (int plane = first_plane; plane < first_plane + g.channels; ++plane) {
            global float *out = y + SAMPLE_AT(plane, pair, start);
            for (int i = 0; i < length; ++i) {
                const Spot s = spots[i];
                const float upper = (1 - s.along) * VALUE(plane, s.upper_left) + s.along * VALUE(plane, s.upper_right);
                const float lower = (1 - s.along) * VALUE(plane, s.lower_left) + s.along * VALUE(plane, s.lower_right);
                out[i] = s.is_inside ? (1 - s.down) * upper + s.down * lower : fill;
            }
        }
    })
}

kernel void offset_gradient(int jobs, int span, Geometry g, int edge, int x_first,
                            global float *d_offsets, global const float *dy, global const float *x,
                            global const float *offsets) {
    EACH_JOB({
        float by_row[RUN];
        float by_column[RUN];
        for (int i = 0; i < length; ++i) by_row[i] = by_column[i] = 0;
        for (int plane = first_plane; plane < first_plane + g.channels; ++plane) {
            global const float *grads = dy + SAMPLE_AT(plane, pair, start);
            for (int i = 0; i < length; ++i) {
                const Spot s = spots[i];
                if (!s.is_inside) continue;
                const float upper = VALUE(plane, s.upper_right) - VALUE(plane, s.upper_left);
                const float lower = VALUE(plane, s.lower_right) - VALUE(plane, s.lower_left);
                const float left = VALUE(plane, s.lower_left) - VALUE(plane, s.upper_left);
                const float right = VALUE(plane, s.lower_right) - VALUE(plane, s.upper_right);
                by_row[i] += grads[i] * ((1 - s.along) * left + s.along * right);
                by_column[i] += grads[i] * ((1 - s.down) * upper + s.down * lower);
            }
        }
        for (int i = 0; i < length; ++i) {
            d_offsets[OFFSET_AT(pair, 0, start + i)] = by_row[i];
            d_offsets[OFFSET_AT(pair, 1, start + i)] = by_column[i];
        }
    })
}

// Any tap may land anywhere, so a work-item owns up to `block` whole planes of one group, and adds
// to them what one tap read. dx starts as zeros.
kernel void add_to_neighbours(int block, int tap, Geometry g, int edge, int x_first,
                              global float *dx, global const float *dy,
                              global const float *offsets) {
    const int blocks = (g.channels - 1) / block + 1, group = get_global_id(0) / blocks;
    if (group >= g.images * g.groups) return;
    const int pair = group * TAPS + tap, from = get_global_id(0) % blocks * block;
    for (int pixel = 0; pixel < OUT_PIXELS; ++pixel) {
        const Spot s = SPOT(pair, pixel);
        for (int c = from; s.is_inside && c < from + block && c < g.channels; ++c) {
            const int plane = group * g.channels + c;
            const float grad = dy[SAMPLE_AT(plane, pair, pixel)];
            const float upper = (1 - s.down) * grad, lower = s.down * grad;
            global float *own = dx + plane * PIXELS;
            if (s.upper_left >= 0) own[s.upper_left] += (1 - s.along) * upper;
            if (s.upper_right >= 0) own[s.upper_right] += s.along * upper;
            if (s.lower_left >= 0) own[s.lower_left] += (1 - s.along) * lower;
            if (s.lower_right >= 0) own[s.lower_right] += s.along * lower;
        }
    }
}
