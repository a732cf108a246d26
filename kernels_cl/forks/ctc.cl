// The CTC loss, in logarithms.
//
// A target of L labels has 2 L + 1 *states*: a blank before, between and after them. At each step a
// path stays in its state, takes the next, or skips a blank between two labels that differ. It
// starts in one of the first two and ends in one of the last two, so it reads the same backwards.
#include "fault.cl"
#include "vector.cl"
#define COMBINE vmax
#include "group.cl"

#define NEVER -1e30f  // the logarithm of 0. Infinities would meet, and make NaN.

typedef struct {
    int steps, sequences, classes, longest, states, blank;
} CtcSizes;

enum { PADDED = 2, MARKED, COUNTED };  // the forms of ops/forks/ctc.py
enum { LABEL, STEPS, LENGTH, BLANK, KINDS };  // of faults

// Like `checked_index`, for a fault that has several kinds.
INLINE int checked(FAULT, int kind, float value, int limit) {
    if (value >= 0 && value < limit && value == (int)value) return (int)value;
    report_fault(PASS_FAULT, value, (uint)limit * KINDS + kind);
    return 0;
}

// Writes each sequence's labels, their number, and its steps: none, if the labels cannot fit.
kernel void read_targets(global float *targets, global float *lengths, global float *steps,
                         global const float *of_steps, global const float *of_lengths,
                         global const float *labels, int form, CtcSizes z, FAULT) {
    const int n = get_global_id(0);
    if (n >= z.sequences) return;
    int own_steps = z.steps, given = z.longest;
    if (form == COUNTED) {
        own_steps = checked(PASS_FAULT, STEPS, of_steps[n], z.steps + 1);
        given = checked(PASS_FAULT, LENGTH, of_lengths[n], z.longest + 1);
    }
    for (int t = 1; form == MARKED && t < own_steps; ++t)
        if (of_steps[t * z.sequences + n] == 0) own_steps = t;

    const int shift = form == MARKED && z.blank == 0;
    int length = 0, repeats = 0, previous = -1;
    for (int i = 0; i < given; ++i) {
        const float value = labels[form == PADDED ? n * z.longest + i : i * z.sequences + n];
        if (form == PADDED && value == z.blank) continue;
        if (form == MARKED && value < 0) break;
        const int label = checked(PASS_FAULT, LABEL, value, z.classes - shift) + shift;
        if (label == z.blank) report_fault(PASS_FAULT, value, BLANK);
        repeats += label == previous;
        previous = label;
        targets[n * z.longest + length++] = least(label, z.classes - 1);
    }
    lengths[n] = length;
    steps[n] = length + repeats <= own_steps ? own_steps : 0;
}

// Softmax gives exp(score - peak) / sum.
#define BATCH                                                                          \
    global const float *scores, global const float *peaks, global const float *sums,   \
        global const float *targets, global const float *lengths,                      \
        global const float *steps, CtcSizes z

INLINE int class_of(global const float *targets, CtcSizes z, int n, int state) {
    return state % 2 ? (int)targets[n * z.longest + state / 2] : z.blank;
}

INLINE float log_chance(float score, float peak, float log_sum) {
    return vmax(score - peak - log_sum, NEVER);
}

INLINE float log_add(float a, float b, float c) {
    const float high = vmax(vmax(a, b), c);
    return high + log(exp(a - high) + exp(b - high) + exp(c - high));
}

// A work-group takes one sequence. It fills table[n][i][j] with the chance of the paths that are in
// state j at step i, both counted from the end if `backwards`. Each row is divided by the largest
// value of the row before: the logarithms of a long sequence would grow, and lose their digits.
kernel void walk(global float *table, global float *costs, int backwards, BATCH) {
    local float shared[LARGEST_GROUP];
    const int n = get_group_id(0), count = steps[n], last = 2 * (int)lengths[n];
    const int first = n * z.steps * z.states;
    float divisor = 0, all_divisors = 0;
    for (int i = 0; i < count; ++i) {
        const int row = (backwards ? count - 1 - i : i) * z.sequences + n;
        const float peak = peaks[row], log_sum = log(sums[row]);
        float high = NEVER;
        for (int j = get_local_id(0); j <= last; j += get_local_size(0)) {
            const int state = backwards ? last - j : j, at = first + i * z.states + j;
            const int k = class_of(targets, z, n, state);
            float arriving = j < 2 ? 0 : NEVER;
            if (i) {
                const int far_state = backwards ? state + 2 : state - 2;
                const bool skips = j > 1 && k != class_of(targets, z, n, far_state);
                global const float *before = table + at - z.states;
                arriving = log_add(before[0], j ? before[-1] : NEVER, skips ? before[-2] : NEVER);
            }
            const float chance = log_chance(scores[row * z.classes + k], peak, log_sum);
            const float value = arriving - divisor + chance;
            table[at] = value;
            high = vmax(high, value);
        }
        all_divisors += divisor;
        combine_group(shared, high);
        barrier(CLK_LOCAL_MEM_FENCE);
        divisor = shared[0];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    if (backwards || get_local_id(0)) return;
    float cost = 0;
    if (count) {
        global const float *end = table + first + (count - 1) * z.states + last;
        cost = -all_divisors - log_add(end[0], last ? end[-1] : NEVER, NEVER);
    }
    costs[n] = cost;
}

// A work-item takes one step of one sequence. From each class's gradient it subtracts that class's
// share of the paths that spell the target.
kernel void subtract_shares(global float *dx, global const float *weight,
                            global const float *prefixes, global const float *suffixes, BATCH) {
    const int row = get_global_id(0), t = row / z.sequences, n = row % z.sequences;
    const int count = steps[n], last = 2 * (int)lengths[n];
    if (t >= count) return;
    prefixes += (n * z.steps + t) * z.states;
    suffixes += (n * z.steps + count - 1 - t) * z.states;
    scores += row * z.classes;
    const float peak = peaks[row], log_sum = log(sums[row]);
    // Both tables have counted this step's chance.
#define THROUGH(state)                                                                       \
    (prefixes[state] - log_chance(scores[class_of(targets, z, n, state)], peak, log_sum) +   \
     suffixes[last - state])
    float high = -INFINITY, sum = 0;
    for (int state = 0; state <= last; ++state) high = vmax(high, THROUGH(state));
    for (int state = 0; state <= last; ++state) sum += exp(THROUGH(state) - high);
    dx += row * z.classes;
    for (int state = 0; state <= last; ++state)
        dx[class_of(targets, z, n, state)] -= *weight / sum * exp(THROUGH(state) - high);
}
