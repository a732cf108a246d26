// How the CPU kernels for channels-last blobs store their results.
//
// In such a blob a pixel's channels lie together, `pitch` floats from the next pixel's, and pixels
// are numbered through all images. Lanes run over channels, so a kernel stores its sums as they
// stand. The pitch may exceed the channels, which lets a blob be a part of a Concat's top.
#include "epilogue.cl"
#include "tile_cpu.cl"

// Among a kernel's parameters: a result and its whole epilogue. The pitches are those of y, the
// residual, `scaled` and `raw`.
#define ENDING_OF(p) global float *p##y, int p##y_offset, int4 p##pitches, EPILOGUE_OF(p), SIDES_OF(p)
#define PASS_ENDING_OF(p) p##y, p##y_offset, p##pitches, PASS_EPILOGUE_OF(p), PASS_SIDES_OF(p)
#define ENDING ENDING_OF()
#define PASS_ENDING PASS_ENDING_OF()

#define MOST_FINISHED 64

typedef struct {
    global float *y, *scaled, *raw;
    global const float *residual, *bias, *scales, *shifts, *slopes;
    int pitch, residual_pitch, scaled_pitch, raw_pitch, curve;
    float slope, ceiling;
} Ending;

INLINE void read_ending(Ending *e, ENDING) {
    e->y = y + y_offset, e->scaled = scaled + scaled_offset, e->raw = raw + raw_offset;
    e->residual = residual + residual_offset, e->bias = bias;
    e->scales = scales + scales_offset, e->shifts = shifts + shifts_offset, e->slopes = slopes;
    e->pitch = pitches.x, e->residual_pitch = pitches.y;
    e->scaled_pitch = pitches.z, e->raw_pitch = pitches.w;
    e->curve = curve, e->slope = slope, e->ceiling = ceiling;
}

// Stores the first `channels` of each column as two pieces of one size, which may overlap.
OUTLINE void put_part(global float *to, size_t pitch, const Column *columns, int count, int channels) {
#define PUT(size, type)                                                                   \
    if (channels >= size) {                                                               \
        typedef type __attribute__((aligned(4))) piece;                                   \
        for (const Column *end = columns + count; columns != end; ++columns, to += pitch) { \
            *(global piece *)to = *(const piece *)columns;                                \
            *(global piece *)(to + channels - size) = *(const piece *)((const float *)columns + channels - size); \
        }                                                                                 \
        return;                                                                           \
    }
    PUT(LANES, vec) PUT(8, float8) PUT(4, float4) PUT(2, float2) PUT(1, float)
}

// Stores the sums of up to MOST_FINISHED pixels from `first` on, for up to a panel of channels.
// Each loop does one thing, because a branch within it would cost more than the arithmetic.
OUTLINE void finish_pixels(const Ending *e, const Column *sums, size_t first, int count, int channel,
                           int channels) {
    Column staged[MOST_FINISHED];
    Finish f[2];
    UNROLL for (int i = 0; i < 2; ++i)
        f[i] = finish_for_lanes(e->scales, 0, e->shifts, 0, e->slopes, e->slope, e->ceiling, channel + i * LANES);
#define EMIT(blob, blob_pitch, value)                                                     \
    {                                                                                     \
        const size_t pitch = e->blob_pitch;                                               \
        global float *to = e->blob + first * pitch + channel;                             \
        if (channels >= PANEL) {                                                          \
            for (size_t pixel = 0; pixel < count; ++pixel, to += pitch)                   \
                UNROLL for (int i = 0; i < 2; ++i) store(to + i * LANES, value);          \
        } else {                                                                          \
            for (size_t pixel = 0; pixel < count; ++pixel)                                \
                UNROLL for (int i = 0; i < 2; ++i) ((vec *)(staged + pixel))[i] = value;  \
            put_part(to, pitch, staged, count, channels);                                 \
        }                                                                                 \
    }
#define SUM ((const vec *)(sums + pixel))[i]
#define SCALED (SUM * f[i].SCALE + f[i].SHIFT)
#define TOTAL (SCALED + load(residual + pixel * residual_pitch + i * LANES))
    if (e->raw) {
        const vec bias[2] = {e->bias ? load(e->bias + channel) : (vec)0.0f,
                             e->bias ? load(e->bias + channel + LANES) : (vec)0.0f};
        EMIT(raw, raw_pitch, SUM + bias[i])
    }
    if (e->scaled) EMIT(scaled, scaled_pitch, SCALED)
    const size_t residual_pitch = e->residual_pitch;
    global const float *residual = e->residual + (e->residual ? first * residual_pitch + channel : 0);
    const int curve = e->curve;
    const vec floor = e->slope == 0 ? 0.0f : -INFINITY;
    const bool only_clamps = !e->slopes && (e->slope == 0 || e->slope == 1);
    if (curve != RECTIFIER) EMIT(y, pitch, activated(residual ? TOTAL : SCALED, f[i], curve))
    else if (only_clamps && residual) EMIT(y, pitch, vmin(vmax(TOTAL, floor), f[0].CEILING))
    else if (only_clamps) EMIT(y, pitch, vmin(vmax(SCALED, floor), f[0].CEILING))
    else if (residual) EMIT(y, pitch, rectified(TOTAL, f[i]))
    else EMIT(y, pitch, rectified(SCALED, f[i]))
}

// Asks for the lines that `finish_pixels` will use. They lie too far apart for the processor to guess.
INLINE void fetch_pixel(const Ending *e, size_t pixel, int channel) {
    channel += PANEL - 1;
    FETCH(e->y + pixel * e->pitch + channel);
    if (e->residual) FETCH(e->residual + pixel * e->residual_pitch + channel);
    if (e->scaled) FETCH(e->scaled + pixel * e->scaled_pitch + channel);
    if (e->raw) FETCH(e->raw + pixel * e->raw_pitch + channel);
}

// A work-item takes `pixels` pixels and `panels` panels of channels. As in ops/channels_last_cpu.py.
typedef struct {
    int pixels, panels, ranges;
} Portion;

typedef struct {
    int first, end, first_panel, end_panel;
} Job;

INLINE Job job_of(int item, Portion s, int pixels, int panels) {
    const int first = item / s.ranges * s.pixels, panel = item % s.ranges * s.panels;
    const Job job = {first, least(first + s.pixels, pixels), panel, least(panel + s.panels, panels)};
    return job;
}
