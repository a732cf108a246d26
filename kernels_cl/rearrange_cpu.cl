// Copies between dense and channels-last blobs.
#include "tile_cpu.cl"

// A matrix for each image, with `rows` rows in x and `columns` in y.
typedef struct {
    int rows, columns, x_pitch, y_pitch, x_image, y_image;
} Matrices;

// A job is a square of SIDE x SIDE values, and a work-item takes `span` of them.
kernel void transpose_matrices(global float *y, int y_offset, global const float *x, int x_offset,
                               Matrices m, int jobs, int span) {
    const int down = ceil_div(m.rows, SIDE), across = ceil_div(m.columns, SIDE);
    for (int job = get_global_id(0) * span; job < least((get_global_id(0) + 1) * span, jobs); ++job) {
        const int top = job % down * SIDE, left = job / down % across * SIDE, image = job / down / across;
        global const float *from = x + x_offset + image * m.x_image;
        global float *to = y + y_offset + image * m.y_image;
        for (int column = left; column < least(left + SIDE, m.columns); column += LANES)
            for (int row = top; row < least(top + SIDE, m.rows); row += LANES) {
                vec v[LANES];
                UNROLL for (int i = 0; i < LANES; ++i)
                    v[i] = load(from + least(row + i, m.rows - 1) * m.x_pitch + column);
                store_transposed(to + column * m.y_pitch + row, m.y_pitch, m.columns - column,
                                 m.rows - row, v, false);
            }
    }
}
