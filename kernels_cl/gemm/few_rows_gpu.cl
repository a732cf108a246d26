// c = a b where a has few rows, as in an InnerProduct at a small batch. The time goes into reading
// b, so each of its values is read straight into a register, once for ROWS rows.
//
// `sharers` work-items, a power of two, take turns along k for one column, and add up their sums in
// a fixed order. They are neighbours in the group if b lies `along` k; otherwise the columns are.
#include "result_gpu.cl"

kernel void multiply_few_rows(global float *c, int c_offset, global const float *a, int a_offset,
                              global const float *b, int b_offset, int4 strides, int4 sizes,
                              int sharers, int along, int accumulate, EPILOGUE, SIDES) {
    local float shared[ROWS][LARGEST_GROUP];
    const int a_by_row = strides.x, a_by_k = strides.y, b_by_k = strides.z, b_by_column = strides.w;
    const int all_rows = sizes.x, columns = sizes.y, depth = sizes.z, c_pitch = sizes.w;
    const int item = get_local_id(0), width = get_local_size(0) / sharers, down = ceil_div(all_rows, ROWS);
    const int job = get_group_id(0), top = job % down * ROWS, rows = least(ROWS, all_rows - top);
    const int turn = along ? item % sharers : item / width;
    const int column = job / down * width + (along ? item / sharers : item % width);
    a += a_offset + top * a_by_row;
    b += b_offset + least(column, columns - 1) * b_by_column;

    float sums[ROWS];
    UNROLL for (int i = 0; i < ROWS; ++i) sums[i] = 0;
    if (rows == 1) {
        _Pragma("unroll 4") for (int k = turn; k < depth; k += sharers)
            sums[0] += a[k * a_by_k] * b[k * b_by_k];
    } else {
        _Pragma("unroll 4") for (int k = turn; k < depth; k += sharers) {
            const float value = b[k * b_by_k];
            UNROLL for (int i = 0; i < ROWS; ++i) sums[i] += a[least(i, rows - 1) * a_by_row + k * a_by_k] * value;
        }
    }

    UNROLL for (int i = 0; i < ROWS; ++i) shared[i][item] = sums[i];
    for (int reach = sharers / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn < reach)
            UNROLL for (int i = 0; i < ROWS; ++i) shared[i][item] += shared[i][item + reach * (along ? 1 : width)];
    }
    if (turn == 0 && column < columns)
        for (int i = 0; i < rows; ++i)
            store_result(c + c_offset, (top + i) * c_pitch + column, column, shared[i][item], accumulate,
                         PASS_EPILOGUE, PASS_SIDES);
}
