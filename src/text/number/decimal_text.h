/* A Decimal as text, in the layout that Python's repr and C's %g share. */
#pragma once

#include "shortest.h"

/* The significant digits, one a byte and padded with zeros to 17. */
typedef struct {
    uint64_t first, middle, last; /* 1, 8 and 8 digits */
    int count;
    int exponent; /* of the first digit */
} Figures;

/* Bytes of a word up to its highest nonzero one. Digits leave room for the shift. */
ALWAYS_INLINE int used_bytes(uint64_t digits) {
    return (70 - __builtin_clzll(digits << 1 | 1)) >> 3;
}

/* `max_digits` is 9 or 17. */
ALWAYS_INLINE Figures figures_of(Decimal decimal, int max_digits) {
    int count = digit_count(decimal.digits);
    uint64_t padded = decimal.digits * number_powers_of_ten[max_digits - count];
    uint64_t nine = max_digits == 9 ? padded : padded / TEN_TO_8;
    Figures figures = {.first = nine / TEN_TO_8,
                       .middle = eight_digits(nine % TEN_TO_8),
                       .last = max_digits == 9 ? 0 : eight_digits(padded % TEN_TO_8),
                       .exponent = decimal.exponent + count - 1};
    figures.count =
        figures.last != 0 ? 9 + used_bytes(figures.last) : 1 + used_bytes(figures.middle);
    return figures;
}

ALWAYS_INLINE int fixed_length(int count, int exponent) {
    int whole = MAX(exponent, 0) + 1;
    int fraction = MAX(count - exponent - 1, 0);
    return whole + (fraction > 0) + fraction;
}

ALWAYS_INLINE char *write_fixed(Figures figures, int exponent, char *out) {
    int whole = MAX(exponent, 0) + 1;
    int zeros = MAX(-exponent, 0);
    __uint128_t rest = (__uint128_t)figures.last << 64 | figures.middle;
    __uint128_t fraction = rest >> (8 * (whole - 1));
    store_characters(out, ASCII_ZEROS);
    out[zeros + (zeros > 0)] = (char)('0' + figures.first);
    char *after_first = out + zeros + (zeros > 0) + 1;
    store_characters(after_first, figures.middle | ASCII_ZEROS);
    store_characters(after_first + 8, figures.last | ASCII_ZEROS);
    store_characters(out + zeros + whole + 1, (uint64_t)fraction | ASCII_ZEROS);
    store_characters(out + zeros + whole + 9, (uint64_t)(fraction >> 64) | ASCII_ZEROS);
    out[whole] = '.';
    return out + fixed_length(figures.count, exponent);
}

/* Like `e-07`. */
ALWAYS_INLINE char *write_exponent(int exponent, char *out) {
    uint64_t magnitude = (uint64_t)ABS(exponent);
    out[0] = 'e';
    out[1] = exponent < 0 ? '-' : '+';
    return write_digits(magnitude, MAX(digit_count(magnitude), 2), out + 2);
}

ALWAYS_INLINE char *write_figures(Figures figures, int max_fixed_exponent, char *out) {
    if (figures.exponent >= MIN_FIXED_EXPONENT && figures.exponent <= max_fixed_exponent)
        return write_fixed(figures, figures.exponent, out);
    return write_exponent(figures.exponent, write_fixed(figures, 0, out));
}

/* What write_figures() writes with MAX_FIXED_EXPONENT. */
ALWAYS_INLINE int figures_length(Figures figures) {
    int suffix = number_exponent_texts[figures.exponent - MIN_EXPONENT].length;
    return fixed_length(figures.count, suffix > 0 ? 0 : figures.exponent) + suffix;
}

ALWAYS_INLINE char *write_non_finite(bool is_nan, bool negative, char *out) {
    out = write_sign(negative && !is_nan, out);
    memcpy(out, is_nan ? "nan" : "inf", 4);
    return out + 3;
}
