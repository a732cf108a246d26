// Zeroes a share `ratio` of the values and scales the rest. The backward pass is the same call.
#include "random.cl"

kernel void dropout(global float *y, global const float *x, int count, int span, float ratio,
                    float scale, int seed, int pass) {
    const int first = get_global_id(0) * span, end = first + least(span, count - first);
    for (int at = first; at < end; at += LANES) {
        const vec factor = uniform(at, seed, pass) < ratio ? (vec)0.0f : (vec)scale;
        store_first(y + at, factor * load(x + at), end - at);
    }
}
