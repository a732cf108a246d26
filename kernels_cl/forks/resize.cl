// Bilinear resizing with aligned corners, and the undoing of max pooling.
#include "fault.cl"

typedef struct {
    int planes, plane_step, row_step;  // the input may be a crop, whose rows lie further apart
    int height, width, out_height, out_width;
} ResizeSizes;

// Where output `index` reads, on an axis of `size` inputs that it crosses at `rate`.
static inline float position(int index, float rate, int size) {
    return rate * index < size - 1 ? rate * index : size - 1;
}

// A work-item makes `span` consecutive outputs, a row at a time.
kernel void interpolate(int span, ResizeSizes s, float rate_y, float rate_x, global float *y,
                        global const float *x, int x_offset) {
    const int first = get_global_id(0) * span, count = s.planes * s.out_height * s.out_width;
    for (int out = first; out < first + span && out < count;) {
        const int row = out / s.out_width;
        const float v = position(row % s.out_height, rate_y, s.height), down = v - (int)v;
        global const float *above =
            x + x_offset + row / s.out_height * s.plane_step + (int)v * s.row_step;
        global const float *below = above + (down > 0 ? s.row_step : 0);
        for (int column = out % s.out_width; column < s.out_width && out < first + span; ++column) {
            const float u = position(column, rate_x, s.width), along = u - (int)u;
            const int left = u, right = left + (along > 0);
            y[out++] = (1 - down) * ((1 - along) * above[left] + along * above[right]) +
                       down * ((1 - along) * below[left] + along * below[right]);
        }
    }
}

// The outputs that may read input `index`, as a start and a stop with a little to spare.
static inline int2 readers(int index, float rate, int out_size) {
    if (rate == 0) return (int2)(0, out_size);
    const float start = (index - 1) / rate - 1, stop = (index + 1) / rate + 2;
    return (int2)(start > 0 ? (int)start : 0, stop < out_size ? (int)stop : out_size);
}

static inline float weight_of(int output, int input, float rate, int size) {
    const float gap = position(output, rate, size) - input;
    return gap <= -1 || gap >= 1 ? 0 : gap < 0 ? 1 + gap : 1 - gap;
}

kernel void interpolate_gradient(int span, ResizeSizes s, float rate_y, float rate_x, global float *dx,
                                 int dx_offset, global const float *dy) {
    const int first = get_global_id(0) * span, count = s.planes * s.height * s.width;
    for (int in = first; in < first + span && in < count; ++in) {
        const int plane = in / (s.height * s.width), v = in / s.width % s.height, u = in % s.width;
        const int2 rows = readers(v, rate_y, s.out_height), columns = readers(u, rate_x, s.out_width);
        float sum = 0;
        for (int row = rows.x; row < rows.y; ++row) {
            const float weight = weight_of(row, v, rate_y, s.height);
            if (weight == 0) continue;
            global const float *from = dy + (plane * s.out_height + row) * s.out_width;
            for (int column = columns.x; column < columns.y; ++column)
                sum += weight * weight_of(column, u, rate_x, s.width) * from[column];
        }
        dx[dx_offset + plane * s.plane_step + v * s.row_step + u] = sum;
    }
}

#if LANES > 1
// A work-item takes a whole plane, so that of two values for one place the later wins.
kernel void scatter(int planes, int pixels, int out_pixels, global float *y, global const float *x,
                    global const float *places, FAULT) {
    const int plane = get_global_id(0);
    if (plane >= planes) return;
    for (int in = plane * pixels; in < (plane + 1) * pixels; ++in)
        y[plane * out_pixels + checked_index(PASS_FAULT, places[in], out_pixels)] = x[in];
}

#else
// Of two values for one place the later wins. So y, which is zero, first gets each winner's number.
kernel void claim_places(int planes, int pixels, int out_pixels, global int *y,
                         global const float *places, FAULT) {
    const int in = get_global_id(0);
    if (in >= planes * pixels) return;
    atomic_max(y + in / pixels * out_pixels + checked_index(PASS_FAULT, places[in], out_pixels), in + 1);
}

kernel void fill_places(int count, global int *y, global const int *x) {
    const int out = get_global_id(0);
    if (out < count && y[out]) y[out] = x[y[out] - 1];
}
#endif

kernel void gather(int planes, int pixels, int out_pixels, global float *dx, global const float *dy,
                   global const float *places, FAULT) {
    const int in = get_global_id(0);
    if (in >= planes * pixels) return;
    dx[in] = dy[in / pixels * out_pixels + checked_index(PASS_FAULT, places[in], out_pixels)];
}
