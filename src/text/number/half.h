/* float16 and bfloat16 as C's %g, from a table of every value that is filled on first use. */
#pragma once

#include "kernel.h"

#define MAX_HALF_LENGTH 12 /* -1.17549e-38 */

char *number_write_half(NumberKind kind, uint16_t bits, char *out);
BatchWriter number_write_halves;
BatchMeasurer number_measure_halves;

double number_half_to_double(NumberKind kind, uint16_t bits);
/* The float16 that equals `value`. There must be one. */
uint16_t number_half_from_double(double value);
