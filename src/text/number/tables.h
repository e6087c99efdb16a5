/* Constants that generate/tables.c computes during the build. */
#pragma once

#include <stdint.h>

/* Python's repr writes a value without an exponent if its first digit has one of these. */
#define MIN_FIXED_EXPONENT (-4)
#define MAX_FIXED_EXPONENT 15

/* floor(q log10(2)), exact for |q| up to 1500. */
#define FLOOR_LOG10_POW2(q) (((q)*315653) >> 20)

extern const uint64_t number_powers_of_ten[20];

/* The first 128 bits of 10^n, rounded up, from n = MIN_WIDE_POWER. */
#define MIN_WIDE_POWER (-292)
#define MAX_WIDE_POWER 324
typedef struct {
    uint64_t high, low;
} WidePower;
extern const WidePower number_wide_powers[MAX_WIDE_POWER - MIN_WIDE_POWER + 1];

/* By exponent field: the gap between neighbouring floats, times the power of ten that brings it
 * into [0.1, 1), as the sum of a high and a low part. */
extern const double number_double_scales[2048][2];

/* The end of a float's text, like `e-07`; empty where there is none. From MIN_EXPONENT. */
#define MIN_EXPONENT (-324)
#define MAX_EXPONENT 308
typedef struct {
    char text[7];
    uint8_t length;
} ExponentText;
extern const ExponentText number_exponent_texts[MAX_EXPONENT - MIN_EXPONENT + 1];

/* How to turn 16 digits into the text of a float, up to its exponent: each character is the digit
 * that `picks` names (0 for 0x80), plus the byte of `literals`. */
typedef struct {
    _Alignas(64) uint8_t picks[32];
    uint8_t literals[32];
} Layout;
#define MAX_LEADING_ZEROS 2
#define LAYOUT_INDEX(exponent, leading_zeros, negative)                                            \
    (((exponent)-MIN_FIXED_EXPONENT) * 8 + (leading_zeros)*2 + (negative))
#define NAN_LAYOUT LAYOUT_INDEX(MAX_FIXED_EXPONENT + 1, 0, 0)
extern const Layout number_layouts[NAN_LAYOUT + 1];
