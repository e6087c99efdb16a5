/* The kernel that runs anywhere, one value at a time. */
#include "decimal_text.h"
#include "kernel.h"

typedef struct {
    uint64_t magnitude;
    bool negative;
} Integer;

ALWAYS_INLINE Integer load_integer(const NumberFormat *format, const uint8_t *value, size_t size) {
    uint64_t bits = load_bits(value, size, format->order);
    uint64_t negative = (bits >> (8 * size - 1)) & format->is_signed;
    uint64_t flip = -negative >> (64 - 8 * size);
    return (Integer){(bits ^ flip) + negative, negative};
}

ALWAYS_INLINE Integer load_any_integer(const NumberFormat *format, const uint8_t *value) {
    switch (format->size) {
    case 1:
        return load_integer(format, value, 1);
    case 2:
        return load_integer(format, value, 2);
    case 4:
        return load_integer(format, value, 4);
    default:
        return load_integer(format, value, 8);
    }
}

ALWAYS_INLINE char *write_integer(Integer integer, char *out) {
    return write_unsigned(integer.magnitude, write_sign(integer.negative, out));
}

char *number_write_integer(const NumberFormat *format, const uint8_t *value, char *out) {
    return write_integer(load_any_integer(format, value), out);
}

static char *write_integers(const NumberFormat *format, const uint8_t *values, size_t count,
                            const char *separators, char *out) {
    const NumberFormat local = *format; /* which stores through `out` cannot alias */
    for (size_t i = 0; i < count; i++) {
        out = write_integer(load_any_integer(&local, values + i * local.size), out);
        *out++ = separators[i];
    }
    return out;
}

static size_t measure_integers(const NumberFormat *format, const uint8_t *values, size_t count) {
    size_t length = count;
    for (size_t i = 0; i < count; i++) {
        Integer integer = load_any_integer(format, values + i * format->size);
        length += (size_t)(integer.negative + digit_count(integer.magnitude));
    }
    return length;
}

typedef struct {
    int exponent_bits, mantissa_bits, max_digits;
} Ieee;

static const Ieee float32 = {8, 23, 9};
static const Ieee float64 = {11, 52, 17};

typedef struct {
    bool negative, is_finite;
    int field; /* the stored exponent */
    uint64_t mantissa;
} Float;

ALWAYS_INLINE Float split_float(Ieee ieee, uint64_t bits) {
    int max_field = (1 << ieee.exponent_bits) - 1;
    int field = (int)(bits >> ieee.mantissa_bits) & max_field;
    return (Float){.negative = bits >> (ieee.exponent_bits + ieee.mantissa_bits),
                   .is_finite = field != max_field,
                   .field = field,
                   .mantissa = bits & ((UINT64_C(1) << ieee.mantissa_bits) - 1)};
}

ALWAYS_INLINE Figures float_figures(Ieee ieee, Float value) {
    int min_q = 2 - (1 << (ieee.exponent_bits - 1)) - ieee.mantissa_bits;
    uint64_t significand = value.mantissa;
    int q = min_q;
    if (G_LIKELY(value.field > 0)) {
        significand |= UINT64_C(1) << ieee.mantissa_bits;
        q += value.field - 1;
    } else if (significand == 0) {
        return (Figures){.count = 1};
    }
    bool narrow_below = value.mantissa == 0 && q > min_q;
    return figures_of(shortest_decimal(significand, q, narrow_below), ieee.max_digits);
}

ALWAYS_INLINE char *write_float(Ieee ieee, uint64_t bits, char *out) {
    Float value = split_float(ieee, bits);
    if (!value.is_finite)
        return write_non_finite(value.mantissa != 0, value.negative, out);
    out = write_sign(value.negative, out);
    return write_figures(float_figures(ieee, value), MAX_FIXED_EXPONENT, out);
}

ALWAYS_INLINE int float_length(Ieee ieee, uint64_t bits) {
    Float value = split_float(ieee, bits);
    if (!value.is_finite)
        return 3 + (value.negative && value.mantissa == 0);
    return value.negative + figures_length(float_figures(ieee, value));
}

char *number_write_float32(uint32_t bits, char *out) {
    return write_float(float32, bits, out);
}

char *number_write_float64(uint64_t bits, char *out) {
    return write_float(float64, bits, out);
}

static char *write_floats(const NumberFormat *format, const uint8_t *values, size_t count,
                          const char *separators, char *out) {
    for (size_t i = 0; i < count; i++) {
        if (format->kind == NUMBER_F32)
            out = write_float(float32, load_bits(values + 4 * i, 4, format->order), out);
        else
            out = write_float(float64, load_bits(values + 8 * i, 8, format->order), out);
        *out++ = separators[i];
    }
    return out;
}

static size_t measure_floats(const NumberFormat *format, const uint8_t *values, size_t count) {
    size_t length = count;
    for (size_t i = 0; i < count; i++) {
        if (format->kind == NUMBER_F32)
            length += (size_t)float_length(float32, load_bits(values + 4 * i, 4, format->order));
        else
            length += (size_t)float_length(float64, load_bits(values + 8 * i, 8, format->order));
    }
    return length;
}

static bool is_usable(void) {
    return true;
}

const NumberKernel number_kernel_portable = {
    "portable", is_usable, 1, write_integers, write_floats, measure_integers, measure_floats,
};
