// Multiply-adds on registers alone: the most arithmetic that a kernel can get from the device.
#include "vector.cl"

// Each work-item takes CHAINS sums, independent so that none waits, through `rounds` times STEPS
// multiply-adds. The factor and the term are arguments so that no compiler can work the sums out.
kernel void multiply_adds(global float *totals, float factor, float term, int rounds) {
    vec sums[CHAINS];
    UNROLL for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = to_vec(LANE_NUMBERS + chain + (int)(get_global_id(0) & 1));
    for (int done = 0; done < rounds; done++)
        UNROLL for (int step = 0; step < STEPS; step++)
            UNROLL for (int chain = 0; chain < CHAINS; chain++)
                sums[chain] = sums[chain] * factor + term;
    vec total = 0.0f;
    UNROLL for (int chain = 0; chain < CHAINS; chain++) total += sums[chain];
    totals[get_global_id(0)] = lane_sum(total);
}
