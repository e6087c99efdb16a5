/* Numbers to text. Pure and thread-safe. Values are as stored, and need no alignment. */
#pragma once

#include "h5mount/type.h"

/* A writer may scribble this far past the end of its text. */
#define NUMBER_SLACK 64

/* The longest text of any value, without a separator. */
size_t number_max_length(const NumberFormat *format);

/* Writes one value, with no terminator, and returns the end. */
char *number_write(const NumberFormat *format, const uint8_t *value, char *out);

/* Writes `count` packed values, each followed by `separator`, or by a newline if it ends a line.
 * Lines hold `line_length` values and the first value is in `column`. Returns the end. */
char *number_write_lines(const NumberFormat *format, const uint8_t *values, size_t count,
                         char separator, uint64_t line_length, uint64_t column, char *out);

/* The length of what number_write_lines() writes, separators included. */
uint64_t number_measure(const NumberFormat *format, const uint8_t *values, size_t count);

bool number_is_finite(const NumberFormat *format, const uint8_t *value);
/* The nearest double. */
double number_to_double(const NumberFormat *format, const uint8_t *value);

/* The narrowest of NumPy's integers and floats (to 64 bits, so never NUMBER_BF16) that holds every
 * value of the format exactly, or NUMBER_OTHER. */
NumberKind number_widened_kind(const NumberFormat *format);
/* Stores the value as that kind, in host byte order. */
void number_widen(const NumberFormat *format, const uint8_t *value, uint8_t *out);
