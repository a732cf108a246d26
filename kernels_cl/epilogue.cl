// What a producer does to a result as it stores it: a scale and a shift per channel, then a
// rectifier. All of it is data, so a fused net needs no programs of its own.
#include "vector.cl"

// Among a kernel's parameters; the host passes `*epilogue`. Each pointer may be null.
#define EPILOGUE                                                                     \
    global const float *scales, int scales_offset, global const float *shifts,       \
        int shifts_offset, global const float *slopes, float slope, float ceiling
#define PASS_EPILOGUE scales, scales_offset, shifts, shifts_offset, slopes, slope, ceiling

typedef struct {
    vec scale, shift, slope, ceiling;
} Finish;

// The epilogue of one channel, in every lane.
INLINE Finish finish_for_channel(EPILOGUE, int channel) {
    const Finish f = {(vec)(scales ? scales[scales_offset + channel] : 1.0f),
                      (vec)(shifts ? shifts[shifts_offset + channel] : 0.0f),
                      (vec)(slopes ? slopes[channel] : slope), (vec)ceiling};
    return f;
}

// The epilogues of LANES channels from `channel` on, one to a lane.
INLINE Finish finish_for_lanes(EPILOGUE, int channel) {
    const Finish f = {scales ? load(scales + scales_offset + channel) : (vec)1.0f,
                      shifts ? load(shifts + shifts_offset + channel) : (vec)0.0f,
                      slopes ? load(slopes + channel) : (vec)slope, (vec)ceiling};
    return f;
}

INLINE vec unrectified(vec v, Finish f) { return v * f.scale + f.shift; }

INLINE vec finished(vec v, Finish f) {
    v = unrectified(v, f);
    return vmin(vmax(v, 0.0f) + f.slope * vmin(v, 0.0f), f.ceiling);
}
