// The multiplied angle of SphereFace and L-Softmax, between each sample x and its class's row v.

// Replaces each row's labelled score, x.v, by x.v + blend (|x| |v| psi - x.v), where
// psi = (-1)^k cos(m theta) - 2k falls all the way from theta = 0 to pi.
//
// `squared` holds |x|^2 for all rows, and then |v|^2. `slopes` gets three runs of `rows` values,
// which say what the margin adds to the plain product's gradients: d/dx gains cross v + of_x x, and
// d/dv gains cross x + of_v v. With `unit_slopes`, A and B are scaled as SphereFace scales them.
kernel void angular_margin(global float *scores, global float *slopes, global const float *squared,
                           global const float *checked, int rows, int classes, int m, float blend,
                           float epsilon, int unit_slopes) {
    const int row = get_global_id(0);
    if (row >= rows) return;
    global float *score = scores + row * classes + (int)checked[row];
    const float x = sqrt(squared[row]), v = sqrt(squared[rows + row]), product = *score;
    const bool has_angle = x * v > 0;
    const float c = has_angle ? clamp(product / (x * v + epsilon), -1.0f, 1.0f) : 0.0f;

    // Chebyshev's recurrence gives cos(n theta), and its derivative by c, for n up to m.
    float before = 1, cosine = c, slope_before = 0, slope = 1;
    float sign = 1, drop = 0;
    for (int n = 1; n < m; ++n) {
        const float next = 2 * c * cosine - before;
        const float next_slope = 2 * (cosine + c * slope) - slope_before;
        before = cosine, cosine = next;
        slope_before = slope, slope = next_slope;
        if (c < cos(n * M_PI_F / m)) sign = -sign, drop += 2;
    }
    const float psi = sign * cosine - drop;
    *score = product + blend * (x * v * psi - product);

    float a = sign * slope;
    const float rest = psi - c * a;
    float b = has_angle ? rest * v / x : 0.0f;
    const float length = hypot(a, b);
    if (unit_slopes && length > 0) a /= length, b /= length;
    slopes[row] = blend * (a - 1);
    slopes[rows + row] = blend * b;
    slopes[2 * rows + row] = has_angle ? blend * rest * x / v : 0.0f;
}
