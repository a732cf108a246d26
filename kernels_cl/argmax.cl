// The `top_k` largest values along the middle axis of outer x length x inner values.

// Orders floats as integers, so that even a row with NaN in it gives distinct, valid places.
static inline int rank_of(float value) {
    const int bits = value == 0.0f ? 0 : as_int(value);
    return isnan(value) ? INT_MAX : bits < 0 ? bits ^ INT_MAX : bits;
}

static inline bool is_before(int2 a, int2 b) { return a.x > b.x || (a.x == b.x && a.y > b.y); }

#define LARGEST_TEAM 256

// A row has a `team` of work-items: one, or its whole work-group. Of equal values the later comes
// first. Each outer index has `out_stride` results; either `places` or `values` may be null, and
// both may be parts of one buffer.
kernel void top_k(global float *places, int places_offset, global float *values, int values_offset,
                  global const float *x, int rows, int length, int inner, int k, int out_stride,
                  int team) {
    local int2 shared[LARGEST_TEAM];
    const int row = min((int)get_global_id(0) / team, rows - 1), member = get_global_id(0) % team;
    const bool has_row = get_global_id(0) / team < rows, writes = has_row && member == 0;
    x += row / inner * length * inner + row % inner;
    int2 last = (int2)(INT_MAX, length);  // a rank, and a place
    for (int found = 0; found < k; ++found) {
        int2 best = (int2)(INT_MIN, -1);
        for (int at = member; has_row && at < length; at += team) {
            const int2 own = (int2)(rank_of(x[at * inner]), at);
            if (is_before(last, own) && is_before(own, best)) best = own;
        }
        for (int reach = team / 2; reach > 0; reach /= 2) {  // each ends up with the best of all
            shared[member] = best;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (is_before(shared[member ^ reach], best)) best = shared[member ^ reach];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        last = best;
        const int out = row / inner * out_stride + found * inner + row % inner;
        if (writes && places) places[places_offset + out] = best.y;
        if (writes && values) values[values_offset + out] = x[best.y * inner];
    }
}

// Puts `own` at the root of a heap of `size`, and lets it sink. Each entry comes after its children.
static inline void sink(global int2 *heap, int size, int2 own) {
    int at = 0;
    while (at < size / 2) {
        int child = 2 * at + 1;
        if (child + 1 < size && is_before(heap[child], heap[child + 1])) ++child;
        if (!is_before(own, heap[child])) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = own;
}

// The same for a large k: a work-item reads its row once, and keeps the best so far in a heap.
kernel void top_k_by_heap(global float *places, int places_offset, global float *values,
                          int values_offset, global const float *x, int rows, int length, int inner,
                          int k, int out_stride, global int2 *heaps) {
    const int row = get_global_id(0);
    if (row >= rows) return;
    global int2 *heap = heaps + row * k;
    x += row / inner * length * inner + row % inner;
    for (int at = 0; at < k; ++at) heap[at] = (int2)(INT_MIN, -1);
    for (int at = 0; at < length; ++at) {
        const int2 own = (int2)(rank_of(x[at * inner]), at);
        if (is_before(own, heap[0])) sink(heap, k, own);
    }
    for (int last = k - 1; last >= 0; --last) {
        const int place = heap[0].y, out = row / inner * out_stride + last * inner + row % inner;
        if (places) places[places_offset + out] = place;
        if (values) values[values_offset + out] = x[place * inner];
        sink(heap, last, heap[last]);
    }
}
