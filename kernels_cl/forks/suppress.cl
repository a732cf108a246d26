// Greedy suppression of overlapping boxes, in one work-group: a single work-item on a CPU.
//
// The table has a row of `pitch` floats for each of the names below, and a column for each box.
// Each box that is taken notes its overlap with all later ones, so a box's fate is known in its turn.
#include "vector.cl"

enum { X1, Y1, X2, Y2, LABEL, THRESHOLD, WORST, TAKEN };  // as in ops/forks/suppress.py

#define OWN(row) ((vec)table[row * pitch + box])
#define OTHERS(row) load(table + row * pitch + other)

kernel void suppress(global float *table, int pitch, int count, int limit, float eta, int by_label) {
    for (int box = 0, taken = 0; box < count && taken < limit; ++box) {
        const float threshold = table[THRESHOLD * pitch + box], label = table[LABEL * pitch + box];
        if (!(table[WORST * pitch + box] <= threshold)) continue;
        ++taken;
        if (get_local_id(0) == 0) table[TAKEN * pitch + box] = 1;
        const vec x1 = OWN(X1), y1 = OWN(Y1), x2 = OWN(X2), y2 = OWN(Y2);
        const vec next_threshold = threshold > 0.5f ? threshold * eta : threshold;
        for (int other = box + 1 + get_local_id(0) * LANES; other < count; other += get_local_size(0) * LANES) {
            if (by_label && table[LABEL * pitch + other] != label) break;
            const vec width = vmin(x2, OTHERS(X2)) - vmax(x1, OTHERS(X1));
            const vec height = vmin(y2, OTHERS(Y2)) - vmax(y1, OTHERS(Y1));
            const vec shared = width > 0.0f && height > 0.0f ? width * height : 0.0f;
            const vec areas = (x2 - x1) * (y2 - y1) + (OTHERS(X2) - OTHERS(X1)) * (OTHERS(Y2) - OTHERS(Y1));
            const vec overlap = shared / vmax(areas - shared, FLT_MIN);  // NaN counts as none
            const ivec is_rival = OTHERS(LABEL) == label;
            store(table + WORST * pitch + other, is_rival && overlap > OTHERS(WORST) ? overlap : OTHERS(WORST));
            if (eta < 1) store(table + THRESHOLD * pitch + other, is_rival ? next_threshold : OTHERS(THRESHOLD));
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
