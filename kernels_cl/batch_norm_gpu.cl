// BatchNorm on a batch's own statistics, for images x channels x inner values.
//
// A work-group takes one of the `parts` of a channel. With one part, a launch does all the work.
// With more, a first launch leaves each part's two sums in `partial`, and a second combines those.
#include "epilogue.cl"
#include "group.cl"
#include "statistics.cl"

#define SIZES int images, int channels, int inner, int parts

// The group's number is worked out: llvmpipe loads from an address that it knows the whole group to
// share, even where a test for null forbids that.
#define FIND_PART                                                                             \
    local float shared[LARGEST_GROUP];                                                        \
    const int items = get_local_size(0), group = (int)get_global_id(0) / items;               \
    const int channel = group / parts, part = group % parts;                                  \
    const int count = images * inner, part_size = ceil_div(count, parts);                     \
    const int first = part * part_size + get_local_id(0);                                     \
    const int end = least((part + 1) * part_size, count);                                     \
    const int first_image = first / inner, step = items % inner;                              \
    const int leap = items / inner * channels * inner + step, carry = (channels - 1) * inner

// Visits the work-item's values without a division.
#define EACH_VALUE                                                                            \
    for (int i = first, place = first - first_image * inner,                                  \
             at = (first_image * channels + channel) * inner + place;                         \
         i < end; i += items, place += step, at += leap + (place >= inner ? carry : 0),       \
             place -= place >= inner ? inner : 0)

INLINE float group_total(local float *shared, float value) {
    combine_group(shared, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

// A part's sums are its mean, and the squares of the deviations from that. The normalised values
// are the epilogue's raw ones.
kernel void normalise(global float *y, global const float *x, global float *partial, int is_second,
                      SIZES, float epsilon, STATISTICS, EPILOGUE, SIDES) {
    FIND_PART;
    float mean = 0, squares = 0;
    if (!is_second) {
        const float guess = x[channel * inner];
        EACH_VALUE mean += x[at] - guess;
        barrier(CLK_GLOBAL_MEM_FENCE);  // y may be x
        mean = guess + group_total(shared, mean) / (end - part * part_size);
        EACH_VALUE squares += (x[at] - mean) * (x[at] - mean);
        squares = group_total(shared, squares);
    }
    if (!is_second && parts > 1) {
        if (get_local_id(0) == 0) vstore2((float2)(mean, squares), group, partial);
        return;
    }
    for (int i = 0, seen = 0; is_second && i < parts; ++i) {  // Chan's way of joining them
        const float2 sums = vload2(channel * parts + i, partial);
        const int size = least(part_size, count - seen);
        const float gap = sums.x - mean, weight = (float)size / (seen + size);
        mean += gap * weight;
        squares += sums.y + (seen ? gap * gap * weight * seen : 0.0f);
        seen += size;
    }
    if (first == 0) note_statistics(PASS_STATISTICS, channel, mean, squares / count);

    const float factor = 1 / sqrt(squares / count + epsilon);
    const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
    EACH_VALUE y[at] = concluded((x[at] - mean) * factor, finish, PASS_SIDES, channel, at, 1);
}

// Takes dy back through the epilogue, in place, and then through the normalisation into dx.
kernel void normalise_gradient(global float *dx, global float *dy, global float *scale_grads,
                               global float *shift_grads, global const float *normal,
                               global const float *variances, global float *partial, int is_second,
                               SIZES, float epsilon, EPILOGUE) {
    FIND_PART;
    const Finish finish = finish_for_channel(PASS_EPILOGUE, channel);
    float2 sums = 0;  // of the gradients, and of their products with the normalised values
    if (!is_second) {
        EACH_VALUE {
            const bool passes = normal[at] * finish.SCALE + finish.SHIFT > 0.0f;
            const float gradient = passes ? dy[at] : dy[at] * finish.SLOPE;
            sums += (float2)(gradient, gradient * normal[at]);
            dy[at] = gradient * finish.SCALE;
        }
        sums.x = group_total(shared, sums.x);
        sums.y = group_total(shared, sums.y);
    }
    if (!is_second && parts > 1) {
        if (get_local_id(0) == 0) vstore2(sums, group, partial);
        return;
    }
    for (int i = 0; is_second && i < parts; ++i) sums += vload2(channel * parts + i, partial);
    if (first == 0 && shift_grads) shift_grads[channel] += sums.x;
    if (first == 0 && scale_grads) scale_grads[channel] += sums.y;

    const float factor = 1 / sqrt(variances[channel] + epsilon), each = finish.SCALE / count;
    EACH_VALUE dx[at] = (dy[at] - each * (sums.x + sums.y * normal[at])) * factor;
}
