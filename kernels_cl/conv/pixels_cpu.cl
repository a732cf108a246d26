// Convolution of channels-last blobs for CPUs, on the register tile of tile_cpu.cl.
//
// A work-item takes its pixels a *block* at a time. It *stages* what the block's pixels multiply in
// a piece of scratch of its own, which stays in the cache, and takes its panels of weights through
// that. What is staged is the pixels' windows, or the results of a channelwise step before a 1 x 1
// convolution. A plain 1 x 1 convolution stages nothing.
#include "channelwise_cpu.cl"

#define BATCH (8 * TILE)  // pixels that are finished together

// Where a block's values lie. A pixel has some `runs` of `length` values for each group.
typedef struct {
    global const float *first;
    int runs, length;
    int pixel_step, group_step, run_step, step;
} Operand;

// For pixels that have [tap][group][channel] in a row.
INLINE Operand rows_of(global const float *first, int pitch, Geometry g) {
    const int taps = g.kernel_h * g.kernel_w, runs = g.groups == 1 ? 1 : taps;
    const Operand a = {first, runs, taps / runs * g.channels, pitch, g.channels, g.groups * g.channels, 1};
    return a;
}

// Sums a tile of `width` pixels, for the first `vectors` of a panel. Pixels past the last repeat it.
INLINE void multiply_tile(Column *sums, global const Column *panel, Operand a, int pixels,
                          int width, int vectors, global const char *ahead, int pace) {
    global const float *from[TILE];
    vec low[TILE], high[TILE];
    UNROLL for (int j = 0; j < TILE; ++j) {
        from[j] = a.first + least(j, pixels - 1) * a.pixel_step;
        low[j] = high[j] = 0;
    }
    for (int run = 0; run < a.runs; ++run) {
        size_t at = run * a.run_step;
        global const Column *end = panel + a.length;
        UNROLL_DEPTH do {
            FETCH(ahead += pace);
            UNROLL for (int j = 0; j < TILE; ++j) {
                if (j >= width) break;
                low[j] += panel->low * from[j][at];
                if (vectors == 2) high[j] += panel->high * from[j][at];
            }
            at += a.step;
        } while (++panel != end);
    }
    UNROLL for (int j = 0; j < TILE; ++j) {
        if (j >= width) break;
        sums[j].low = low[j];
        if (vectors == 2) sums[j].high = high[j];
    }
}

// Weights are packed by `pack_panels`, in the order of the operand's values.
OUTLINE void multiply_block(const Ending *e, const Operand *operand, global const Column *weights,
                            const Geometry *g, Job job) {
    Column sums[BATCH];
    const int panels = ceil_div(g->outputs, PANEL), depth = g->kernel_h * g->kernel_w * g->channels;
    const int pace = ceil_div(sizeof(Column), ceil_div(job.end - job.first, TILE));
    int group = job.first_panel / panels, output = job.first_panel % panels * PANEL;
    for (int panel = job.first_panel; panel < job.end_panel; ++panel) {
        const int channel = group * g->outputs + output, outputs = g->outputs - output;
        global const Column *own = weights + (size_t)panel * depth;
        global const char *ahead = (global const char *)(own + depth);
        Operand a = *operand;
        a.first += group * a.group_step;
        for (int first = job.first; first < job.end; first += BATCH) {
            const int count = least(BATCH, job.end - first);
            for (int done = 0; done < count; done += TILE, a.first += TILE * a.pixel_step, ahead += pace * depth) {
                if (depth > 64) UNROLL for (int j = 0; j < TILE; ++j) fetch_pixel(e, first + done + j, channel);
#define MULTIPLY(width, vectors) \
    multiply_tile(sums + done, own, a, count - done, width, vectors, ahead, pace)
                if (outputs <= LANES) MULTIPLY(TILE, 1);
                else if (count - done > NARROW_TILE) MULTIPLY(TILE, 2);
                else MULTIPLY(NARROW_TILE, 2);
            }
            finish_pixels(e, sums, first, count, channel, outputs);
        }
        if ((output += PANEL) >= g->outputs) output = 0, ++group;
    }
}

INLINE void stage_vector(global float *to, vec v) {
    store(to, v);
#if ON_CPU
    __asm__("");  // or the compiler calls memcpy, which is slow for short rows
#endif
}

// Stages the windows of some pixels, `row` floats apart.
INLINE void stage_pixels(global float *stage, int row, global const float *x, size_t pitch,
                         Geometry g, int first, int end) {
    const int channels = g.groups * g.channels;
    int column = first % g.out_width, y = first / g.out_width % g.out_height;
    x += first / g.out_width / g.out_height * g.height * g.width * pitch;
    for (int pixel = first; pixel < end; ++pixel, stage += row) {
        global float *to = stage;
        for (int ky = 0; ky < g.kernel_h; ++ky)
            for (int kx = 0; kx < g.kernel_w; ++kx, to += channels) {
                const int down = y * g.stride_h - g.pad_h + ky * g.dilation_h;
                const int across = column * g.stride_w - g.pad_w + kx * g.dilation_w;
                const bool seen = (uint)down < g.height && (uint)across < g.width;
                global const float *from = seen ? x + (down * g.width + across) * pitch : x;
                for (int i = 0; i < channels; i += LANES) stage_vector(to + i, seen ? load(from + i) : (vec)0.0f);
            }
        if (++column == g.out_width) column = 0, ++y;
        if (y == g.out_height) y = 0, x += g.height * g.width * pitch;
    }
}

// Stages the rows of dense planes, such as an image's, that some pixels of one output row see.
INLINE void stage_planes(global float *stage, int row, global const float *x, Geometry g, int first,
                         int end) {
    const int channels = g.groups * g.channels, y = first / g.out_width % g.out_height;
    const int left = first % g.out_width * g.stride_w - g.pad_w;
    const int length = (end - first - 1) * g.stride_w + (g.kernel_w - 1) * g.dilation_w + 1;
    const int start = least(most(-left, 0), length), stop = least(length, g.width - left);
    x += first / g.out_width / g.out_height * channels * g.height * g.width;
    for (int channel = 0; channel < channels; ++channel, x += g.height * g.width)
        for (int ky = 0; ky < g.kernel_h; ++ky, stage += row) {
            const int down = y * g.stride_h - g.pad_h + ky * g.dilation_h;
            const int seen = (uint)down < g.height ? most(stop, 0) : 0;
            for (int i = 0; i < start; i += LANES) stage_vector(stage + i, 0.0f);
            for (int i = start; i < seen; i += LANES) stage_vector(stage + i, load(x + down * g.width + left + i));
            for (int i = seen; i < length; i += LANES) stage_vector(stage + i, 0.0f);
        }
}

// As in ops/channels_last_cpu.py. A work-item's stage has `floats` floats, in rows of `row`.
typedef struct {
    int block, row, floats;
} Staging;

#define PIXELS(g) ((g).images * (g).out_height * (g).out_width)

// With `by_rows`, no block reaches from one output row into the next.
#define EACH_BLOCK(block, by_rows)                                                                     \
    const Job job = job_of(get_global_id(0), portion, PIXELS(g), g.groups * ceil_div(g.outputs, PANEL)); \
    for (Job block = job; block.first < job.end; block.first = block.end)                              \
        if (block.end = least(block.first + s.block, job.end),                                         \
            block.end = by_rows ? least(block.end, (block.first / g.out_width + 1) * g.out_width) : block.end)

// With a pitch of 0, x is dense. Without a stage, the convolution is a plain 1 x 1.
kernel void convolve_pixels(Portion portion, Staging s, global float *stage, global const float *x,
                            int x_offset, int pitch, global const Column *weights, Geometry g, ENDING) {
    Ending e;
    read_ending(&e, PASS_ENDING);
    x += x_offset;
    if (stage) stage += (size_t)get_global_id(0) * s.floats;
    EACH_BLOCK(block, !pitch) {
        Operand a = rows_of(stage, s.row, g);
        if (!stage) {
            a = rows_of(x + (size_t)block.first * pitch, pitch, g);
        } else if (pitch) {
            stage_pixels(stage, s.row, x, pitch, g, block.first, block.end);
        } else {
            stage_planes(stage, s.row, x, g, block.first, block.end);
            a.runs = g.channels * g.kernel_h, a.length = g.kernel_w, a.pixel_step = g.stride_w;
            a.group_step = a.runs * s.row, a.run_step = s.row, a.step = g.dilation_w;
        }
        multiply_block(&e, &a, weights, &g, block);
    }
}

#define FIRST_ENDING ENDING_OF(first_)
#define PASS_FIRST_ENDING PASS_ENDING_OF(first_)

// A channelwise step and then, if there are weights, a 1 x 1 convolution. Without a stage, the
// first step's own y serves as one. Were these two kernels, the first would be compiled twice.
kernel void channelwise_pixels(Portion portion, Staging s, global float *stage, global const float *x,
                               int x_offset, int pitch, global const Column *filters, int kind,
                               Geometry window, FIRST_ENDING, global const Column *weights,
                               Geometry g, ENDING) {
    Ending e, first;
    read_ending(&e, PASS_ENDING);
    read_ending(&first, PASS_FIRST_ENDING);
    const Source source = {x + x_offset, filters, pitch, kind};
    const int panels = ceil_div(window.groups, PANEL);
    if (!weights) {
        channelwise(&first, &source, &window, job_of(get_global_id(0), portion, PIXELS(window), panels));
        return;
    }
    EACH_BLOCK(block, false) {
        if (stage) {
            first.pitch = s.row;
            first.y = stage + (size_t)get_global_id(0) * s.floats - (size_t)block.first * s.row;
        }
        const Job all_channels = {block.first, block.end, 0, panels};
        channelwise(&first, &source, &window, all_channels);
        const Operand a = rows_of(first.y + (size_t)block.first * first.pitch, first.pitch, g);
        multiply_block(&e, &a, weights, &g, block);
    }
}
