// Softmax over the middle axis of outer x classes x inner values. It takes three passes, over
// few enough values that the last two find them in the cache. The output may be the input.
#include "strided.cl"

#define FEW 4

// Few classes would leave most lanes idle, so here those run along the next rows.
INLINE void few_classes(global float *y, global const float *x, int classes, int rows) {
    vec v[FEW], peak = -INFINITY, sum = 0;
    for (int k = 0; k < classes; ++k) peak = vmax(peak, v[k] = gather(x + k, classes, rows));
    for (int k = 0; k < classes; ++k) sum += v[k] = vexp(v[k] - peak);
    for (int k = 0; k < classes; ++k) scatter(y + k, classes, rows, v[k] / sum);
}

// For an inner size of 1. Lanes run along the classes, and a work-item takes `span` rows.
kernel void softmax_rows(global float *y, global const float *x, int rows, int span, int classes) {
    const int first = get_global_id(0) * span, end = least(first + span, rows);
    for (int row = first; classes <= FEW && row < end; row += LANES)
        few_classes(y + row * classes, x + row * classes, classes, end - row);
    for (int row = first; classes > FEW && row < end; ++row) {
        global const float *in = x + row * classes;
        global float *out = y + row * classes;
        vec peaks = -INFINITY, sums = 0;
        for (int k = 0; k < classes; k += LANES)
            peaks = vmax(peaks, first_lanes(stream_in(in + k), classes - k, -INFINITY));
        const float peak = lane_max(peaks);
        for (int k = 0; k < classes; k += LANES) {
            const vec e = first_lanes(vexp(load(in + k) - peak), classes - k, 0);
            sums += e;
            FETCH(out + k + 1024);
            store_first(out + k, e, classes - k);
        }
        const float inverse = 1 / lane_sum(sums);
        for (int k = 0; k < classes; k += LANES)
            store_first(out + k, load(out + k) * inverse, classes - k);
    }
}

// Lanes run along the positions. A job is a strip of STRIP of them, and a work-item takes `span`.
kernel void softmax_strips(global float *y, global const float *x, int jobs, int span, int classes,
                           int inner) {
    const int strips = ceil_div(inner, STRIP), first = get_global_id(0) * span;
    for (int job = first; job < least(first + span, jobs); ++job) {
        const int start = job % strips * STRIP, length = least(STRIP, inner - start);
        const int origin = job / strips * classes * inner + start, vectors = ceil_div(length, LANES);
        vec peaks[STRIP / LANES], sums[STRIP / LANES];
        for (int v = 0; v < vectors; ++v) peaks[v] = -INFINITY, sums[v] = 0;
#define EACH_VECTOR                   \
    for (int k = 0; k < classes; ++k) \
        for (int v = 0, at = origin + k * inner; v < vectors; ++v, at += LANES)
        EACH_VECTOR {
            FETCH(x + at + 2 * inner);
            FETCH(y + at);
            peaks[v] = vmax(peaks[v], load(x + at));
        }
        EACH_VECTOR {
            const vec e = vexp(load(x + at) - peaks[v]);
            sums[v] += e;
            store_first(y + at, e, length - v * LANES);
        }
        for (int v = 0; v < vectors; ++v) sums[v] = 1 / sums[v];
        EACH_VECTOR store_first(y + at, load(y + at) * sums[v], length - v * LANES);
    }
}
