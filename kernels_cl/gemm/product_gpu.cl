// The tiled matrix product behind GEMM and all three convolution passes on a GPU.
//
// For each group, c[row, column] = the sum over k of a[row, k] b[k, column]. Both `column` and `k`
// are numbers of three digits, such as (image, y, x) or (channel, tap row, tap column), and each
// operand has a stride for each digit. So b can be the windows of an image, read where they lie,
// with no im2col buffer. The last two digits also move a point over b's plane; outside it b is 0.
// With QUADS no point is outside, and both operands lie in aligned fours, which one load brings.
//
// A work-group makes a tile of ROWS x COLUMNS results, and a work-item a block of BLOCK_ROWS x
// BLOCK_COLUMNS of them in registers. The operands pass through local memory in slices of DEPTH
// values of k, and the next slice is fetched while this one is multiplied.
//
// Where there are too few tiles to fill the device, k is shared out in two ways. TEAMS of one group
// each take a piece of every slice. And `parts` of k go to groups of their own, which costs a
// launch of `add_parts`. Both are summed in a fixed order.
#include "result_gpu.cl"

#define ITEMS_DOWN (ROWS / BLOCK_ROWS)
#define ITEMS_ACROSS (COLUMNS / BLOCK_COLUMNS)
#define TEAM (ITEMS_DOWN * ITEMS_ACROSS)
#define ITEMS (TEAM * TEAMS)

#if QUADS
#define WIDTH 4
typedef float4 Fetched;
#else
#define WIDTH 1
typedef float Fetched;
#endif
#define LINES (WIDTH * ITEMS / DEPTH)  // rows of a, or columns of b, that the group fetches in one go
#define A_FETCHES ((ROWS + LINES - 1) / LINES)
#define B_FETCHES (COLUMNS / LINES)
#define A_PITCH (ROWS + 4)  // in local memory, where the 4 spreads a line over the banks
#define B_PITCH (COLUMNS + 4)
#define STORES (BLOCK_COLUMNS / TEAMS)  // of one work-item, for each row of its block

// Sizes and strides come as vectors, because Mesa copies a struct to scratch memory. Digits are
// x, y and z, from the outermost on, and the w of sizes is their product. An origin is an operand's
// first place, its stride from group to group, and its stride from row to row. `plane` is the
// plane's size and the first point, and `steps` are how k and then a column move the point.
#define RESULT global float *c, int c_offset, int groups, int rows, int4 columns, int4 c_origin, \
    int4 c_by_column, int parts, int accumulate, int channels_are_rows, EPILOGUE, SIDES
#define OPERANDS global const float *a, int a_offset, global const float *b, int b_offset,      \
    int4 depth, int4 a_origin, int4 a_by_k, int4 b_origin, int4 b_by_k, int4 b_by_column,       \
    int4 plane, int4 steps, int a_along, int b_along

INLINE int3 digits_of(uint number, int4 sizes) {
    const uint rest = number / sizes.z;
    return (int3)((int)(rest / sizes.y), (int)(rest % sizes.y), (int)(number % sizes.z));
}

// Adds with carries, which keeps divisions out of the main loop.
INLINE int3 sum_of(int3 a, int3 b, int4 sizes) {
    int x = a.x + b.x, y = a.y + b.y, z = a.z + b.z;
    if (z >= sizes.z) z -= sizes.z, ++y;
    if (y >= sizes.y) y -= sizes.y, ++x;
    return (int3)(x, y, z);
}

INLINE int offset_of(int3 digits, int4 strides) {
    return digits.x * strides.x + digits.y * strides.y + digits.z * strides.z;
}

// The k and the first line that a work-item fetches of each slice. Neighbours in the group take
// neighbours in memory, which lie `along` k or across the lines.
INLINE int2 first_fetch(int item, int along) {
    if (along) return (int2)(item % (DEPTH / WIDTH) * WIDTH, item / (DEPTH / WIDTH));
    return (int2)(item / (ITEMS / DEPTH), item % (ITEMS / DEPTH) * WIDTH);
}

// Lines past the edge repeat the last, which needs no guard. Their results are dropped.
INLINE int held_inside(int line, int lines, int along) {
    return least(line, lines - (along ? 1 : WIDTH));
}

INLINE Fetched fetched(global const float *from) { return *(global const Fetched *)from; }

// `point` and `move` add up to a place on the plane, whose height and width are x and y.
INLINE Fetched seen(global const float *from, int2 point, int2 move, int4 plane) {
    const bool inside = (uint)(point.x + move.x) < plane.x & (uint)(point.y + move.y) < plane.y;
    return QUADS || inside ? fetched(from) : (Fetched)0.0f;
}

INLINE void put(local float *to, int pitch, int along, Fetched v) {
#if QUADS
    if (along) to[0] = v.x, to[pitch] = v.y, to[2 * pitch] = v.z, to[3 * pitch] = v.w;
    else
#endif
        *(local Fetched *)to = v;
}

INLINE void unpack(float *to, local const float *from) {
    const float4 v = *(local const float4 *)from;
    to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w;
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void multiply(global float *partial, int first_job, OPERANDS, RESULT) {
    local float4 room[DEPTH * (A_PITCH + B_PITCH) / 4];
    local float *const a_slice = (local float *)room, *const b_slice = a_slice + DEPTH * A_PITCH;

    const int item = get_local_id(0) % ITEMS, team = item / TEAM;
    const int block_down = item % TEAM / ITEMS_ACROSS, block_across = item % ITEMS_ACROSS;
    const uint down = ceil_div(rows, ROWS), across = ceil_div(columns.w, COLUMNS);
    const uint job = first_job + get_group_id(0), matrix = job / down / across;
    const int top = job % down * ROWS, left = job / down % across * COLUMNS;
    const int group = matrix % groups, part = matrix / groups;
    const int span = ceil_div(ceil_div(depth.w, DEPTH), parts) * DEPTH;
    const int first = part * span, last = first + least(span, ceil_div(depth.w, DEPTH) * DEPTH - first) - DEPTH;

    const int2 a_fetch = first_fetch(item, a_along), b_fetch = first_fetch(item, b_along);
    int a_starts[A_FETCHES], b_starts[B_FETCHES];
    int2 points[B_FETCHES];
    UNROLL for (int i = 0; i < A_FETCHES; ++i) {
        const int row = held_inside(top + a_fetch.y + i * LINES, rows, a_along);
        a_starts[i] = a_offset + a_origin.x + group * a_origin.y + row * a_origin.z;
    }
    UNROLL for (int i = 0; i < B_FETCHES; ++i) {
        const int3 column = digits_of(held_inside(left + b_fetch.y + i * LINES, columns.w, b_along), columns);
        b_starts[i] = b_offset + b_origin.x + group * b_origin.y + offset_of(column, b_by_column);
        points[i] = plane.zw + column.yz * steps.zw;
    }

    // The last slice may reach past the end of k. It goes first, so that the loop need not care.
    Fetched a_next[A_FETCHES], b_next[B_FETCHES];
    int3 a_k = digits_of(last + a_fetch.x, depth), b_k = digits_of(last + b_fetch.x, depth);
    UNROLL for (int i = 0; i < A_FETCHES; ++i)
        a_next[i] = a_k.x < depth.x ? fetched(a + (a_starts[i] + offset_of(a_k, a_by_k))) : (Fetched)0.0f;
    UNROLL for (int i = 0; i < B_FETCHES; ++i) {
        global const float *from = b + (b_starts[i] + offset_of(b_k, b_by_k));
        b_next[i] = b_k.x < depth.x ? seen(from, points[i], b_k.yz * steps.xy, plane) : (Fetched)0.0f;
    }
    a_k = digits_of(first + a_fetch.x, depth), b_k = digits_of(first + b_fetch.x, depth);
    const int3 step = digits_of(DEPTH, depth);

    float sums[BLOCK_ROWS][BLOCK_COLUMNS];
    UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
        UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) sums[i][j] = 0;

    for (int k = first; k <= last; k += DEPTH) {
        UNROLL for (int i = 0; i < A_FETCHES; ++i)
            if (ROWS >= LINES || a_fetch.y < ROWS)
                put(a_slice + a_fetch.x * A_PITCH + a_fetch.y + i * LINES, A_PITCH, a_along, a_next[i]);
        UNROLL for (int i = 0; i < B_FETCHES; ++i)
            put(b_slice + b_fetch.x * B_PITCH + b_fetch.y + i * LINES, B_PITCH, b_along, b_next[i]);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (k < last) {
            const int a_place = offset_of(a_k, a_by_k), b_place = offset_of(b_k, b_by_k);
            UNROLL for (int i = 0; i < A_FETCHES; ++i) a_next[i] = fetched(a + (a_starts[i] + a_place));
            UNROLL for (int i = 0; i < B_FETCHES; ++i)
                b_next[i] = seen(b + (b_starts[i] + b_place), points[i], b_k.yz * steps.xy, plane);
            a_k = sum_of(a_k, step, depth), b_k = sum_of(b_k, step, depth);
        }

        // A block is made of fours that lie a team's width apart, so that the banks take turns.
        local const float *a_mine = a_slice + team * (DEPTH / TEAMS) * A_PITCH + 4 * block_down;
        local const float *b_mine = b_slice + team * (DEPTH / TEAMS) * B_PITCH + 4 * block_across;
        UNROLL for (int d = 0; d < DEPTH / TEAMS; ++d) {
            float a_values[BLOCK_ROWS], b_values[BLOCK_COLUMNS];
            UNROLL for (int i = 0; i < BLOCK_ROWS; i += 4)
                unpack(a_values + i, a_mine + d * A_PITCH + i * ITEMS_DOWN);
            UNROLL for (int j = 0; j < BLOCK_COLUMNS; j += 4)
                unpack(b_values + j, b_mine + d * B_PITCH + j * ITEMS_ACROSS);
            UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
                UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) sums[i][j] += a_values[i] * b_values[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // Each row of the blocks passes through local memory. There the teams' sums meet, and the
    // columns are dealt out anew, so that neighbours store neighbours.
    const int store_down = item / (COLUMNS / STORES), store_across = item % (COLUMNS / STORES);
    int places[STORES];
    UNROLL for (int j = 0; j < STORES; ++j)
        places[j] = offset_of(digits_of(left + store_across + j * (COLUMNS / STORES), columns), c_by_column);

    _Pragma("unroll 1") for (int i = 0; i < BLOCK_ROWS; ++i) {
        UNROLL for (int j = 0; j < BLOCK_COLUMNS; j += 4)
            room[(team * ITEMS_DOWN + block_down) * (COLUMNS / 4) + j / 4 * ITEMS_ACROSS + block_across] =
                (float4)(sums[0][j], sums[0][j + 1], sums[0][j + 2], sums[0][j + 3]);
        // Moving the rest up keeps them in registers, with one copy of the epilogue's code.
        UNROLL for (int later = 1; later < BLOCK_ROWS; ++later)
            UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) sums[later - 1][j] = sums[later][j];
        barrier(CLK_LOCAL_MEM_FENCE);

        const int row = top + (i / 4 * ITEMS_DOWN + store_down) * 4 + i % 4;
        UNROLL for (int j = 0; j < STORES; ++j) {
            const int in_tile = store_across + j * (COLUMNS / STORES), column = left + in_tile;
            float sum = 0;
            UNROLL for (int t = 0; t < TEAMS; ++t) sum += a_slice[(t * ITEMS_DOWN + store_down) * COLUMNS + in_tile];
            if (row >= rows || column >= columns.w) continue;
            const int at = c_origin.x + group * c_origin.y + row * c_origin.z + places[j];
            const int channel = channels_are_rows ? group * rows + row : column;
            if (parts > 1) partial[((size_t)matrix * rows + row) * columns.w + column] = sum;
            else store_result(c + c_offset, at, channel, sum, accumulate, PASS_EPILOGUE, PASS_SIDES);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void add_parts(global const float *partial, RESULT) {
    const uint item = get_global_id(0), count = groups * rows * columns.w;
    if (item >= count) return;
    float sum = 0;
    for (int part = 0; part < parts; ++part) sum += partial[(size_t)part * count + item];
    const uint column = item % columns.w, line = item / columns.w;
    const int at = c_origin.x + line / rows * c_origin.y + line % rows * c_origin.z +
                   offset_of(digits_of(column, columns), c_by_column);
    store_result(c + c_offset, at, channels_are_rows ? line : column, sum, accumulate, PASS_EPILOGUE, PASS_SIDES);
}
