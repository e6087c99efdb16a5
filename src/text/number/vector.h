/* The vector kernel, for avx2.c and avx512.c to include once they have defined LANES, the types
 * Words and Reals, and the few operations that C's operators lack. A comparison gives -1 or 0.
 *
 * A batch takes two passes. The first works out the digits of LANES values at a time; the second
 * moves each value's text into place. */
#pragma once

#include "digits.h"
#include "kernel.h"

#define EACH_BYTE INT64_C(0x0101010101010101)
#define TWO_TO_52 0x1p52
#define BITS_OF_TWO_TO_52 INT64_C(0x4330000000000000)

typedef uint64_t Bits __attribute__((vector_size(sizeof(Words))));
typedef uint16_t Shorts __attribute__((vector_size(sizeof(Words))));

ALWAYS_INLINE Words splat(int64_t value) {
    return (Words){0} + value;
}

ALWAYS_INLINE Words shift_right(Words words, int bits) {
    return (Words)((Bits)words >> bits);
}

ALWAYS_INLINE Words pick(Words condition, Words if_true, Words if_false) {
    return (condition & if_true) | (~condition & if_false);
}

/* These two are for whole numbers from 0 to 2^52. */
ALWAYS_INLINE Words words_of(Reals reals) {
    return (Words)(reals + TWO_TO_52) ^ BITS_OF_TWO_TO_52;
}

ALWAYS_INLINE Reals reals_of(Words words) {
    return (Reals)(words | BITS_OF_TWO_TO_52) - TWO_TO_52;
}

ALWAYS_INLINE Reals one_if(Words condition) {
    return (Reals)(condition & (Words)((Reals){0} + 1.0));
}

ALWAYS_INLINE Reals absolute(Reals reals) {
    return (Reals)((Words)reals & INT64_MAX);
}

/* A compiler would replace a multiplication by a constant with several shifts, which is slower. */
ALWAYS_INLINE Shorts hidden(uint16_t constant) {
    Shorts factors = (Shorts){0} + constant;
    __asm__("" : "+v"(factors));
    return factors;
}

ALWAYS_INLINE Words load_values(const uint8_t *values, size_t size, ByteOrder order) {
    Words words = load_widened(values, size);
    return order == ORDER_BIG ? shift_right(reverse_bytes(words), 64 - 8 * (int)size) : words;
}

/* As eight_digits() in digits.h. */
ALWAYS_INLINE Words digits_of(Words values) {
    Words high = shift_right(multiply_32(values, 109951163), 40);
    Shorts fours = (Shorts)(high | (values - multiply_32(high, 10000)) << 32);
    Shorts upper = (Shorts)multiply_high_16((Words)fours, 5243) >> 3;
    Shorts twos = (Shorts)((Words)upper | (Words)(fours - upper * hidden(100)) << 16);
    upper = (Shorts)multiply_high_16((Words)twos, 6554);
    return (Words)((twos << 8) - upper * hidden(10 * 256 - 1));
}

ALWAYS_INLINE Words leading_zeros(Words digits) {
    return sum_bytes(shift_right((Words)((Bits)digits - 1) & ~digits, 7) & EACH_BYTE);
}

ALWAYS_INLINE Words trailing_zeros(Words digits) {
    return leading_zeros(reverse_bytes(digits));
}

/* Splits a whole number under 2^53 at a power of ten whose reciprocal, as a double, is not low. */
ALWAYS_INLINE void split(Reals value, double power, double reciprocal, Words *high, Words *low) {
    Reals quotient = round_down(value * reciprocal);
    Reals rest = multiply_add(quotient, (Reals){0} - power, value);
    Reals excess = one_if((Words)(rest < 0));
    *high = words_of(quotient - excess);
    *low = words_of(multiply_add(excess, (Reals){0} + power, rest));
}

ALWAYS_INLINE size_t sum_lanes(Words words) {
    int64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += words[lane];
    return (size_t)sum;
}

#include "vector_floats.h"
#include "vector_integers.h"
