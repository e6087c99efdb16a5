/* A kernel turns batches of the standard kinds of number into text, on one instruction set. */
#pragma once

#include "h5mount/number.h"

#define MAX_BATCH 128

/* `count` is at most MAX_BATCH. Each value is followed by its own entry of `separators`, which
 * the measure counts too. */
typedef char *BatchWriter(const NumberFormat *format, const uint8_t *values, size_t count,
                          const char *separators, char *out);
typedef size_t BatchMeasurer(const NumberFormat *format, const uint8_t *values, size_t count);

typedef struct {
    const char *name;
    bool (*is_usable)(void);
    size_t lanes; /* a power of two that divides every `count` */
    BatchWriter *write_integers, *write_floats;
    BatchMeasurer *measure_integers, *measure_floats;
} NumberKernel;

extern const NumberKernel number_kernel_portable, number_kernel_avx2, number_kernel_avx512;
/* Those of this architecture, the fastest first, then NULL. */
extern const NumberKernel *const number_kernels[];

/* number_write_lines() and number_measure() with a given kernel, so that tests reach them all. */
char *number_write_lines_with(const NumberKernel *kernel, const NumberFormat *format,
                              const uint8_t *values, size_t count, char separator,
                              uint64_t line_length, uint64_t column, char *out);
uint64_t number_measure_with(const NumberKernel *kernel, const NumberFormat *format,
                             const uint8_t *values, size_t count);

/* One value, in portable code. */
char *number_write_integer(const NumberFormat *format, const uint8_t *value, char *out);
char *number_write_float32(uint32_t bits, char *out);
char *number_write_float64(uint64_t bits, char *out);
