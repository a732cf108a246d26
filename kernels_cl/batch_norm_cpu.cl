// BatchNorm on a batch's own statistics, for images x channels x inner values.
//
// A work-item takes one channel through all the passes, so only the first reads main memory.
#include "epilogue.cl"
#include "statistics.cl"

// Visits the work-item's channel a vector at a time. `left` counts the values left in the plane.
// Each BLOCK of them is summed apart, to limit rounding.
#define EACH_VECTOR_THEN(after_block)                                                            \
    for (int image = 0; image < images; ++image)                                                 \
        for (int at = (image * channels + channel) * inner, left = inner; left > 0; after_block) \
            for (const int rest = most(left - BLOCK, 0); left > rest; at += LANES, left -= LANES)
#define EACH_VECTOR EACH_VECTOR_THEN((void)0)
#define JOIN(total, block) (total += block, block = 0)

// Loads from main memory. What comes next lies further on in a large plane, else in the next image.
#define AHEAD (left > 1024 ? 1024 : channels * inner - inner + least(inner, 1024))
#define load_plane(p) (FETCH(p + at + AHEAD), load(p + at))

// The normalised values are the epilogue's raw ones.
kernel void normalise(global float *y, global const float *x, int images, int channels, int inner,
                      float epsilon, STATISTICS, EPILOGUE, SIDES) {
    const int channel = get_global_id(0);
    const float per_value = 1.0f / ((float)images * inner), guess = x[channel * inner];
    vec sums = 0, squares = 0, block = 0;
    EACH_VECTOR_THEN(JOIN(sums, block)) block += first_lanes(load_plane(x) - guess, left, 0);
    const float mean = guess + lane_sum(sums) * per_value;
    EACH_VECTOR_THEN(JOIN(squares, block)) {
        const vec deviation = first_lanes(load(x + at) - mean, left, 0);
        block += deviation * deviation;
    }
    const float variance = lane_sum(squares) * per_value, factor = 1 / sqrt(variance + epsilon);
    note_statistics(PASS_STATISTICS, channel, mean, variance);

    const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
    EACH_VECTOR {
        const vec normal = (load(x + at) - mean) * factor;
        FETCH(y + at + AHEAD);
        if (raw) FETCH(raw + at + AHEAD);
        if (scaled) FETCH(scaled + at + AHEAD);
        store_first(y + at, concluded(normal, finish, PASS_SIDES, channel, at, left), left);
    }
}

// Takes dy back through the epilogue, in place, and then through the normalisation into dx.
kernel void normalise_gradient(global float *dx, global float *dy, global float *scale_grads,
                               global float *shift_grads, global const float *normals,
                               global const float *variances, int images, int channels, int inner,
                               float epsilon, EPILOGUE) {
    const int channel = get_global_id(0);
    const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
    vec sums = 0, products = 0, block_sums = 0, block_products = 0;
    EACH_VECTOR_THEN((JOIN(sums, block_sums), JOIN(products, block_products))) {
        const vec normal = first_lanes(load_plane(normals), left, 0);
        vec gradient = first_lanes(load_plane(dy), left, 0);
        gradient = normal * finish.SCALE + finish.SHIFT > 0.0f ? gradient : gradient * finish.SLOPE;
        block_sums += gradient;
        block_products += gradient * normal;
        store_first(dy + at, gradient * finish.SCALE, left);
    }
    const float sum = lane_sum(sums), product = lane_sum(products);
    if (scale_grads) scale_grads[channel] += product;
    if (shift_grads) shift_grads[channel] += sum;

    const vec per_value = finish.SCALE / ((float)images * inner);
    const float factor = 1 / sqrt(variances[channel] + epsilon);
    EACH_VECTOR {
        const vec centred = load(dy + at) - per_value * (sum + product * load(normals + at));
        FETCH(dx + at + AHEAD);
        store_first(dx + at, centred * factor, left);
    }
}
