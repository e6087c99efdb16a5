#include "exact.h"

#include <float.h>
#include <math.h>

/* What a float is whose exponent has all its bits set. */
typedef enum { TOP_IS_IEEE, TOP_HAS_ONE_NAN, TOP_IS_FINITE } TopExponent;

/* A file states only a layout, so that is what tells the small formats of the Open Compute Project:
 * FP8 E4M3, FP6 E2M3 and E3M2, and FP4 E2M1. Its E5M2 follows IEEE 754, as every other format does
 * in libhdf5. */
static TopExponent top_exponent(const NumberFormat *format) {
    static const struct {
        unsigned exponent_bits, mantissa_bits, bias;
        TopExponent top;
    } small[] = {{4, 3, 7, TOP_HAS_ONE_NAN},
                 {2, 3, 1, TOP_IS_FINITE},
                 {3, 2, 3, TOP_IS_FINITE},
                 {2, 1, 1, TOP_IS_FINITE}};
    for (size_t i = 0; i < G_N_ELEMENTS(small) && format->implied_bit; i++)
        if (format->exponent_bits == small[i].exponent_bits &&
            format->mantissa_bits == small[i].mantissa_bits &&
            format->exponent_bias == small[i].bias)
            return small[i].top;
    return TOP_IS_IEEE;
}

FloatRange float_range(const NumberFormat *format) {
    long bits = (long)format->mantissa_bits + format->implied_bit;
    long offset = (long)format->exponent_bias + bits - 1;
    long max_field =
        MAX((1L << format->exponent_bits) - 1 - (top_exponent(format) == TOP_IS_IEEE), 1);
    return (FloatRange){bits, 1 - offset, max_field - offset};
}

static void import_element(mpz_t element, const NumberFormat *format, const uint8_t *value) {
    if (format->order == ORDER_VAX) /* little-endian pairs of bytes, the highest pair first */
        mpz_import(element, format->size / 2, 1, 2, -1, 0, value);
    else
        mpz_import(element, format->size, format->order == ORDER_BIG ? 1 : -1, 1, 0, 0, value);
}

static void keep_field(mpz_t bits, unsigned at, unsigned count) {
    mpz_fdiv_q_2exp(bits, bits, at);
    mpz_fdiv_r_2exp(bits, bits, count);
}

static void decode_integer(Exact *exact, const NumberFormat *format) {
    mpz_ptr bits = exact->significand;
    keep_field(bits, format->offset, format->precision);
    exact->negative = format->is_signed && mpz_tstbit(bits, format->precision - 1);
    if (exact->negative) {
        mpz_neg(bits, bits);
        mpz_fdiv_r_2exp(bits, bits, format->precision);
    }
}

/* As in libhdf5, every format has IEEE 754's subnormals. */
static void decode_float(Exact *exact, const NumberFormat *format) {
    mpz_ptr bits = exact->significand;
    FloatRange range = float_range(format);
    mp_bitcnt_t leading_bit = (mp_bitcnt_t)range.bits - 1;
    long field = 0;
    for (unsigned bit = 0; bit < format->exponent_bits; bit++)
        field |= (long)mpz_tstbit(bits, format->exponent_at + bit) << bit;
    exact->negative = mpz_tstbit(bits, format->sign_at);
    keep_field(bits, format->mantissa_at, format->mantissa_bits);
    TopExponent top = top_exponent(format);
    if (field == (1L << format->exponent_bits) - 1 &&
        (top == TOP_IS_IEEE ||
         (top == TOP_HAS_ONE_NAN && mpz_popcount(bits) == format->mantissa_bits))) {
        exact->class = mpz_scan1(bits, 0) < leading_bit ? EXACT_NAN : EXACT_INFINITE;
        return;
    }
    if (field > 0 && format->implied_bit)
        mpz_setbit(bits, leading_bit);

    /* A stored leading bit may be 0. Normalise, so that equal values have equal neighbours. */
    long above_minimum = MAX(field - 1, 0);
    long shift = MIN(range.bits - (long)mpz_sizeinbase(bits, 2), above_minimum);
    mpz_mul_2exp(bits, bits, (mp_bitcnt_t)shift);
    exact->exponent = range.min_exponent + above_minimum - shift;
    exact->narrow_below = above_minimum > shift && mpz_scan1(bits, 0) == leading_bit;
}

void exact_init(Exact *exact, const NumberFormat *format, const uint8_t *value) {
    *exact = (Exact){.class = EXACT_FINITE};
    mpz_init(exact->significand);
    import_element(exact->significand, format, value);
    if (format->is_float)
        decode_float(exact, format);
    else
        decode_integer(exact, format);
}

void exact_clear(Exact *exact) {
    mpz_clear(exact->significand);
}

static double nearest_double(const mpz_t significand, long exponent) {
    long dropped = MAX((long)mpz_sizeinbase(significand, 2) - DBL_MANT_DIG,
                       DBL_MIN_EXP - DBL_MANT_DIG - exponent);
    if (dropped <= 0)
        return scalbln(mpz_get_d(significand), exponent);
    mp_bitcnt_t half = (mp_bitcnt_t)dropped - 1;
    bool round_up = mpz_tstbit(significand, half) &&
                    (mpz_scan1(significand, 0) < half || mpz_tstbit(significand, half + 1));
    mpz_t kept;
    mpz_init(kept);
    mpz_fdiv_q_2exp(kept, significand, half + 1);
    double rounded = mpz_get_d(kept) + round_up;
    mpz_clear(kept);
    return scalbln(rounded, exponent + dropped);
}

double exact_to_double(const Exact *exact) {
    double magnitude = exact->class == EXACT_NAN ? NAN : INFINITY;
    if (exact->class == EXACT_FINITE)
        magnitude = nearest_double(exact->significand, exact->exponent);
    return exact->negative ? -magnitude : magnitude;
}

uint64_t exact_to_uint64(const Exact *exact) {
    uint64_t magnitude = mpz_get_ui(exact->significand);
    return exact->negative ? -magnitude : magnitude;
}
