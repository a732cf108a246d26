// Takes rows of a table by number, and sends gradients back to them.
#include "fault.cl"
#include "vector.cl"

// A work-item fills `span` consecutive values.
kernel void gather_rows(global float *rows, global const float *table, global const float *indices,
                        int count, int span, int height, int width, FAULT) {
    int at = get_global_id(0) * span;
    const int end = at + least(span, count - at);
    while (at < end) {
        const int row = at / width, stop = least(end, (row + 1) * width);
        const int shift = (checked_index(PASS_FAULT, indices[row], height) - row) * width;
        for (; at < stop; ++at) rows[at] = table[at + shift];
    }
}

// Adds the rows from `first_row` up to `end_row`. A work-item owns `span` columns of one in `shards`
// of the table's rows, a power of two. It visits the rows in order, so an index may come twice.
kernel void add_to_rows(global float *table, global const float *rows, global const float *indices,
                        int first_row, int end_row, int span, int shards, int height, int width) {
    const int across = ceil_div(width, span), shard = get_global_id(0) / across;
    const int first = get_global_id(0) % across * span, end = first + least(span, width - first);
    for (int row = first_row; row < end_row; ++row) {
        if (!(indices[row] >= 0 && indices[row] < height)) continue;
        const int index = indices[row];
        if ((index & (shards - 1)) == shard)
            for (int at = first; at < end; ++at) table[index * width + at] += rows[row * width + at];
    }
}
