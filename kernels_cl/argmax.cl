// The `top_k` largest values along the middle axis of outer x length x inner values.

// Orders floats as integers, so that even a row with NaN in it gives distinct, valid places.
static inline int rank_of(float value) {
    const int bits = value == 0.0f ? 0 : as_int(value);
    return isnan(value) ? INT_MAX : bits < 0 ? bits ^ INT_MAX : bits;
}

// One work-item per row. Of equal values the later comes first. Each outer index has `out_stride`
// results; either `places` or `values` may be null, and both may be parts of one buffer.
kernel void top_k(global float *places, int places_offset, global float *values, int values_offset,
                  global const float *x, int rows, int length, int inner, int k, int out_stride) {
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row / inner * length * inner + row % inner;
    int last_rank = INT_MAX, last = length;
    for (int found = 0; found < k; ++found) {
        int best_rank = INT_MIN, best = 0;
        for (int at = 0; at < length; ++at) {
            const int rank = rank_of(x[at * inner]);
            const bool is_left = rank < last_rank || (rank == last_rank && at < last);
            if (is_left && rank >= best_rank) best_rank = rank, best = at;
        }
        last_rank = best_rank, last = best;
        const int out = row / inner * out_stride + found * inner + row % inner;
        if (places) places[places_offset + out] = best;
        if (values) values[values_offset + out] = x[best * inner];
    }
}
