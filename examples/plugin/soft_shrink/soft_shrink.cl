// A work-item takes one value. minicaffe rounds their number up, so each checks that it has one.

kernel void shrink(global float *y, global const float *x, int count, float threshold) {
    const int i = get_global_id(0);
    if (i < count) y[i] = x[i] - clamp(x[i], -threshold, threshold);
}

kernel void shrink_gradient(global float *dx, global const float *dy, global const float *x,
                            int count, float threshold) {
    const int i = get_global_id(0);
    if (i < count) dx[i] = fabs(x[i]) > threshold ? dy[i] : 0.0f;
}
