// A solver's whole update of some parameters: clipping, averaging, weight decay and the rule.
//
// The host defines RULE as one of the functions below. Each takes the gradient and its running
// values, `first` and `second`, and returns what to subtract from the weights.
#include "slots.cl"
#include "fault.cl"

#define RULE_PARAMETERS \
    vec gradient, vec *first, vec *second, float rate, float beta1, float beta2, float delta

INLINE vec moving_average(vec average, vec latest, float beta) {
    return beta * average + (1.0f - beta) * latest;
}

INLINE vec sgd(RULE_PARAMETERS) { return *first = beta1 * *first + rate * gradient; }

INLINE vec nesterov(RULE_PARAMETERS) {
    const vec before = *first;
    *first = beta1 * before + rate * gradient;
    return (1.0f + beta1) * *first - beta1 * before;
}

INLINE vec adagrad(RULE_PARAMETERS) {
    *first += gradient * gradient;
    return rate * gradient / (vsqrt(*first) + delta);
}

INLINE vec rmsprop(RULE_PARAMETERS) {
    *first = moving_average(*first, gradient * gradient, beta1);
    return rate * gradient / (vsqrt(*first) + delta);
}

INLINE vec adadelta(RULE_PARAMETERS) {
    *first = moving_average(*first, gradient * gradient, beta1);
    const vec move = gradient * vsqrt((*second + delta) / (*first + delta));
    *second = moving_average(*second, move * move, beta1);
    return rate * move;
}

// The host has folded the bias correction into `rate`.
INLINE vec adam(RULE_PARAMETERS) {
    *first = moving_average(*first, gradient, beta1);
    *second = moving_average(*second, gradient * gradient, beta2);
    return rate * *first / (vsqrt(*second) + delta);
}

// `seconds` is null for a rule that needs none, and `squared_norm`, the sum of all squared
// gradients, is null without clipping. The gradients are left holding the update if `keep` is set,
// and else zero, ready for the next backward pass.
kernel void update(global const SlotRow *slots, global float *firsts, global float *seconds,
                   global const float *squared_norm, global const float *base_rate, float largest_norm,
                   float scale, float l1, float l2, float beta1, float beta2, float delta, int keep,
                   global const int *fault_record EACH_SLOT(WEIGHTS_PARAMETER)
                       EACH_SLOT(GRADIENTS_PARAMETER)) {
    if (*fault_record) return;  // the gradients came from bad data
    FIND_SLOT;
    global float *weights = EACH_SLOT(PICK_WEIGHTS) 0, *gradients = EACH_SLOT(PICK_GRADIENTS) 0;
    firsts += slot.history;
    if (seconds) seconds += slot.history;
    if (squared_norm && sqrt(*squared_norm) > largest_norm) scale *= largest_norm / sqrt(*squared_norm);
    const float rate = *base_rate * slot.rate_mult;
    l1 *= slot.decay_mult, l2 *= slot.decay_mult;
    EACH_VECTOR(i) {
        const vec weight = stream_in(weights + i);
        const vec lasso = weight > 0.0f ? (vec)l1 : weight < 0.0f ? (vec)-l1 : (vec)0.0f;
        const vec gradient = scale * stream_in(gradients + i) + l2 * weight + lasso;
        vec first = stream_in(firsts + i), second = seconds ? stream_in(seconds + i) : (vec)0.0f;
        const vec change = RULE(gradient, &first, &second, rate, beta1, beta2, delta);
        store_first(weights + i, weight - change, end - i);
        store_first(gradients + i, keep ? change : (vec)0.0f, end - i);
        store_first(firsts + i, first, end - i);
        if (seconds) store_first(seconds + i, second, end - i);
    }
}

kernel void clear_gradients(global const SlotRow *slots EACH_SLOT(GRADIENTS_PARAMETER)) {
    FIND_SLOT;
    global float *gradients = EACH_SLOT(PICK_GRADIENTS) 0;
    EACH_VECTOR(i) store_first(gradients + i, (vec)0.0f, end - i);
}

kernel void require_finite(global const float *value, int value_offset, int detail, FAULT) {
    if (get_global_id(0) == 0 && !isfinite(value[value_offset]))
        report_fault(PASS_FAULT, value[value_offset], detail);
}
