// `vec` holds LANES floats: one register's worth on a CPU, a single float on a GPU.
//
// The CPU forms use plain operators only. PoCL calls its built-in functions where it could inline
// them, its `log` and `pow` are slow, and its 16-wide ones hang on processors that it misnames.

#ifdef AVX512  // from device/kernel_bodies.py
#define INLINE static inline __attribute__((always_inline, AVX512))
#define OUTLINE static __attribute__((noinline, AVX512))
#else
#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))  // for long code with several callers
#endif
#define UNROLL _Pragma("unroll")
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

INLINE int least(int a, int b) { return a < b ? a : b; }
INLINE int most(int a, int b) { return a > b ? a : b; }
INLINE int ceil_div(int a, int b) { return (a + b - 1) / b; }

#if LANES == 1

typedef float vec;
typedef int ivec;
#define as_vec as_float
#define as_ivec as_int
#define to_vec convert_float
#define LANE_NUMBERS 0
#define load(p) (*(p))
#define store(p, v) (*(p) = (v))
#define store_first(p, v, count) store(p, v)
#define lane_sum(v) (v)
#define lane_max(v) (v)
#define vexp exp
#define vlog log
#define vsqrt sqrt
#define vpow pow

#else

typedef PASTE(float, LANES) vec;
typedef PASTE(int, LANES) ivec;
typedef vec __attribute__((aligned(4))) loose_vec;  // may start at any float
#define as_vec(v) __builtin_astype((v), vec)
#define as_ivec(v) __builtin_astype((v), ivec)
#define to_vec(v) __builtin_convertvector((v), vec)

// Global memory has slack after its end, so a load may reach past the last value. A store may not.
#define load(p) (*(global const loose_vec *)(p))
#define store(p, v) (*(global loose_vec *)(p) = (v))

INLINE float sum8(float8 v) {
    const float4 four = v.lo + v.hi;
    return (four.x + four.z) + (four.y + four.w);
}

INLINE float max8(float8 v) {
    const float4 four = v.lo > v.hi ? v.lo : v.hi;
    const float2 two = four.lo > four.hi ? four.lo : four.hi;
    return two.x > two.y ? two.x : two.y;
}

#if LANES == 8
#define LANE_NUMBERS ((ivec)(0, 1, 2, 3, 4, 5, 6, 7))
#define lane_sum sum8
#define lane_max max8
#define vsqrt sqrt
#else
#define LANE_NUMBERS ((ivec)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
INLINE float lane_sum(vec v) { return sum8(v.lo + v.hi); }
INLINE float lane_max(vec v) { return max8(v.lo > v.hi ? v.lo : v.hi); }
#ifdef AVX512
#define vsqrt(v) __builtin_ia32_sqrtps512((v), 4)  // 4 asks for the usual rounding
#else
INLINE vec vsqrt(vec v) { return (vec)(sqrt(v.lo), sqrt(v.hi)); }
#endif
#endif

// Stores the first `count` lanes, or all if there are no more than that.
INLINE void store_first(global float *p, vec v, int count) {
#ifdef AVX512
    __builtin_ia32_storeups512_mask((float *)(size_t)p, v, (1u << least(count, LANES)) - 1);
#else
    typedef float8 __attribute__((aligned(4))) loose8;
    typedef float4 __attribute__((aligned(4))) loose4;
    if (count >= LANES) {
        store(p, v);
        return;
    }
#if LANES == 16
    if (count & 8) *(global loose8 *)p = v.lo, v.lo = v.hi, p += 8;
#endif
    float4 rest = v.s0123;
    if (count & 4) *(global loose4 *)p = rest, rest = v.s4567, p += 4;
    if (count & 2) p[0] = rest.x, p[1] = rest.y, rest.lo = rest.hi, p += 2;
    if (count & 1) *p = rest.x;
#endif
}

#define LN2_HIGH 0.693359375f  // ln 2 in two parts, the first exact in few bits
#define LN2_LOW -2.12194440e-4f

// e^x = 2^n e^r with |r| <= ln(2) / 2, and the polynomial that is nearest e^r there (minimax).
INLINE vec vexp(vec x) {
    x = x > 89.0f ? 89.0f : x < -104.0f ? -104.0f : x;
    const float rounder = 12582912.0f;  // adding 1.5 * 2^23 leaves the nearest integer in low bits
    const vec shifted = x * M_LOG2E_F + rounder;
    const vec n = shifted - rounder;
    const vec r = (x - n * LN2_HIGH) - n * LN2_LOW;
    vec sum = r * 1.38146104e-3f + 8.36871751e-3f;
    sum = sum * r + 4.1668389e-2f;
    sum = sum * r + 0.166665211f;
    sum = sum * r + 0.49999994f;
    sum = (sum * r + 1.0f) * r + 1.0f;
    // Two factors, so that overflow gives infinity and underflow gives zero.
    const ivec power = as_ivec(shifted) - 0x4b400000, part = power >> 1;
    return sum * as_vec((part + 127) << 23) * as_vec((power - part + 127) << 23);
}

// ln x = n ln 2 + 2 atanh((m - 1) / (m + 1)) with x = 2^n m and m between 0.707 and 1.414.
INLINE vec vlog(vec x) {
    const ivec power = (as_ivec(x) - 0x3f3504f3) >> 23;
    const vec m = as_vec(as_ivec(x) - (power << 23)), n = to_vec(power);
    const vec s = (m - 1.0f) / (m + 1.0f), z = s * s;
    const vec series = (((z * (2.0f / 9) + 2.0f / 7) * z + 2.0f / 5) * z + 2.0f / 3) * z + 2.0f;
    const vec result = n * LN2_HIGH + (s * series + n * LN2_LOW);
    const vec special = x < 0.0f ? NAN : x < FLT_MIN ? -INFINITY : x;
    return x >= FLT_MIN && x < INFINITY ? result : special;
}

// A negative base has a value only for a whole power, as in C.
INLINE vec vpow(vec x, vec power) {
    const ivec whole = __builtin_convertvector(power, ivec);
    const vec size = vexp(power * vlog(x < 0.0f ? -x : x));
    const vec of_negative = to_vec(whole) != power ? NAN : (whole & 1) != 0 ? -size : size;
    const vec general = x < 0.0f ? of_negative : size;
    return power == 2.0f ? x * x : power == 1.0f ? x : power == 0.0f ? 1.0f : general;
}

#endif

// A driver's `tanh` may stop short of 1, and a saturated unit would then leak a gradient.
// The quotient keeps its digits only if it is small, so it is taken of |x|, and near zero a minimax
// polynomial takes over.
INLINE vec vtanh(vec x) {
    const vec z = x * x;
    const vec bend = ((z * 1.72413643e-2f - 5.30454405e-2f) * z + 0.13325879f) * z - 0.333331436f;
    const vec size = 1.0f - 2.0f / (vexp(2.0f * (x < 0.0f ? -x : x)) + 1.0f);
    return z < 0.25f ? x + x * z * bend : x < 0.0f ? -size : size;
}

// FETCH asks for a cache line early; OpenCL's own `prefetch` does nothing on PoCL. `stream_out`
// stores a whole, aligned vector without first reading its line.
#if ON_CPU && LANES > 1
#define FETCH(p) __builtin_prefetch((const void *)(size_t)(p), 0, 2)
#define stream_out(p, v) __builtin_nontemporal_store(v, (global vec *)(p))
#else
#define FETCH(p) ((void)0)
#define stream_out store
#endif

// Loads one vector of a long run. Fetching a page ahead doubles the speed from main memory.
INLINE vec stream_in(global const float *p) {
    FETCH(p + 1024);
    return load(p);
}

// A NaN in the first argument comes through, so that it is noticed.
INLINE vec vmax(vec a, vec b) { return a < b ? b : a; }
INLINE vec vmin(vec a, vec b) { return a > b ? b : a; }
INLINE vec vabs(vec a) { return as_vec(as_ivec(a) & 0x7fffffff); }

// Keeps the first `count` lanes and puts `other` in the rest.
INLINE vec first_lanes(vec v, int count, float other) {
    return LANE_NUMBERS < count ? v : (vec)other;
}
