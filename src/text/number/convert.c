/* Numbers of any format as the host's own types. */
#include "digits.h"
#include "exact.h"
#include "half.h"

#include <math.h>

static const struct {
    NumberKind kind;
    FloatRange range;
} float_kinds[] = {
    {NUMBER_F16, {11, -24, 5}},
    {NUMBER_F32, {24, -149, 104}},
    {NUMBER_F64, {53, -1074, 971}},
};

static const struct {
    unsigned bits;
    NumberKind signed_kind, unsigned_kind;
} integer_kinds[] = {
    {8, NUMBER_I8, NUMBER_U8},
    {16, NUMBER_I16, NUMBER_U16},
    {32, NUMBER_I32, NUMBER_U32},
    {64, NUMBER_I64, NUMBER_U64},
};

static bool range_holds(FloatRange outer, FloatRange inner) {
    return inner.bits <= outer.bits && inner.min_exponent >= outer.min_exponent &&
           inner.max_exponent + inner.bits <= outer.max_exponent + outer.bits;
}

NumberKind number_widened_kind(const NumberFormat *format) {
    if (format->is_float) {
        for (size_t i = 0; i < G_N_ELEMENTS(float_kinds); i++)
            if (range_holds(float_kinds[i].range, float_range(format)))
                return float_kinds[i].kind;
        return NUMBER_OTHER;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(integer_kinds); i++)
        if (format->precision <= integer_kinds[i].bits)
            return format->is_signed ? integer_kinds[i].signed_kind
                                     : integer_kinds[i].unsigned_kind;
    return NUMBER_OTHER;
}

/* In two's complement, for a format of up to 64 bits. */
static uint64_t to_uint64(const NumberFormat *format, const uint8_t *value) {
    if (format->kind == NUMBER_OTHER) {
        g_auto(Exact) exact;
        exact_init(&exact, format, value);
        return exact_to_uint64(&exact);
    }
    uint64_t sign = (uint64_t)format->is_signed << (format->precision - 1);
    return (load_bits(value, format->size, format->order) ^ sign) - sign;
}

double number_to_double(const NumberFormat *format, const uint8_t *value) {
    switch (format->kind) {
    case NUMBER_OTHER: {
        g_auto(Exact) exact;
        exact_init(&exact, format, value);
        return exact_to_double(&exact);
    }
    case NUMBER_F16:
    case NUMBER_BF16:
        return number_half_to_double(format->kind, (uint16_t)load_bits(value, 2, format->order));
    case NUMBER_F32:
        return (Bits32){.bits = (uint32_t)load_bits(value, 4, format->order)}.value;
    case NUMBER_F64:
        return (Bits64){.bits = load_bits(value, 8, format->order)}.value;
    default:
        if (format->is_signed)
            return (double)(int64_t)to_uint64(format, value);
        return (double)to_uint64(format, value);
    }
}

bool number_is_finite(const NumberFormat *format, const uint8_t *value) {
    if (!format->is_float)
        return true;
    if (format->kind != NUMBER_OTHER)
        return isfinite(number_to_double(format, value));
    g_auto(Exact) exact;
    exact_init(&exact, format, value);
    return exact.class == EXACT_FINITE;
}

static void store_bits(uint64_t bits, size_t size, uint8_t *out) {
    size_t start = G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof bits - size : 0;
    memcpy(out, (const uint8_t *)&bits + start, size);
}

void number_widen(const NumberFormat *format, const uint8_t *value, uint8_t *out) {
    NumberKind kind = number_widened_kind(format);
    g_assert(kind != NUMBER_OTHER);
    if (kind == format->kind) {
        store_bits(load_bits(value, format->size, format->order), format->size, out);
    } else if (format->kind == NUMBER_BF16) {
        store_bits(load_bits(value, 2, format->order) << 16, 4, out);
    } else if (kind == NUMBER_F16) {
        store_bits(number_half_from_double(number_to_double(format, value)), 2, out);
    } else if (kind == NUMBER_F32) {
        store_bits((Bits32){.value = (float)number_to_double(format, value)}.bits, 4, out);
    } else if (kind == NUMBER_F64) {
        store_bits((Bits64){.value = number_to_double(format, value)}.bits, 8, out);
    } else {
        size_t size = 1;
        while (8 * size < format->precision)
            size *= 2;
        store_bits(to_uint64(format, value), size, out);
    }
}
