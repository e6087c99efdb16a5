/* The vector kernel on AVX2 with FMA. mk/numbers.mk has the compiler flags. */
#include "digits.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 4
typedef int64_t Words __attribute__((vector_size(8 * LANES)));
typedef double Reals __attribute__((vector_size(8 * LANES)));

ALWAYS_INLINE Words load_widened(const uint8_t *values, size_t size) {
    if (size == 8)
        return (Words)_mm256_loadu_si256((const __m256i *)values);
    if (size == 4)
        return (Words)_mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)values));
    if (size == 2)
        return (Words)_mm256_cvtepu16_epi64(_mm_loadu_si64(values));
    int32_t bytes = 0;
    memcpy(&bytes, values, sizeof bytes);
    return (Words)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(bytes));
}

ALWAYS_INLINE Words load_each(const int64_t *table, Words indices) {
    return (Words)_mm256_i64gather_epi64((const long long *)table, (__m256i)indices, 8);
}

ALWAYS_INLINE void load_pairs(const double *pairs, Reals *first, Reals *second) {
    __m256d even = _mm256_loadu2_m128d(pairs + 4, pairs);
    __m256d odd = _mm256_loadu2_m128d(pairs + 6, pairs + 2);
    *first = (Reals)_mm256_unpacklo_pd(even, odd);
    *second = (Reals)_mm256_unpackhi_pd(even, odd);
}

ALWAYS_INLINE void store_pairs(void *out, Words first, Words second) {
    __m256i even = _mm256_unpacklo_epi64((__m256i)first, (__m256i)second);
    __m256i odd = _mm256_unpackhi_epi64((__m256i)first, (__m256i)second);
    _mm256_storeu_si256(out, _mm256_permute2x128_si256(even, odd, 0x20));
    _mm256_storeu_si256((__m256i *)out + 1, _mm256_permute2x128_si256(even, odd, 0x31));
}

ALWAYS_INLINE Words reverse_bytes(Words words) {
    __m128i order = _mm_set_epi64x(0x08090a0b0c0d0e0f, 0x0001020304050607);
    return (Words)_mm256_shuffle_epi8((__m256i)words, _mm256_broadcastsi128_si256(order));
}

ALWAYS_INLINE Words sum_bytes(Words words) {
    return (Words)_mm256_sad_epu8((__m256i)words, _mm256_setzero_si256());
}

/* A count outside 0 to 63 gives 0. */
ALWAYS_INLINE Words shift_left_by(Words words, Words counts) {
    return (Words)_mm256_sllv_epi64((__m256i)words, (__m256i)counts);
}

ALWAYS_INLINE Words multiply_32(Words words, int factor) {
    return (Words)_mm256_mul_epu32((__m256i)words, _mm256_set1_epi64x(factor));
}

ALWAYS_INLINE Words multiply_high_16(Words words, short factor) {
    return (Words)_mm256_mulhi_epu16((__m256i)words, _mm256_set1_epi16(factor));
}

ALWAYS_INLINE Reals multiply_add(Reals a, Reals b, Reals c) {
    return (Reals)_mm256_fmadd_pd((__m256d)a, (__m256d)b, (__m256d)c);
}

ALWAYS_INLINE Reals round_down(Reals reals) {
    return (Reals)_mm256_floor_pd((__m256d)reals);
}

ALWAYS_INLINE bool any_of(Words conditions) {
    return _mm256_movemask_pd((__m256d)conditions);
}

#include "vector.h"

static bool is_usable(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const NumberKernel number_kernel_avx2 = {
    "avx2", is_usable, LANES, write_integers, write_floats, measure_integers, measure_floats,
};
#endif
