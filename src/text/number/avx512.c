/* The vector kernel on AVX-512. mk/numbers.mk has the compiler flags. */
#include "digits.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8
typedef int64_t Words __attribute__((vector_size(8 * LANES)));
typedef double Reals __attribute__((vector_size(8 * LANES)));

ALWAYS_INLINE Words load_widened(const uint8_t *values, size_t size) {
    if (size == 8)
        return (Words)_mm512_loadu_si512(values);
    if (size == 4)
        return (Words)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)values));
    if (size == 2)
        return (Words)_mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)values));
    return (Words)_mm512_cvtepu8_epi64(_mm_loadu_si64(values));
}

ALWAYS_INLINE Words load_each(const int64_t *table, Words indices) {
    return (Words)_mm512_i64gather_epi64((__m512i)indices, table, 8);
}

ALWAYS_INLINE void load_pairs(const double *pairs, Reals *first, Reals *second) {
    Words order = {0, 2, 4, 6, 8, 10, 12, 14};
    __m512d front = _mm512_loadu_pd(pairs);
    __m512d back = _mm512_loadu_pd(pairs + LANES);
    *first = (Reals)_mm512_permutex2var_pd(front, (__m512i)order, back);
    *second = (Reals)_mm512_permutex2var_pd(front, (__m512i)(order + 1), back);
}

ALWAYS_INLINE void store_pairs(void *out, Words first, Words second) {
    Words order = {0, 8, 1, 9, 2, 10, 3, 11};
    _mm512_storeu_si512(out,
                        _mm512_permutex2var_epi64((__m512i)first, (__m512i)order, (__m512i)second));
    _mm512_storeu_si512(
        (__m512i *)out + 1,
        _mm512_permutex2var_epi64((__m512i)first, (__m512i)(order + 4), (__m512i)second));
}

ALWAYS_INLINE Words reverse_bytes(Words words) {
    __m128i order = _mm_set_epi64x(0x08090a0b0c0d0e0f, 0x0001020304050607);
    return (Words)_mm512_shuffle_epi8((__m512i)words, _mm512_broadcast_i32x4(order));
}

ALWAYS_INLINE Words sum_bytes(Words words) {
    return (Words)_mm512_sad_epu8((__m512i)words, _mm512_setzero_si512());
}

/* A count outside 0 to 63 gives 0. */
ALWAYS_INLINE Words shift_left_by(Words words, Words counts) {
    return (Words)_mm512_sllv_epi64((__m512i)words, (__m512i)counts);
}

ALWAYS_INLINE Words multiply_32(Words words, int factor) {
    return (Words)_mm512_mul_epu32((__m512i)words, _mm512_set1_epi64(factor));
}

ALWAYS_INLINE Words multiply_high_16(Words words, short factor) {
    return (Words)_mm512_mulhi_epu16((__m512i)words, _mm512_set1_epi16(factor));
}

ALWAYS_INLINE Reals multiply_add(Reals a, Reals b, Reals c) {
    return (Reals)_mm512_fmadd_pd((__m512d)a, (__m512d)b, (__m512d)c);
}

ALWAYS_INLINE Reals round_down(Reals reals) {
    return (Reals)_mm512_floor_pd((__m512d)reals);
}

ALWAYS_INLINE bool any_of(Words conditions) {
    return _mm512_movepi64_mask((__m512i)conditions);
}

#include "vector.h"

static bool is_usable(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

const NumberKernel number_kernel_avx512 = {
    "avx512", is_usable, LANES, write_integers, write_floats, measure_integers, measure_floats,
};
#endif
