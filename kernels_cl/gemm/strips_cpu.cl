// c = a b for CPUs, where the rows of b and c are long: 1 x 1 convolution, and InnerProduct's
// gradients. The epilogue runs along c's rows.
//
// Lanes run along the columns, so results are stored as they stand, where tile_cpu.cl would have to
// transpose them. A *strip* is three vectors of columns, and ROWS rows of it are summed in
// registers. A work-item copies a block of strips of b into private memory, `chunk` rows at a time,
// and takes a range of panels of a through it.
#include "epilogue.cl"
#include "tile_cpu.cl"

#define ROWS (PANEL / 4)
#define STRIP (3 * LANES)

// As in ops/gemm/strips_cpu.py. There is a b and a c for each image and group, and an a for each group.
typedef struct {
    int groups, rows, columns, depth, b_pitch, c_pitch;
    int chunk, block, blocks, panels, ranges;
} Strips;

// Sums ROWS x `vectors` results, and stores the first `rows` x `columns` of them.
INLINE void multiply_strip(global float *c, int c_pitch, global const float *a,
                           const vec *b, int depth, int vectors, int rows, int columns, bool add,
                           global const char *ahead, int pace, bool finishes, EPILOGUE, int channel) {
    vec sums[ROWS][3];
    UNROLL for (int i = 0; i < ROWS; ++i)
        UNROLL for (int j = 0; j < 3; ++j) {
            sums[i][j] = 0;
            if (j < vectors) FETCH(c + i * c_pitch + (j + 1) * LANES - 1);
        }
    for (int k = 0; k < depth; ++k, a += PANEL, b += 3) {
        FETCH(ahead += pace);
        UNROLL for (int i = 0; i < ROWS; ++i)
            UNROLL for (int j = 0; j < 3; ++j)
                if (j < vectors) sums[i][j] += a[i] * b[j];
    }
    UNROLL for (int i = 0; i < ROWS; ++i) {
        if (i >= rows) break;
        const Finish finish = finish_for_channel(PASS_EPILOGUE, channel + i);
        UNROLL for (int j = 0; j < 3; ++j) {
            if (j >= vectors) break;
            global float *out = c + i * c_pitch + j * LANES;
            vec v = add ? sums[i][j] + load(out) : sums[i][j];
            if (finishes) v = finished(v, finish);
            if (j < vectors - 1) store(out, v);
            else store_first(out, v, columns - j * LANES);
        }
    }
}

kernel void multiply_strips(global float *c, int c_offset, global const Column *a,
                            global const float *b, int b_offset, Strips s, int accumulate, EPILOGUE) {
    vec copy[COPY / LANES];  // [strip][k][3]
    int item = get_global_id(0);
    const int top = item % s.ranges * s.panels * PANEL, bottom = least(top + s.panels * PANEL, s.rows);
    const int left = (item /= s.ranges) % s.blocks * s.block, columns = least(s.block, s.columns - left);
    const int matrix = item / s.blocks, group = matrix % s.groups;
    const int pace = ceil_div(sizeof(Column), 4 * ceil_div(columns, STRIP));
    const bool has_epilogue = scales || shifts || slopes || slope != 1 || ceiling != INFINITY;
    a += group * ceil_div(s.rows, PANEL) * s.depth;
    b += b_offset + matrix * s.depth * s.b_pitch + left;
    c += c_offset;

    for (int first = 0; first < s.depth; first += s.chunk) {
        const int depth = least(s.chunk, s.depth - first);
        for (int k = 0; k < depth; ++k) {
            global const float *row = b + (first + k) * s.b_pitch;
            for (int column = 0, at = 3 * k; column < columns; column += STRIP, at += 3 * depth)
                UNROLL for (int j = 0; j < 3; ++j) {
                    FETCH(row + 4 * s.b_pitch + column + j * LANES);
                    if (column + j * LANES < columns) copy[at + j] = load(row + column + j * LANES);
                }
        }
        global const char *ahead = 0;
        for (int row = top; row < bottom; row += ROWS) {
            global const Column *panel = a + row / PANEL * s.depth + first;
            if (row % PANEL == 0) ahead = (global const char *)(panel + s.depth);
            for (int column = 0; column < columns; column += STRIP, ahead += pace * depth) {
                const int at = (matrix * s.rows + row) * s.c_pitch + left + column;
#define MULTIPLY(vectors)                                                                       \
    multiply_strip(c + at, s.c_pitch,                                                           \
                   (global const float *)panel + row % PANEL, copy + column / LANES * depth,    \
                   depth, vectors, bottom - row, columns - column, accumulate || first, ahead,  \
                   pace, has_epilogue && first + depth == s.depth, PASS_EPILOGUE, group * s.rows + row)
                if (columns - column > 2 * LANES) MULTIPLY(3);
                else if (columns - column > LANES) MULTIPLY(2);
                else MULTIPLY(1);
            }
        }
    }
}
