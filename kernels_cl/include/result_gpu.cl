// How the GPU's products store a sum.
#include "epilogue.cl"

// Sets c[at] to the epilogue of `sum`, or adds that to it. The sides lie as c does.
INLINE void store_result(global float *c, int at, int channel, float sum, int accumulate, EPILOGUE, SIDES) {
    sum = concluded(sum, finish_for_channel(PASS_EPILOGUE, channel), PASS_SIDES, channel, at, 1);
    c[at] = accumulate ? c[at] + sum : sum;
}
