// Combines one value from each work-item of a group, in a fixed order.

#define LARGEST_GROUP 256  // the host launches such kernels on a power of two up to this

#ifndef COMBINE
#define COMBINE(a, b) ((a) + (b))
#endif

// Only work-item 0 gets the result. `shared` has room for LARGEST_GROUP values.
static inline float combine_group(local float *shared, float value) {
    const int item = get_local_id(0);
    shared[item] = value;
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach) shared[item] = value = COMBINE(value, shared[item + reach]);
    }
    return value;
}
