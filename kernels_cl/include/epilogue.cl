// What a producer does to a result as it stores it, as ops/epilogue.py describes. All of it is
// data, so a fused net needs no programs of its own.
//
// Every producer takes an EPILOGUE: a scale and a shift per channel, then a rectifier. Some also
// take SIDES: a residual, earlier values to store too, and a curve in place of the rectifier.
#include "vector.cl"

// Among a kernel's parameters. Each pointer may be null. A prefix lets one kernel take two sets.
#define EPILOGUE_OF(p)                                                                      \
    global const float *p##scales, int p##scales_offset, global const float *p##shifts,     \
        int p##shifts_offset, global const float *p##slopes, float p##slope, float p##ceiling
#define PASS_EPILOGUE_OF(p) \
    p##scales, p##scales_offset, p##shifts, p##shifts_offset, p##slopes, p##slope, p##ceiling
#define SIDES_OF(p)                                                                         \
    global const float *p##residual, int p##residual_offset, global float *p##scaled,       \
        int p##scaled_offset, global float *p##raw, int p##raw_offset,                      \
        global const float *p##bias, int p##curve
#define PASS_SIDES_OF(p)                                                                    \
    p##residual, p##residual_offset, p##scaled, p##scaled_offset, p##raw, p##raw_offset,    \
        p##bias, p##curve
#define EPILOGUE EPILOGUE_OF()
#define PASS_EPILOGUE PASS_EPILOGUE_OF()
#define SIDES SIDES_OF()
#define PASS_SIDES PASS_SIDES_OF()

enum { RECTIFIER, SIGMOID, ELU };  // the curves

// The four numbers of an epilogue. On a GPU they are a vector: Mesa copies a struct to scratch.
#define SCALE x
#define SHIFT y
#define SLOPE z
#define CEILING w
#if LANES == 1
typedef float4 Finish;
#else
typedef struct {
    vec SCALE, SHIFT, SLOPE, CEILING;
} Finish;
#endif

// The epilogue of one channel, in every lane.
INLINE Finish finish_for_channel(EPILOGUE, int channel) {
    Finish f;
    f.SCALE = (vec)(scales ? scales[scales_offset + channel] : 1.0f);
    f.SHIFT = (vec)(shifts ? shifts[shifts_offset + channel] : 0.0f);
    f.SLOPE = (vec)(slopes ? slopes[channel] : slope);
    f.CEILING = (vec)ceiling;
    return f;
}

// The epilogues of LANES channels from `channel` on, one to a lane.
INLINE Finish finish_for_lanes(EPILOGUE, int channel) {
    Finish f;
    f.SCALE = scales ? load(scales + scales_offset + channel) : (vec)1.0f;
    f.SHIFT = shifts ? load(shifts + shifts_offset + channel) : (vec)0.0f;
    f.SLOPE = slopes ? load(slopes + channel) : (vec)slope;
    f.CEILING = (vec)ceiling;
    return f;
}

INLINE vec rectified(vec v, Finish f) {
    return vmin(vmax(v, 0.0f) + f.SLOPE * vmin(v, 0.0f), f.CEILING);
}

INLINE vec finished(vec v, Finish f) { return rectified(v * f.SCALE + f.SHIFT, f); }

INLINE vec activated(vec v, Finish f, int curve) {
    if (curve == RECTIFIER) return rectified(v, f);
    const vec power = vexp(curve == SIGMOID ? -v : v);
    if (curve == SIGMOID) return 1.0f / (1.0f + power);
    return v > 0.0f ? v : f.SLOPE * (power - 1.0f);
}

// The whole epilogue for `count` values of one channel, which lie at `at` in dense blobs.
INLINE vec concluded(vec v, Finish f, SIDES, int channel, int at, int count) {
    if (raw) store_first(raw + raw_offset + at, v + (bias ? bias[channel] : 0.0f), count);
    v = v * f.SCALE + f.SHIFT;
    if (scaled) store_first(scaled + scaled_offset + at, v, count);
    if (residual) v += stream_in(residual + residual_offset + at);
    return activated(v, f, curve);
}
