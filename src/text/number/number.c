/* Sends each format to the code that writes it, and cuts long runs of values into batches. */
#include "digits.h"
#include "exact.h"
#include "half.h"
#include "kernel.h"

#define MAX_FLOAT32_LENGTH 17 /* -1000000000000000 */
#define MAX_FLOAT64_LENGTH 24 /* -2.2250738585072014e-308 */
#define TEXT_ROOM (3 * MAX_NUMBER_BYTES + NUMBER_SLACK)

const NumberKernel *const number_kernels[] = {
#ifdef __x86_64__
    &number_kernel_avx512,
    &number_kernel_avx2,
#endif
    &number_kernel_portable,
    NULL,
};

static const NumberKernel *fastest_kernel(void) {
    const NumberKernel *const *kernel = number_kernels;
    while (kernel[1] && !(*kernel)->is_usable())
        kernel++;
    return *kernel;
}

/* A float of an unusual format is written as the standard one that holds it, if any does, so that
 * programs which know only those read the same value. */
static NumberKind written_float_kind(const NumberFormat *format) {
    if (format->kind != NUMBER_OTHER)
        return format->kind;
    NumberKind kind = number_widened_kind(format);
    return kind == NUMBER_F16 && format->size > 1 ? NUMBER_F32 : kind;
}

static size_t max_digits(size_t bits) {
    return bits * 30103 / 100000 + 1; /* just over log10(2) */
}

size_t number_max_length(const NumberFormat *format) {
    if (!format->is_float)
        return format->is_signed + max_digits(format->precision - format->is_signed);
    switch (written_float_kind(format)) {
    case NUMBER_F16:
    case NUMBER_BF16:
        return MAX_HALF_LENGTH;
    case NUMBER_F32:
        return MAX_FLOAT32_LENGTH;
    case NUMBER_F64:
        return MAX_FLOAT64_LENGTH;
    default:
        return MAX(max_digits(format->mantissa_bits + 1) + 1 + strlen("-.e-316000"),
                   MAX_FLOAT32_LENGTH);
    }
}

static char *write_unusual(const NumberFormat *format, const uint8_t *value, char *out) {
    g_auto(Exact) exact;
    exact_init(&exact, format, value);
    if (!format->is_float)
        return exact_write_integer(&exact, out);
    switch (written_float_kind(format)) {
    case NUMBER_F16:
        return number_write_half(NUMBER_F16, number_half_from_double(exact_to_double(&exact)), out);
    case NUMBER_F32:
        return number_write_float32((Bits32){.value = (float)exact_to_double(&exact)}.bits, out);
    case NUMBER_F64:
        return number_write_float64((Bits64){.value = exact_to_double(&exact)}.bits, out);
    default:
        return exact_write_float(&exact, out);
    }
}

char *number_write(const NumberFormat *format, const uint8_t *value, char *out) {
    switch (format->kind) {
    case NUMBER_OTHER:
        return write_unusual(format, value, out);
    case NUMBER_F16:
    case NUMBER_BF16:
        return number_write_half(format->kind, (uint16_t)load_bits(value, 2, format->order), out);
    case NUMBER_F32:
        return number_write_float32((uint32_t)load_bits(value, 4, format->order), out);
    case NUMBER_F64:
        return number_write_float64(load_bits(value, 8, format->order), out);
    default:
        return number_write_integer(format, value, out);
    }
}

static char *write_singly(const NumberFormat *format, const uint8_t *values, size_t count,
                          const char *separators, char *out) {
    for (size_t i = 0; i < count; i++) {
        out = number_write(format, values + i * format->size, out);
        *out++ = separators[i];
    }
    return out;
}

static size_t measure_singly(const NumberFormat *format, const uint8_t *values, size_t count) {
    char text[TEXT_ROOM];
    size_t length = count;
    for (size_t i = 0; i < count; i++)
        length += (size_t)(number_write(format, values + i * format->size, text) - text);
    return length;
}

typedef struct {
    size_t lanes;
    BatchWriter *write;
    BatchMeasurer *measure;
} Method;

static Method method_for(const NumberKernel *kernel, const NumberFormat *format) {
    switch (format->kind) {
    case NUMBER_OTHER:
        return (Method){1, write_singly, measure_singly};
    case NUMBER_F16:
    case NUMBER_BF16:
        return (Method){1, number_write_halves, number_measure_halves};
    case NUMBER_F32:
    case NUMBER_F64:
        return (Method){kernel->lanes, kernel->write_floats, kernel->measure_floats};
    default:
        return (Method){kernel->lanes, kernel->write_integers, kernel->measure_integers};
    }
}

/* The size of the next batch. What is too short for a kernel's lanes goes to portable code. */
static size_t next_batch(Method *method, const NumberFormat *format, size_t remaining) {
    if (remaining < method->lanes)
        *method = method_for(&number_kernel_portable, format);
    return MIN(remaining, MAX_BATCH) & -method->lanes;
}

char *number_write_lines_with(const NumberKernel *kernel, const NumberFormat *format,
                              const uint8_t *values, size_t count, char separator,
                              uint64_t line_length, uint64_t column, char *out) {
    Method method = method_for(kernel, format);
    uint64_t line_end = line_length - column - 1; /* counted from the start of the batch */
    if (line_length == 1) {
        separator = '\n';
        line_end = UINT64_MAX;
    }
    while (count > 0) {
        size_t batch = next_batch(&method, format, count);
        char separators[MAX_BATCH];
        memset(separators, separator, sizeof separators);
        for (; line_end < batch; line_end = saturating_add(line_end, line_length))
            separators[line_end] = '\n';
        out = method.write(format, values, batch, separators, out);
        line_end -= batch;
        values += batch * format->size;
        count -= batch;
    }
    return out;
}

uint64_t number_measure_with(const NumberKernel *kernel, const NumberFormat *format,
                             const uint8_t *values, size_t count) {
    Method method = method_for(kernel, format);
    size_t size = format->size;
    uint64_t length = 0;
    while (count > 0) {
        /* Unwritten chunks are long runs of one value. Other data fails this test at once. */
        size_t batch = MIN(count, 8 * (size_t)MAX_BATCH);
        if (batch >= MAX_BATCH && memcmp(values, values + size, (batch - 1) * size) == 0) {
            length += batch * measure_singly(format, values, 1);
        } else {
            batch = next_batch(&method, format, count);
            length += method.measure(format, values, batch);
        }
        values += batch * size;
        count -= batch;
    }
    return length;
}

char *number_write_lines(const NumberFormat *format, const uint8_t *values, size_t count,
                         char separator, uint64_t line_length, uint64_t column, char *out) {
    return number_write_lines_with(fastest_kernel(), format, values, count, separator, line_length,
                                   column, out);
}

uint64_t number_measure(const NumberFormat *format, const uint8_t *values, size_t count) {
    return number_measure_with(fastest_kernel(), format, values, count);
}
