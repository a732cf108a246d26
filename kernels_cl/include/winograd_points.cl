// The transforms of Winograd's convolution, between a square of values and its 6 x 6 points.
#include "vector.cl"

#define POINTS 36

// The polynomials are evaluated at 0, NEAR, -NEAR, FAR, -FAR and infinity. These two lose a
// quarter of the precision that the usual 1 and 2 do.
#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

// Evaluates a polynomial of n coefficients at the six places.
INLINE void evaluate(vec *out, int out_step, const vec *v, int step, int n) {
    UNROLL for (int pair = 0; pair < 2; ++pair) {
        const float place = pair ? FAR : NEAR;
        vec even = v[0], odd = v[step];
        if (n > 2) even += v[2 * step] * (place * place);
        if (n > 3) odd += v[3 * step] * (place * place);
        if (n > 4) even += v[4 * step] * (place * place * place * place);
        out[(2 * pair + 1) * out_step] = even + odd * place;
        out[(2 * pair + 2) * out_step] = even - odd * place;
    }
    out[0] = v[0];
    out[5 * out_step] = v[(n - 1) * step];
}

// The transpose of `evaluate`: six values in, and n out.
INLINE void collect(vec *out, int out_step, const vec *v, int step, int n) {
    const vec near_even = v[step] + v[2 * step], near_odd = v[step] - v[2 * step];
    const vec far_even = v[3 * step] + v[4 * step], far_odd = v[3 * step] - v[4 * step];
    float near_power = 1, far_power = 1;
    UNROLL for (int i = 0; i < 5; ++i, near_power *= NEAR, far_power *= FAR) {
        if (i >= n) break;
        vec sum = (i % 2 ? near_odd : near_even) * near_power + (i % 2 ? far_odd : far_even) * far_power;
        if (i == 0) sum += v[0];
        if (i == n - 1) sum += v[5 * step];
        out[i * out_step] = sum;
    }
}

// The transpose of Lagrange's interpolation from the six places.
INLINE void interpolate(vec *out, int out_step, const vec *v, int step, int n) {
    UNROLL for (int pair = 0; pair < 2; ++pair) {
        const float place = pair ? FAR : NEAR, other = pair ? NEAR2 : FAR2;
        const float share = 1 / (2 * place * place * (place * place - other));
        const vec even = (v[4 * step] - v[2 * step] * other) * share, odd = v[3 * step] - v[step] * other;
        out[(2 * pair + 1) * out_step] = even + odd * (place * share);
        out[(2 * pair + 2) * out_step] = even - odd * (place * share);
    }
    out[0] = v[0] + (v[4 * step] - v[2 * step] * (NEAR2 + FAR2)) * (1 / (NEAR2 * FAR2));
    out[5 * out_step] = v[5 * step] + v[step] * (NEAR2 * FAR2) - v[3 * step] * (NEAR2 + FAR2);
}

// Applies one of those down and then across, taking `from` x `from` values to `to` x `to`.
// `value` finds input (i, j) and `target` output (i, j).
#define TRANSFORM(function, n, from, to, value, target)                      \
    {                                                                        \
        vec half_done[to * from], line[6], done[6];                          \
        UNROLL for (int j = 0; j < from; ++j) {                              \
            UNROLL for (int i = 0; i < from; ++i) line[i] = value;           \
            function(half_done + j, from, line, 1, n);                       \
        }                                                                    \
        UNROLL for (int i = 0; i < to; ++i) {                                \
            function(done, 1, half_done + i * from, 1, n);                   \
            UNROLL for (int j = 0; j < to; ++j) target = done[j];            \
        }                                                                    \
    }
