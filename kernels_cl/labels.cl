// What losses do with class labels. Scores are outer x classes x inner; labels are outer x inner.
#include "fault.cl"
#include "vector.cl"

// Writes each label as a class number, or as -1 if it is the one to ignore.
kernel void check_labels(global float *checked, global const float *labels, int count, int classes,
                         int ignores, float ignored, FAULT) {
    const int at = get_global_id(0);
    if (at >= count) return;
    const float label = labels[at];
    checked[at] = ignores && label == ignored ? -1 : checked_index(PASS_FAULT, label, classes);
}

// Picks each position's score for its own class, or `otherwise` where it is ignored.
kernel void pick_scores(global float *picked, global const float *scores,
                        global const float *checked, int count, int classes, int inner,
                        float otherwise) {
    const int at = get_global_id(0);
    if (at >= count) return;
    const int label = checked[at];
    picked[at] = label < 0 ? otherwise : scores[(at / inner * classes + label) * inner + at % inner];
}

// Gives each position the weight of its class, or 0 where it is ignored.
kernel void weigh_labels(global float *weights, global const float *by_class,
                         global const float *checked, int count) {
    const int at = get_global_id(0);
    if (at >= count) return;
    const int label = checked[at];
    weights[at] = label < 0 ? 0 : by_class[label];
}

// Lays row `label` of a matrix along each position's classes, or zeros where it is ignored.
// A work-item fills `span` consecutive values.
kernel void rows_for_labels(global float *rows, global const float *matrix,
                            global const float *checked, int count, int span, int classes, int inner) {
    int at = get_global_id(0) * span;
    const int end = at + least(span, count - at);
    while (at < end) {
        if (inner == 1) {
            const int label = checked[at / classes], first = at / classes * classes;
            const int stop = least(end, first + classes);
            for (; at < stop; ++at) rows[at] = label < 0 ? 0 : matrix[label * classes + at - first];
        } else {
            const int plane = at / inner, stop = least(end, (plane + 1) * inner);
            global const float *column = matrix + plane % classes;
            const int to_label = (plane / classes - plane) * inner;
            for (; at < stop; ++at) {
                const int label = checked[at + to_label];
                rows[at] = label < 0 ? 0 : column[label * classes];
            }
        }
    }
}
