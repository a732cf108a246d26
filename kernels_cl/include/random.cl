// Random numbers from a counter: the same seed, pass and position give the same number on every
// device, so a mask needs no memory and a resumed run needs only the count of its passes.
#include "vector.cl"

#if LANES == 1
typedef uint uvec;
#define as_uvec as_uint
#else
typedef PASTE(uint, LANES) uvec;
#define as_uvec(v) __builtin_astype((v), uvec)
#endif

// MurmurHash3's finishing steps: each bit of the input reaches each bit of the output.
INLINE uvec scramble(uvec x) {
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}

// Numbers in [0, 1) for the LANES positions from `position` on.
INLINE vec uniform(int position, int seed, int pass) {
    const uvec key = scramble(scramble((uvec)(uint)seed) + (uint)pass);
    const uvec bits = scramble(scramble(as_uvec(position + LANE_NUMBERS) + key) ^ (uint)seed);
    return to_vec(as_ivec(bits >> 8)) * 0x1p-24f;
}
