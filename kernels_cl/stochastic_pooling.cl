// Draws one value from each window, with a chance in proportion to its size. LANES is 1 here.
#include "geometry.cl"
#include "random.cl"

// One work-item per output. `winners` is as in pooling.cl, whose gradient serves here too.
kernel void draw_from_windows(Geometry g, global float *y, global float *winners,
                              global const float *x, int count, int seed, int pass) {
    const int out = get_global_id(0);
    if (out >= count) return;
    const int row = out / g.out_width;
    const int top = row % g.out_height * g.stride_h - g.pad_h;
    const int left = out % g.out_width * g.stride_w - g.pad_w;
    const int bottom = least(top + g.kernel_h, g.height), right = least(left + g.kernel_w, g.width);
    x += row / g.out_height * g.height * g.width;

    float sum = 0.0f;
    for (int i = most(top, 0); i < bottom; ++i)
        for (int j = most(left, 0); j < right; ++j) sum += fmax(x[i * g.width + j], 0.0f);

    // The last positive value that starts below the mark, or the first if none is positive.
    const float mark = uniform(out, seed, pass) * sum;
    int winner = -1;
    sum = 0.0f;
    for (int i = most(top, 0); i < bottom; ++i) {
        for (int j = most(left, 0); j < right; ++j) {
            const float value = x[i * g.width + j];
            if (winner < 0 || (value > 0.0f && sum <= mark)) winner = i * g.width + j;
            sum += fmax(value, 0.0f);
        }
    }
    y[out] = winner < 0 ? 0.0f : x[winner];
    winners[out] = as_float(winner);
}
