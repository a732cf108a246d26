// Strided operands for map.cl and the reductions.
//
// A shape is an int8 of up to seven sizes, innermost first, with their number in s7. An operand's
// strides are in the same order. Its offset comes separately.
#include "vector.cl"

// Splits a flat index into one index per axis.
INLINE int8 unravel(int flat, int8 shape) {
    int8 index = 0;
#define UNRAVEL(axis, number)                  \
    if (shape.s7 <= number + 1) {              \
        index.axis = flat;                     \
        return index;                          \
    }                                          \
    index.axis = flat % shape.axis;            \
    flat /= shape.axis;
    UNRAVEL(s0, 0) UNRAVEL(s1, 1) UNRAVEL(s2, 2) UNRAVEL(s3, 3) UNRAVEL(s4, 4) UNRAVEL(s5, 5)
    index.s6 = flat;
    return index;
}

INLINE int place(int8 index, int8 strides) {
    const int8 products = index * strides;
    const int4 sums = products.lo + products.hi;
    return sums.x + sums.y + sums.z + sums.w;
}

// Loads `count` values, `step` apart, into the first lanes.
INLINE vec gather(global const float *p, int step, int count) {
#if LANES == 1
    return *p;
#else
    if (step == 1) return load(p);
    if (step == 0) return (vec)*p;
    vec v = 0;
    UNROLL for (int lane = 0; lane < LANES; ++lane) v[lane] = p[least(lane, count - 1) * step];
    return v;
#endif
}

// The same without a branch, for a step of 0 or 1. `first` is what a step of 0 repeats.
#define IS_SIMPLE(step) ((uint)(step) <= 1)
#define load_simple(row, i, step, first) ((ivec)(step) != 0 ? stream_in((row) + (i) * (step)) : (first))

INLINE void scatter(global float *p, int step, int count, vec v) {
#if LANES == 1
    *p = v;
#else
    if (step == 1) {
        store_first(p, v, count);
        return;
    }
    UNROLL for (int lane = 0; lane < LANES; ++lane) if (lane < count) p[lane * step] = v[lane];
#endif
}

// The host defines OPERANDS(READ, WRITE, NUMBER) as a list such as `WRITE(y) READ(x) NUMBER(a)`.
#define READ_PARAMETER(x) , global const float *x##_base, int x##_base_offset, int8 x##_strides
#define WRITE_PARAMETER(x) , global float *x##_base, int x##_base_offset, int8 x##_strides
#define NUMBER_PARAMETER(x) , float x##_number
#define NUMBER_VALUE(x) const vec x = x##_number;
#define PASS_VIEW(x) , x##_base, x##_base_offset, x##_strides
#define PASS_NUMBER(x) , x##_number
#define NOTHING(x)
