// The tiled matrix product behind GEMM and all three convolution passes on a GPU.
//
// For each group, c[row, column] = the sum over k of a[row, k] b[k, column]. Both `column` and `k`
// are numbers of three digits, such as (image, y, x) or (channel, tap row, tap column), and each
// operand has a stride for each digit. So b can be the windows of an image, read where they lie,
// with no im2col buffer. The last two digits also move a point over b's plane; outside it b is 0.
//
// A work-group makes a tile of ROWS x COLUMNS results, and a work-item a block of BLOCK_ROWS x
// BLOCK_COLUMNS of them in registers. The operands pass through local memory DEPTH values of k at
// a time, and the next slice is fetched while this one is multiplied. When there are too few tiles
// to fill the device, k is cut into `parts`, which `add_parts` then sums in a fixed order.
#include "epilogue.cl"

#define ITEMS_DOWN (ROWS / BLOCK_ROWS)
#define ITEMS_ACROSS (COLUMNS / BLOCK_COLUMNS)
#define ITEMS (ITEMS_DOWN * ITEMS_ACROSS)
#define LINES (ITEMS / DEPTH)  // rows of a, or columns of b, that the group fetches in one go

typedef struct {
    int outer, middle, inner;
} Digits;

// As in ops/product_gpu.py.
typedef struct {
    int groups, rows;
    Digits columns, depth;
    struct { int start, group, row; Digits k; } a;
    struct { int start, group; Digits k, column; } b;
    struct { int start, group, row; Digits column; } c;
    struct { int height, width, top, left, k_down, k_across, column_down, column_across; } plane;
} Product;

INLINE int count_of(Digits sizes) { return sizes.outer * sizes.middle * sizes.inner; }

INLINE Digits digits_of(int number, Digits sizes) {
    const int rest = number / sizes.inner;
    const Digits digits = {rest / sizes.middle, rest % sizes.middle, number % sizes.inner};
    return digits;
}

// Adds with carries, which keeps divisions out of the main loop.
INLINE Digits sum_of(Digits a, Digits b, Digits sizes) {
    Digits sum = {a.outer + b.outer, a.middle + b.middle, a.inner + b.inner};
    if (sum.inner >= sizes.inner) sum.inner -= sizes.inner, ++sum.middle;
    if (sum.middle >= sizes.middle) sum.middle -= sizes.middle, ++sum.outer;
    return sum;
}

INLINE int offset_of(Digits digits, Digits strides) {
    return digits.outer * strides.outer + digits.middle * strides.middle + digits.inner * strides.inner;
}

// A work-item's lines lie `items` apart in a tile, so that stores coalesce. In local memory they
// sit in fours, so that one load brings four.
INLINE int local_place(int line, int items) {
    return line / (4 * items) * (4 * items) + line % items * 4 + line / items % 4;
}

INLINE void unpack(float *to, float4 v) { to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w; }

#define RESULT_PARAMETERS global float *c, int c_offset, Product p, int parts, int accumulate, \
    int channels_are_rows, EPILOGUE, SIDES
#define PASS_RESULT c, c_offset, p, parts, accumulate, channels_are_rows, PASS_EPILOGUE, PASS_SIDES

INLINE void store_result(RESULT_PARAMETERS, int group, int row, int column, int place, float sum) {
    const int channel = channels_are_rows ? group * p.rows + row : column;
    const int at = p.c.start + group * p.c.group + row * p.c.row + place;
    sum = concluded(sum, finish_for_channel(PASS_EPILOGUE, channel), PASS_SIDES, channel, at, 1);
    c[c_offset + at] = sum + (accumulate ? c[c_offset + at] : 0.0f);
}

// `a_along` and `b_along` say that an operand is contiguous along k, and so should be fetched so.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void multiply(global float *partial, global const float *a, int a_offset, global const float *b,
              int b_offset, int a_along, int b_along, RESULT_PARAMETERS) {
    local float4 a_slice[DEPTH][ROWS / 4 + 1], b_slice[DEPTH][COLUMNS / 4 + 1];

    const int item = get_local_id(0), columns = count_of(p.columns), depth = count_of(p.depth);
    const int down = ceil_div(p.rows, ROWS), across = ceil_div(columns, COLUMNS);
    int job = get_group_id(0);
    const int top = job % down * ROWS, left = (job /= down) % across * COLUMNS;
    const int group = (job /= across) % p.groups, part = job / p.groups;
    const int share = ceil_div(depth, parts * DEPTH) * DEPTH;
    const int first = part * share, end = least(first + share, depth);

    // Of each slice a work-item fetches one k, on lines that lie LINES apart.
    const int a_k = a_along ? item % DEPTH : item / LINES, a_line = a_along ? item / DEPTH : item % LINES;
    const int b_k = b_along ? item % DEPTH : item / LINES, b_line = b_along ? item / DEPTH : item % LINES;
    int a_starts[ROWS / LINES], b_starts[COLUMNS / LINES], ys[COLUMNS / LINES], xs[COLUMNS / LINES];
    UNROLL for (int i = 0; i < ROWS / LINES; ++i) {
        const int row = least(top + a_line + i * LINES, p.rows - 1);
        a_starts[i] = a_offset + p.a.start + group * p.a.group + row * p.a.row;
    }
    UNROLL for (int i = 0; i < COLUMNS / LINES; ++i) {
        const Digits column = digits_of(least(left + b_line + i * LINES, columns - 1), p.columns);
        b_starts[i] = b_offset + p.b.start + group * p.b.group + offset_of(column, p.b.column);
        ys[i] = p.plane.top + column.middle * p.plane.column_down;
        xs[i] = p.plane.left + column.inner * p.plane.column_across;
    }
    const Digits step = digits_of(DEPTH, p.depth);
    Digits a_digits = digits_of(first + a_k, p.depth), b_digits = digits_of(first + b_k, p.depth);

    float a_next[ROWS / LINES], b_next[COLUMNS / LINES], sums[BLOCK_ROWS][BLOCK_COLUMNS];
    UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
        UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) sums[i][j] = 0;

    for (int k = first; k < end + DEPTH; k += DEPTH) {  // fetches slice k; multiplies the one before
        const int a_place = offset_of(a_digits, p.a.k), b_place = offset_of(b_digits, p.b.k);
        const int y = b_digits.middle * p.plane.k_down, x = b_digits.inner * p.plane.k_across;
        UNROLL for (int i = 0; i < ROWS / LINES; ++i)
            a_next[i] = k + a_k < end ? a[a_starts[i] + a_place] : 0.0f;
        UNROLL for (int i = 0; i < COLUMNS / LINES; ++i) {
            const bool inside = (uint)(ys[i] + y) < p.plane.height && (uint)(xs[i] + x) < p.plane.width;
            b_next[i] = inside && k + b_k < end ? b[b_starts[i] + b_place] : 0.0f;
        }
        a_digits = sum_of(a_digits, step, p.depth);
        b_digits = sum_of(b_digits, step, p.depth);

        if (k > first) {
            UNROLL for (int d = 0; d < DEPTH; ++d) {
                float a_values[BLOCK_ROWS], b_values[BLOCK_COLUMNS];
                UNROLL for (int i = 0; i < BLOCK_ROWS / 4; ++i)
                    unpack(a_values + 4 * i, a_slice[d][i * ITEMS_DOWN + item / ITEMS_ACROSS]);
                UNROLL for (int j = 0; j < BLOCK_COLUMNS / 4; ++j)
                    unpack(b_values + 4 * j, b_slice[d][j * ITEMS_ACROSS + item % ITEMS_ACROSS]);
                UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
                    UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) sums[i][j] += a_values[i] * b_values[j];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < ROWS / LINES; ++i)
            ((local float *)a_slice[a_k])[local_place(a_line + i * LINES, ITEMS_DOWN)] = a_next[i];
        UNROLL for (int i = 0; i < COLUMNS / LINES; ++i)
            ((local float *)b_slice[b_k])[local_place(b_line + i * LINES, ITEMS_ACROSS)] = b_next[i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) {
        const int column = left + j * ITEMS_ACROSS + item % ITEMS_ACROSS;
        const int place = offset_of(digits_of(column, p.columns), p.c.column);
        UNROLL for (int i = 0; i < BLOCK_ROWS; ++i) {
            const int row = top + i * ITEMS_DOWN + item / ITEMS_ACROSS;
            if (row >= p.rows || column >= columns) continue;
            if (parts == 1) store_result(PASS_RESULT, group, row, column, place, sums[i][j]);
            else partial[((part * p.groups + group) * p.rows + row) * columns + column] = sums[i][j];
        }
    }
}

kernel void add_parts(global const float *partial, RESULT_PARAMETERS) {
    const int at = get_global_id(0), columns = count_of(p.columns), count = p.groups * p.rows * columns;
    if (at >= count) return;
    float sum = 0;
    for (int part = 0; part < parts; ++part) sum += partial[part * count + at];
    const int column = at % columns, place = offset_of(digits_of(column, p.columns), p.c.column);
    store_result(PASS_RESULT, at / columns / p.rows, at / columns % p.rows, column, place, sum);
}
