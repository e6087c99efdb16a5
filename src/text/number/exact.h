/* A number of any format as an exact value, in GMP's integers. Slow, and for rare formats. */
#pragma once

#include "h5mount/number.h"

#include <gmp.h>

typedef enum { EXACT_FINITE, EXACT_INFINITE, EXACT_NAN } ExactClass;

/* significand * 2^exponent, which for an integer is 0. */
typedef struct {
    ExactClass class;
    bool negative;
    bool narrow_below; /* the next float towards zero is half as far as the next away from it */
    mpz_t significand;
    long exponent;
} Exact;

void exact_init(Exact *exact, const NumberFormat *format, const uint8_t *value);
void exact_clear(Exact *exact);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exact, exact_clear)

/* The bits in a float's significand, and the exponents that its last bit can have. */
typedef struct {
    long bits, min_exponent, max_exponent;
} FloatRange;
FloatRange float_range(const NumberFormat *format);

/* The nearest double, ties to even. */
double exact_to_double(const Exact *exact);
/* In two's complement. The integer must fit. */
uint64_t exact_to_uint64(const Exact *exact);

char *exact_write_integer(const Exact *exact, char *out);
/* The shortest digits that read back to the same float, and of those the nearest. */
char *exact_write_float(const Exact *exact, char *out);
