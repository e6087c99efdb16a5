/* The shortest decimal that reads back as a given float, by the method of R. Giulietti, "The
 * Schubfach way to render doubles". */
#pragma once

#include "digits.h"

/* digits * 10^exponent. The digits may end in zeros. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* factor * power / 2^128, rounded to odd, which keeps every comparison with an even number. */
ALWAYS_INLINE uint64_t scale_to_odd(WidePower power, uint64_t factor) {
    __uint128_t product = (__uint128_t)power.high * factor;
    product += ((__uint128_t)power.low * factor) >> 64;
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* `if_true` or `if_false`, in a form that compilers do not turn into a branch. */
ALWAYS_INLINE uint64_t choose(bool condition, uint64_t if_true, uint64_t if_false) {
    return if_false ^ ((if_true ^ if_false) & -(uint64_t)condition);
}

/* For significand * 2^q, above zero. `narrow_below`: the next float down is half as far away as
 * the next one up. */
ALWAYS_INLINE Decimal shortest_decimal(uint64_t significand, int q, bool narrow_below) {
    /* In units of 10^k, what rounds to this float is at least 1 and less than 10 wide. */
    int k = (q * 315653 - (narrow_below ? 131008 : 0)) >> 20; /* log10(2), log10(4/3) */
    int shift = q + ((-k * 1741647) >> 19) + 1;               /* log2(10) */
    WidePower power = number_wide_powers[-k - MIN_WIDE_POWER];

    /* These three count quarters. The ends belong to an even significand only. */
    uint64_t odd = significand & 1;
    uint64_t value = scale_to_odd(power, (4 * significand) << shift);
    uint64_t lowest = scale_to_odd(power, (4 * significand - 2 + narrow_below) << shift) + odd;
    uint64_t highest = scale_to_odd(power, (4 * significand + 2) << shift) - odd;

    uint64_t nearest = (value + 1 + ((value >> 2) & 1)) >> 2;
    nearest += 4 * nearest < lowest;
    /* At most one multiple of ten is in range, and it is shorter than the rest. */
    uint64_t tens = highest / 40;
    return (Decimal){choose(40 * tens >= lowest, 10 * tens, nearest), k};
}
