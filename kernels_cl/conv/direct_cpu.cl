// Direct convolution for CPUs, on the register tile of tile_cpu.cl.
//
// A work-item takes a *block* of output pixels (whole rows, or part of one row) and some panels of
// output channels. A few input channels at a time, it copies the *patch* of the input that the
// block sees into private memory, padding included. One table of offsets then finds each pixel in
// the patch and another each tap, so there is no im2col buffer and no branch in the inner loop.
// The weight gradient is the same product with the two tables exchanged.
#include "epilogue.cl"
#include "geometry.cl"
#include "tile_cpu.cl"

// As in ops/conv/direct_cpu.py, which also defines the sizes of the private arrays.
typedef struct {
    int block_rows, block_columns, blocks_down, blocks_across;
    int patch_rows, patch_columns, plane;  // `plane` floats lie between the patch's channels
    int chunk;                             // input channels, or for the weight gradient taps
    int panels, ranges;                    // a work-item takes `panels` panels: one of `ranges`
    int ranges_outermost;                  // whether neighbouring work-items share a range or a block
} Blocking;

typedef struct {
    int first, count;  // its pixels within an output plane
    int top, left;     // the patch's corner within an input plane
} Block;

// Finds block `number`, and the offset in the patch of each of its pixels, padded to whole tiles.
INLINE Block find_block(int *offsets, int number, Geometry g, Blocking p) {
    const int y = number / p.blocks_across * p.block_rows;
    const int x = number % p.blocks_across * p.block_columns;
    const int rows = least(p.block_rows, g.out_height - y);
    const int columns = least(p.block_columns, g.out_width - x);
    for (int row = 0; row < rows; ++row)
        for (int column = 0; column < columns; ++column)
            *offsets++ = row * g.stride_h * p.patch_columns + column * g.stride_w;
    UNROLL for (int j = 0; j < TILE; ++j) offsets[j] = 0;
    const Block block = {y * g.out_width + x, rows * columns, y * g.stride_h - g.pad_h,
                         x * g.stride_w - g.pad_w};
    return block;
}

// Finds the offset in the patch of `count` taps, from tap `first` of its first channel on.
INLINE void find_taps(int *offsets, int first, int count, Geometry g, Blocking p) {
    int channel = 0, y = first / g.kernel_w, x = first % g.kernel_w;
    for (int i = 0; i < count; ++i) {
        offsets[i] = channel * p.plane + y * g.dilation_h * p.patch_columns + x * g.dilation_w;
        if (++x == g.kernel_w) x = 0, ++y;
        if (y == g.kernel_h) y = 0, ++channel;
    }
    UNROLL for (int j = 0; j < TILE; ++j) offsets[count + j] = 0;
}

// Zeroes a patch that reaches into the padding. `fill_patch` leaves those places alone.
INLINE void clear_padding(float *patch, int channels, Block block, Geometry g, Blocking p) {
    const bool above = block.top < 0, below = block.top + p.patch_rows > g.height;
    const bool left = block.left < 0, right = block.left + p.patch_columns > g.width;
    if ((g.pad_h > 0 && (above || below)) || (g.pad_w > 0 && (left || right)))
        for (int i = 0; i < channels * p.plane; i += LANES) store_private(patch + i, (vec)0);
}

INLINE void fill_patch(float *patch, global const float *x, int channels, Block block, Geometry g,
                       Blocking p) {
    const int top = most(block.top, 0), rows = least(block.top + p.patch_rows, g.height) - top;
    const int left = most(block.left, 0), count = least(block.left + p.patch_columns, g.width) - left;
    patch += (top - block.top) * p.patch_columns + left - block.left;
    x += top * g.width + left;
    for (int channel = 0; channel < channels; ++channel, patch += p.plane, x += g.height * g.width)
        for (int row = 0; row < rows; ++row)
            copy_row(patch + row * p.patch_columns, x + row * g.width, count);
}

// Weights are packed by `pack_panels`.
kernel void convolve(global float *y, int y_offset, global const float *x, int x_offset,
                     global const Column *weights, Geometry g, Blocking p, EPILOGUE) {
    float patch[PATCH + LANES];
    Column sums[SUMS + LANES];
    int pixel_offsets[BLOCK + TILE], tap_offsets[TAPS + TILE];

    const int blocks = p.blocks_down * p.blocks_across, jobs = g.images * blocks;
    const int item = get_global_id(0) % (jobs * p.ranges), group = get_global_id(0) / (jobs * p.ranges);
    const int range = p.ranges_outermost ? item / jobs : item % p.ranges;
    const int job = p.ranges_outermost ? item % jobs : item / p.ranges;
    const int taps = g.kernel_h * g.kernel_w, out_pixels = g.out_height * g.out_width;
    const int all_panels = ceil_div(g.outputs, PANEL), first_panel = range * p.panels;
    const int panels = least(p.panels, all_panels - first_panel);
    const Block block = find_block(pixel_offsets, job % blocks, g, p);
    const int padded_count = ceil_div(block.count, TILE) * TILE;
    find_taps(tap_offsets, 0, p.chunk * taps, g, p);
    clear_padding(patch, p.chunk, block, g, p);
    x += x_offset + (job / blocks * g.groups + group) * g.channels * g.height * g.width;
    y += y_offset + (job / blocks * g.groups + group) * g.outputs * out_pixels + block.first;
    weights += (group * all_panels + first_panel) * g.channels * taps;

    for (int channel = 0; channel < g.channels; channel += p.chunk) {
        const int channels = least(p.chunk, g.channels - channel);
        const bool last = channel + channels == g.channels;
        fill_patch(patch, x + channel * g.height * g.width, channels, block, g, p);
        for (int panel = 0; panel < panels; ++panel) {
            const int next = panel + 1 < panels ? (panel + 1) * g.channels + channel : channel + channels;
            const int output = (first_panel + panel) * PANEL;
            Column *own = sums + (channel == 0 && last ? 0 : panel * padded_count);
            multiply_packed(own, channel == 0, weights + (panel * g.channels + channel) * taps,
                            patch, pixel_offsets, tap_offsets, block.count, channels * taps,
                            (global const char *)(weights + next * taps),
                            last ? y + output * out_pixels : 0, out_pixels);
            for (int half_ = 0; last && half_ < 2 && output + half_ * LANES < g.outputs; ++half_) {
                const int row = output + half_ * LANES;
                const Finish finish = finish_for_lanes(PASS_EPILOGUE, group * g.outputs + row);
                for (int pixel = 0; pixel < block.count; pixel += LANES) {
                    vec v[LANES];
                    UNROLL for (int i = 0; i < LANES; ++i)
                        v[i] = finished(((vec *)(own + pixel + i))[half_], finish);
                    store_transposed(y + row * out_pixels + pixel, out_pixels, g.outputs - row,
                                     block.count - pixel, v, false);
                }
            }
        }
    }
}

// A work-item takes a range of panels, `p.chunk` taps, and one of `parts` pieces of all the blocks.
// With one part it adds to dw; with more, each part writes a dw of its own.
kernel void weight_gradient(global float *dw, global const float *dy, global const float *x,
                            Geometry g, Blocking p, int parts) {
    float patch[PATCH + LANES];
    Column sums[SUMS + LANES], gradients[BLOCK + LANES];
    int pixel_offsets[BLOCK + TILE], tap_offsets[TAPS + TILE];

    const int taps = g.kernel_h * g.kernel_w, all_taps = g.channels * taps;
    const int chunks = ceil_div(all_taps, p.chunk), out_pixels = g.out_height * g.out_width;
    int item = get_global_id(0);
    const int first_tap = item % chunks * p.chunk, count = least(p.chunk, all_taps - first_tap);
    const int first_panel = (item /= chunks) % p.ranges * p.panels;
    const int group = (item /= p.ranges) % g.groups, part = item / g.groups;
    const int panels = least(p.panels, ceil_div(g.outputs, PANEL) - first_panel);
    const int channel = first_tap / taps, channels = ceil_div(first_tap + count, taps) - channel;
    const int padded_count = ceil_div(count, TILE) * TILE;
    const long jobs = (long)g.images * p.blocks_down * p.blocks_across;
    const int first_job = jobs * part / parts, end_job = jobs * (part + 1) / parts;
    find_taps(tap_offsets, first_tap % taps, count, g, p);

    Block block;
    for (int job = first_job; job < end_job; ++job) {  // images first: their padding is the same
        const int image = job % g.images * g.groups + group;
        if (job == first_job || job % g.images == 0) {
            block = find_block(pixel_offsets, job / g.images, g, p);
            clear_padding(patch, channels, block, g, p);
        }
        fill_patch(patch, x + (image * g.channels + channel) * g.height * g.width, channels, block, g, p);
        for (int panel = 0; panel < panels; ++panel) {
            const int output = (first_panel + panel) * PANEL;
            global const float *from = dy + (image * g.outputs + output) * out_pixels + block.first;
            for (int half_ = 0; half_ < 2; ++half_) {
                const int row = least(half_ * LANES, g.outputs - output - 1);
                for (int pixel = 0; pixel < block.count; pixel += LANES) {
                    vec v[LANES];
                    load_transposed(v, from + row * out_pixels + pixel, out_pixels,
                                    g.outputs - output - row);
                    UNROLL for (int i = 0; i < LANES; ++i) ((vec *)(gradients + pixel + i))[half_] = v[i];
                }
            }
            const int next = panel + 1 < panels ? PANEL : g.groups * g.outputs - panel * PANEL;
            multiply_private(sums + panel * padded_count, job == first_job, gradients, patch,
                             tap_offsets, pixel_offsets, count, block.count,
                             (global const char *)from, from + next * out_pixels, out_pixels);
        }
    }

    dw += (size_t)(part * g.groups + group) * g.outputs * all_taps + first_tap;
    for (int vector = 0; vector < 2 * panels; ++vector) {
        const int row = first_panel * PANEL + vector * LANES;
        for (int tap = 0; row < g.outputs && tap < count; tap += LANES) {
            vec v[LANES];
            UNROLL for (int i = 0; i < LANES; ++i)
                v[i] = ((vec *)(sums + vector / 2 * padded_count + tap + i))[vector % 2];
            store_transposed(dw + row * all_taps + tap, all_taps, g.outputs - row, count - tap, v,
                             parts == 1);
        }
    }
}
