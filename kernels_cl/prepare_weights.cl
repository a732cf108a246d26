// What is worked out from weights whenever they change. It is one program, as each costs a build.
#include "vector.cl"

#define OR(name, otherwise) (name ? load(name + name##_offset + at) : (vec)otherwise)

// (x a + b) c + d as one scale and shift. A work-item takes `span` channels.
kernel void fold_affines(global float *scale, int scale_offset, global float *shift, int shift_offset,
                 global const float *a, int a_offset, global const float *b, int b_offset,
                 global const float *c, int c_offset, global const float *d, int d_offset,
                 int count, int span) {
    const int first = get_global_id(0) * span, end = first + least(span, count - first);
    for (int at = first; at < end; at += LANES) {
        const vec product = OR(a, 1.0f) * OR(c, 1.0f), sum = OR(b, 0.0f) * OR(c, 1.0f) + OR(d, 0.0f);
        store_first(scale + scale_offset + at, product, end - at);
        store_first(shift + shift_offset + at, sum, end - at);
    }
}

// The scale and shift that normalise by a mean and a variance. Those are sums, whose weights add up
// to `weight`, unless that is null.
kernel void normaliser(global float *scale, int scale_offset, global float *shift, int shift_offset,
                       global const float *mean, global const float *variance,
                       global const float *weight, float epsilon, int count, int span) {
    const int first = get_global_id(0) * span, end = first + least(span, count - first);
    const float inverse = !weight ? 1.0f : *weight == 0.0f ? 0.0f : 1.0f / *weight;
    for (int at = first; at < end; at += LANES) {
        const vec factor = 1.0f / vsqrt(load(variance + at) * inverse + epsilon);
        store_first(scale + scale_offset + at, factor, end - at);
        store_first(shift + shift_offset + at, -load(mean + at) * inverse * factor, end - at);
    }
}

#if LANES > 1
#include "tile_cpu.cl"

// Rearranges a matrix into panels: packed[group][panel][k] is a Column of PANEL rows. Lanes past the
// last row get any values. The columns k are `taps` for each of some channels. Either the rows lie
// next to each other, or else the taps do, and may then be flipped, or packed tap by tap.
typedef struct {
    int rows, channels, taps, row_stride, channel_stride, groups, group_stride, flipped, by_tap;
} Matrix;

kernel void pack_panels(global Column *packed, global const float *source, int source_offset,
                        Matrix m) {
    const int panels = ceil_div(m.rows, PANEL), item = get_global_id(0), top = item % panels * PANEL;
    source += source_offset + item / panels * m.group_stride + top * m.row_stride;
    packed += (size_t)item * m.channels * m.taps;
    const int tap_step = m.by_tap ? m.channels : 1;
    for (int channel = 0; channel < m.channels; ++channel) {
        if (m.row_stride == 1 && m.taps == 1) {
            packed->low = load(source);
            packed->high = load(source + LANES);
        } else {
            for (int tap = 0; tap < m.taps; tap += LANES)
                for (int row = 0; row < least(PANEL, m.rows - top); row += LANES) {
                    vec v[LANES];
                    load_transposed(v, source + row * m.row_stride + tap, m.row_stride, m.rows - top - row);
                    UNROLL for (int i = 0; i < LANES; ++i) {
                        const int k = (m.flipped ? m.taps - 1 - tap - i : tap + i) * tap_step;
                        if (tap + i < m.taps) ((global vec *)(packed + k))[row / LANES] = v[i];
                    }
                }
        }
        source += m.channel_stride;
        packed += m.by_tap ? 1 : m.taps;
    }
}
#endif
