// c = a b where a has few rows, as in an InnerProduct at a small batch. The time goes into reading
// b, so each of its values is read straight into a register, once for ROWS rows.
//
// `sharers` work-items, a power of two, take turns along k for one column, and add up their sums in
// a fixed order. They are neighbours in the group if b lies `along` k; otherwise the columns are.
#include "result_gpu.cl"

// `strides` are a's and then b's. `sizes` are the rows, the columns, the depth and c's pitch.
kernel void multiply_few_rows(global float *c, int c_offset, global const float *a, int a_offset,
                              global const float *b, int b_offset, int4 strides, int4 sizes,
                              int sharers, int along, int accumulate, EPILOGUE, SIDES) {
    local float shared[ROWS][LARGEST_GROUP];
    const int item = get_local_id(0), width = get_local_size(0) / sharers, down = ceil_div(sizes.x, ROWS);
    const int job = get_group_id(0), top = job % down * ROWS, rows = least(ROWS, sizes.x - top);
    const int turn = along ? item % sharers : item / width;
    const int column = job / down * width + (along ? item / sharers : item % width);
    a += a_offset + top * strides.x;
    b += b_offset + least(column, sizes.y - 1) * strides.w;

    float sums[ROWS];
    UNROLL for (int i = 0; i < ROWS; ++i) sums[i] = 0;
    if (rows == 1) {
        _Pragma("unroll 4") for (int k = turn; k < sizes.z; k += sharers)
            sums[0] += a[k * strides.y] * b[k * strides.z];
    } else {
        _Pragma("unroll 4") for (int k = turn; k < sizes.z; k += sharers) {
            const float value = b[k * strides.z];
            UNROLL for (int i = 0; i < ROWS; ++i) sums[i] += a[least(i, rows - 1) * strides.x + k * strides.y] * value;
        }
    }

    UNROLL for (int i = 0; i < ROWS; ++i) shared[i][item] = sums[i];
    for (int reach = sharers / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn < reach)
            UNROLL for (int i = 0; i < ROWS; ++i) shared[i][item] += shared[i][item + reach * (along ? 1 : width)];
    }
    if (turn == 0 && column < sizes.y)
        for (int i = 0; i < rows; ++i)
            store_result(c + c_offset, (top + i) * sizes.w + column, column, shared[i][item], accumulate,
                         PASS_EPILOGUE, PASS_SIDES);
}
