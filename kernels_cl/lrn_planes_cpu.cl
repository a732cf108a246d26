// LRN across the channels of dense images x channels x inner values, in one pass each way.
//
// A work-item takes a strip of STRIP positions through all channels, so its windows stay in the cache.
#include "vector.cl"

// As in ops/lrn_planes_cpu.py.
typedef struct {
    int channels, inner, size;
} LrnSizes;

#define START_STRIP                                                                           \
    const int strips = ceil_div(s.inner, STRIP), left = get_global_id(0) % strips * STRIP;    \
    const int origin = get_global_id(0) / strips * s.channels * s.inner + left;               \
    const int length = least(STRIP, s.inner - left), reach = s.size / 2

// k + alpha times the mean square around `channel`.
INLINE vec base_at(global const float *x, LrnSizes s, int channel, float k, float alpha) {
    vec sum = 0;
    for (int c = most(channel - s.size / 2, 0); c <= least(channel + s.size / 2, s.channels - 1); ++c)
        sum += load(x + c * s.inner) * load(x + c * s.inner);
    return k + alpha / s.size * sum;
}

INLINE vec to_minus_beta(vec base, float beta) {
    return beta == 0.75f ? 1.0f / vsqrt(base * vsqrt(base)) : vexp(-beta * vlog(base));
}

kernel void normalise_planes(global float *y, global const float *x, LrnSizes s, float k, float alpha,
                             float beta) {
    START_STRIP;
    for (int channel = 0; channel < s.channels; ++channel)
        for (int i = 0, at = origin + channel * s.inner; i < length; i += LANES, at += LANES) {
            FETCH(x + at + (size_t)(reach + 2) * s.inner), FETCH(y + at + 2 * (size_t)s.inner);
            const vec factor = to_minus_beta(base_at(x + origin + i, s, channel, k, alpha), beta);
            store_first(y + at, load(x + at) * factor, length - i);
        }
}

// A channel's own share of dx is stored first, and its window's is taken off `reach` channels later.
kernel void normalise_planes_gradient(global float *dx, global const float *dy, global const float *x,
                                      LrnSizes s, float k, float alpha, float beta) {
    vec ratios[RING][STRIP / LANES];  // of the last few channels
    START_STRIP;
    for (int channel = 0; channel < s.channels + reach; ++channel) {
        int at = origin + least(channel, s.channels - 1) * s.inner;
        for (int i = 0; channel < s.channels && i < length; i += LANES, at += LANES) {
            FETCH(x + at + (size_t)(reach + 2) * s.inner);
            FETCH(dy + at + 2 * (size_t)s.inner), FETCH(dx + at + 2 * (size_t)s.inner);
            const vec base = base_at(x + origin + i, s, channel, k, alpha);
            const vec own = load(dy + at) * to_minus_beta(base, beta);
            store_first(dx + at, own, length - i);
            ratios[channel % RING][i / LANES] = own * load(x + at) / base;
        }
        at = origin + (channel - reach) * s.inner;
        for (int i = 0; channel >= reach && i < length; i += LANES, at += LANES) {
            vec sum = 0;
            for (uint c = most(channel - 2 * reach, 0); c <= least(channel, s.channels - 1); ++c)
                sum += ratios[c % RING][i / LANES];
            store_first(dx + at, load(dx + at) - 2 * alpha * beta / s.size * load(x + at) * sum, length - i);
        }
    }
}
