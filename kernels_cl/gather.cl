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

// A work-item owns `span` columns and visits the rows in order, so an index may come twice.
kernel void add_to_rows(global float *table, global const float *rows, global const float *indices,
                        int count, int span, int height, int width, FAULT) {
    const int first = get_global_id(0) * span, end = first + least(span, width - first);
    for (int row = 0; row < count; ++row) {
        global float *target = table + checked_index(PASS_FAULT, indices[row], height) * width;
        for (int at = first; at < end; ++at) target[at] += rows[row * width + at];
    }
}
