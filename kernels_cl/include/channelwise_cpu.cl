// Channels-last work in which a channel's results come from that channel alone: depthwise
// convolution, pooling, and an epilogue with no producer. In the Geometry each channel is a group.
// A shuffle takes its channel from another place, and has the number of its groups in `channels`.
#include "geometry.cl"
#include "channels_last_cpu.cl"

#define CHUNK MOST_FINISHED  // pixels

enum { COPY, DEPTHWISE, MAXIMUM, AVERAGE, SHUFFLE };  // the kinds, as in ops/channelwise_cpu.py

typedef struct {
    global const float *x;
    global const Column *weights;  // packed by `pack_panels`
    int pitch, kind;
} Source;

// Adds input column `at` to the three outputs under way that see it. sums[0] is then complete.
INLINE void slide(vec *sums, const vec *filter, global const float **rows, size_t at, bool is_inside) {
    sums[0] = sums[1], sums[1] = sums[2], sums[2] = 0;
    if (!is_inside) return;
    UNROLL for (int ky = 0; ky < 3; ++ky) {
        const vec values = load(rows[ky] + at);
        sums[0] += filter[3 * ky + 2] * values;
        sums[1] += filter[3 * ky + 1] * values;
        sums[2] = ky ? sums[2] + filter[3 * ky] * values : filter[0] * values;
    }
}

// The usual 3 x 3 filter loads each column once, for one vector of channels along a row.
INLINE void filter_row(vec *out, global const float *image, global const vec *weights, Geometry g,
                       size_t pitch, int top, int at, int count, int stride) {
    vec sums[3] = {0, 0, 0}, filter[9];
    global const float *rows[3];
    UNROLL for (int ky = 0; ky < 3; ++ky) {  // a row of padding is any row, times zero
        const int row = least(most(top + ky, 0), g.height - 1);
        rows[ky] = image + row * g.width * pitch;
        UNROLL for (int kx = 0; kx < 3; ++kx)
            filter[3 * ky + kx] = row == top + ky ? weights[2 * (3 * ky + kx)] : (vec)0.0f;
    }
    UNROLL for (int i = stride; i < 3; ++i, ++at) slide(sums, filter, rows, at * pitch, (uint)at < g.width);
    const vec *end = out + 2 * count;
    if (at >= 0 && at < g.width) {  // first the outputs that see no more padding
        const int inner = least(count, (g.width - at) / stride);
        const size_t ahead = CHUNK * stride * pitch;
        for (size_t place = at * pitch, left = inner; left; --left, out += 2) {
            UNROLL for (int i = 0; i < stride; ++i, place += pitch) {
                FETCH(rows[2] + place + ahead);
                if (stride == 2) FETCH(rows[1] + place + ahead);
                slide(sums, filter, rows, place, true);
            }
            *out = sums[0];
        }
        at += inner * stride;
    }
    for (; out < end; out += 2) {
        UNROLL for (int i = 0; i < stride; ++i, ++at) slide(sums, filter, rows, at * pitch, (uint)at < g.width);
        *out = sums[0];
    }
}

// Any other window, for a panel of channels along a row.
INLINE void window_row(Column *out, global const float *image, global const Column *weights,
                       Geometry g, size_t pitch, int top, int left, int count, int kind) {
    const int down = kind == DEPTHWISE ? g.dilation_h : 1, across = kind == DEPTHWISE ? g.dilation_w : 1;
    for (int pixel = 0; pixel < count; ++pixel, left += g.stride_w) {
        vec low = kind == MAXIMUM ? -FLT_MAX : 0.0f, high = low;
        for (int ky = 0, row = top; ky < g.kernel_h; ++ky, row += down) {
            if ((uint)row >= g.height) continue;
            for (int kx = 0, column = left; kx < g.kernel_w; ++kx, column += across) {
                if ((uint)column >= g.width) continue;
                global const float *x = image + (row * g.width + column) * pitch;
                if (kind == MAXIMUM) low = vmax(low, load(x)), high = vmax(high, load(x + LANES));
                if (kind == AVERAGE) low += load(x), high += load(x + LANES);
                if (kind == DEPTHWISE) {
                    low += weights[ky * g.kernel_w + kx].low * load(x);
                    high += weights[ky * g.kernel_w + kx].high * load(x + LANES);
                }
            }
        }
        if (kind == AVERAGE) {  // the size counts the padding, but not what hangs over beyond that
            const int rows = least(g.kernel_h, g.height + g.pad_h - top);
            const float size = most(rows, 1) * most(least(g.kernel_w, g.width + g.pad_w - left), 1);
            low /= size, high /= size;
        }
        out[pixel].low = low, out[pixel].high = high;
    }
}

// Deals a panel's channels out of `groups` groups of `size`, one from each in turn.
INLINE void shuffle_pixels(Column *out, global const float *x, size_t pitch, int count, int channel,
                           int groups, int size) {
    int from[PANEL];
    for (int i = 0; i < PANEL; ++i) from[i] = (channel + i) % groups * size + (channel + i) / groups;
    for (int pixel = 0; pixel < count; ++pixel, x += pitch) {
        if (groups == 2) {
            out[pixel].low.even = load(x + from[0]).lo, out[pixel].low.odd = load(x + from[1]).lo;
            out[pixel].high.even = load(x + from[0]).hi, out[pixel].high.odd = load(x + from[1]).hi;
        } else {
            for (int i = 0; i < PANEL; ++i) ((float *)(out + pixel))[i] = x[from[i]];
        }
    }
}

OUTLINE void channelwise(const Ending *e, const Source *s, const Geometry *geometry, Job job) {
    Column sums[CHUNK];
    const Geometry g = *geometry;
    const size_t pitch = s->pitch;
    const bool slides = s->kind == DEPTHWISE && g.kernel_h == 3 && g.kernel_w == 3 &&
                        g.dilation_h == 1 && g.dilation_w == 1 && g.stride_w <= 2;
    for (int first = job.first; first < job.end; first += CHUNK) {
        const int count = least(CHUNK, job.end - first), first_row = first / g.out_width;
        const int first_image = first_row / g.out_height;
        for (int panel = job.first_panel; panel < job.end_panel; ++panel) {
            const int channel = panel * PANEL, channels = g.groups - channel;
            global const Column *weights = s->weights + panel * g.kernel_h * g.kernel_w;
            global const float *x = s->x + channel;
            int done = 0, column = first - first_row * g.out_width, y = first_row - first_image * g.out_height;
            if (s->kind == COPY) {
                for (x += first * pitch; done < count; ++done, x += pitch)
                    sums[done].low = load(x), sums[done].high = load(x + LANES);
            } else if (s->kind == SHUFFLE) {
                shuffle_pixels(sums, s->x + first * pitch, pitch, done = count, channel, g.channels,
                               g.groups / g.channels);
            } else {
                x += first_image * g.height * g.width * pitch;
            }
            while (done < count) {
                const int length = least(count - done, g.out_width - column);
                const int top = y * g.stride_h - g.pad_h, left = column * g.stride_w - g.pad_w;
#define FILTER(stride) \
    filter_row((vec *)(sums + done) + i, x + i * LANES, (global const vec *)weights + i, g, pitch, top, left, length, stride)
#define WINDOW(kind) window_row(sums + done, x, weights, g, pitch, top, left, length, kind)
                if (slides)
                    for (int i = 0; i < 1 + (channels > LANES); ++i) g.stride_w == 1 ? FILTER(1) : FILTER(2);
                else if (s->kind == MAXIMUM) WINDOW(MAXIMUM);
                else if (s->kind == AVERAGE) WINDOW(AVERAGE);
                else WINDOW(DEPTHWISE);
                done += length, column = 0;
                if (++y == g.out_height) y = 0, x += g.height * g.width * pitch;
            }
            finish_pixels(e, sums, first, count, channel, channels);
        }
    }
}
