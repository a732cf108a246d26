// c = a b for CPUs, where b is contiguous along the depth, as InnerProduct's weights are. It runs on
// the register tile of tile_cpu.cl, and the epilogue runs along c's columns.
//
// The rows of a are packed into panels. A work-item takes `item_panels` of them and a `block` of b's
// columns, which it copies into private memory DEPTH rows at a time.
#include "epilogue.cl"
#include "tile_cpu.cl"

typedef struct {
    int rows, columns, depth;
    int c_pitch, b_column_stride;
} GemmSizes;

#define PITCH (DEPTH + 16)  // not a power of two, which would crowd a few cache sets

kernel void multiply_tiles(global float *c, int c_offset, global const Column *a, global const float *b,
                           int b_offset, GemmSizes s, int block, int item_panels, int accumulate, EPILOGUE) {
    float patch[PITCH * BLOCK + LANES];
    Column sums[SUMS + LANES];
    int starts[BLOCK + TILE], steps[DEPTH];

    const int blocks = ceil_div(s.columns, block), first_panel = get_global_id(0) / blocks * item_panels;
    const int first = get_global_id(0) % blocks * block, count = least(block, s.columns - first);
    const int panels = least(item_panels, ceil_div(s.rows, PANEL) - first_panel);
    const int padded_count = ceil_div(count, TILE) * TILE;
    for (int j = 0; j < padded_count; ++j) starts[j] = least(j, count - 1) * PITCH;
    for (int k = 0; k < DEPTH; ++k) steps[k] = k;
    a += first_panel * s.depth;
    b += b_offset + first * s.b_column_stride;
    c += c_offset + first;

    for (int k = 0; k < s.depth; k += DEPTH) {
        const int depth = least(DEPTH, s.depth - k);
        const bool last = k + depth == s.depth;
        for (int i = 0; i < count; ++i) copy_row(patch + i * PITCH, b + i * s.b_column_stride + k, depth);
        for (int panel = 0; panel < panels; ++panel) {
            const int top = (first_panel + panel) * PANEL;
            Column *own = sums + (k == 0 && last ? 0 : panel * padded_count);
            const int next = panel + 1 < panels ? (panel + 1) * s.depth + k : k + depth;
            multiply_packed(own, k == 0, a + panel * s.depth + k, patch, starts, steps, count, depth,
                            (global const char *)(a + next), last ? c + top * s.c_pitch : 0, s.c_pitch);
            for (int row = top; last && row < least(top + PANEL, s.rows); row += LANES) {
                for (int column = 0; column < count; column += LANES) {
                    vec v[LANES];
                    UNROLL for (int i = 0; i < LANES; ++i)
                        v[i] = ((vec *)(own + column + i))[row != top];
                    if (scales || shifts || slopes || slope != 1 || ceiling != INFINITY)
                        UNROLL for (int i = 0; i < LANES; ++i)
                            v[i] = finished(v[i], finish_for_channel(PASS_EPILOGUE, first + column + i));
                    store_transposed(c + row * s.c_pitch + column, s.c_pitch, s.rows - row,
                                     count - column, v, accumulate);
                }
            }
        }
    }
}

// For a few rows, where reading b once is all that counts. Both a and b are contiguous along the
// depth, and so are the lanes. A work-item takes `span` groups of STREAMS columns, which it reads
// side by side to keep the memory bus busy.
kernel void multiply_few_rows(global float *c, int c_offset, global const float *a, int a_offset,
                              int a_pitch, global const float *b, int b_offset, GemmSizes s, int span,
                              int accumulate, EPILOGUE) {
    const int first = get_global_id(0) * span * STREAMS, end = least(first + span * STREAMS, s.columns);
    for (int column = first; column < end; column += STREAMS) {
        global const float *from[STREAMS];
        UNROLL for (int j = 0; j < STREAMS; ++j)
            from[j] = b + b_offset + least(column + j, end - 1) * s.b_column_stride;
        for (int row = 0; row < s.rows; ++row) {
            global const float *x = a + a_offset + row * a_pitch;
            vec sums[STREAMS] = {0};
            int k = 0;
            for (; k + LANES <= s.depth; k += LANES)
                UNROLL for (int j = 0; j < STREAMS; ++j) {
                    sums[j] += load(x + k) * load(from[j] + k);
                    FETCH(from[j] + k + 256);
                }
            UNROLL for (int j = 0; j < STREAMS; ++j) {
                if (column + j >= end) continue;
                const vec rest = first_lanes(load(x + k) * load(from[j] + k), s.depth - k, 0);
                const Finish finish = finish_for_channel(PASS_EPILOGUE, column + j);
                global float *out = c + c_offset + row * s.c_pitch + column + j;
                *out = finished(lane_sum(sums[j] + rest), finish).s0 + (accumulate ? *out : 0);
            }
        }
    }
}
