// Divides x by a number from `low` to `high`, wherever `signs` is not above 0.
#include "random.cl"

kernel void divide_at_random(global float *y, global const float *x, global const float *signs,
                             int count, int span, float low, float high, int seed, int pass) {
    const int first = get_global_id(0) * span, end = first + least(span, count - first);
    for (int at = first; at < end; at += LANES) {
        const vec v = load(x + at), divisor = low + (high - low) * uniform(at, seed, pass);
        store_first(y + at, load(signs + at) > 0.0f ? v : v / divisor, end - at);
    }
}
