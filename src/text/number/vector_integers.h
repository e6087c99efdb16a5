/* Part of vector.h. An integer's text is built at the right end of 16 bytes. */
#pragma once

#define SLOT_BYTES_OF_TEXT 16
#define LARGEST_IN_SLOT INT64_C(99999999999999) /* 14 digits, a sign and a separator */

typedef struct {
    Words high, low; /* 8 digits, then 7 and a zero */
    Words negative, length, too_large;
} IntegerTexts;

ALWAYS_INLINE IntegerTexts integer_texts(const NumberFormat *format, const uint8_t *values,
                                         size_t size) {
    Words bits = load_values(values, size, format->order);
    IntegerTexts texts = {.negative = (Words)((Words)((Bits)bits << (64 - 8 * size)) < 0) &
                                      -(int64_t)format->is_signed};
    Words magnitude = (Words)((Bits)(bits ^ shift_right(texts.negative, 64 - 8 * (int)size)) -
                              (Bits)texts.negative);
    Words low = magnitude;
    if (size == 8) {
        texts.too_large = (Words)((Bits)magnitude > LARGEST_IN_SLOT);
        magnitude &= ~texts.too_large;
    }
    if (size > 2) {
        split(reals_of(magnitude), 1e7, 1.0000000000000001e-7, &texts.high, &low);
        texts.high = digits_of(texts.high);
    }
    texts.low = shift_right(digits_of(low), 8);
    Words zeros = 8 + leading_zeros(texts.low | INT64_C(1) << 48);
    if (size > 2)
        zeros = pick((Words)(texts.high == 0), zeros, leading_zeros(texts.high));
    texts.length = SLOT_BYTES_OF_TEXT - zeros - texts.negative;
    return texts;
}

ALWAYS_INLINE char *write_integers_of(const NumberFormat *format, size_t size,
                                      const uint8_t *values, size_t count, const char *separators,
                                      char *out) {
    uint8_t slots[MAX_BATCH + 1][SLOT_BYTES_OF_TEXT];
    int64_t lengths[MAX_BATCH];
    Words too_large = {0};
    for (size_t i = 0; i < count; i += LANES) {
        IntegerTexts texts = integer_texts(format, values + i * size, size);
        Words to_minus = texts.negative & ('0' ^ '-');
        Words sign_at = 8 * (SLOT_BYTES_OF_TEXT - texts.length);
        Words ends = load_widened((const uint8_t *)separators + i, 1) << 56;
        store_pairs(slots[i],
                    (texts.high | (int64_t)ASCII_ZEROS) ^ shift_left_by(to_minus, sign_at),
                    (texts.low | (int64_t)(ASCII_ZEROS >> 8) | ends) ^
                        shift_left_by(to_minus, sign_at - 64));
        memcpy(lengths + i, &texts.length, sizeof texts.length);
        too_large |= texts.too_large;
    }
    if (size == 8 && any_of(too_large))
        return number_kernel_portable.write_integers(format, values, count, separators, out);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(out, (const uint8_t *)slots + (i + 1) * SLOT_BYTES_OF_TEXT - lengths[i],
               SLOT_BYTES_OF_TEXT);
        out += lengths[i];
    }
    return out;
}

ALWAYS_INLINE size_t measure_integers_of(const NumberFormat *format, size_t size,
                                         const uint8_t *values, size_t count) {
    Words lengths = {0};
    Words too_large = {0};
    for (size_t i = 0; i < count; i += LANES) {
        IntegerTexts texts = integer_texts(format, values + i * size, size);
        lengths += texts.length;
        too_large |= texts.too_large;
    }
    return any_of(too_large) ? number_kernel_portable.measure_integers(format, values, count)
                             : sum_lanes(lengths);
}

static char *write_integers(const NumberFormat *format, const uint8_t *values, size_t count,
                            const char *separators, char *out) {
    switch (format->size) {
    case 1:
        return write_integers_of(format, 1, values, count, separators, out);
    case 2:
        return write_integers_of(format, 2, values, count, separators, out);
    case 4:
        return write_integers_of(format, 4, values, count, separators, out);
    default:
        return write_integers_of(format, 8, values, count, separators, out);
    }
}

static size_t measure_integers(const NumberFormat *format, const uint8_t *values, size_t count) {
    switch (format->size) {
    case 1:
        return measure_integers_of(format, 1, values, count);
    case 2:
        return measure_integers_of(format, 2, values, count);
    case 4:
        return measure_integers_of(format, 4, values, count);
    default:
        return measure_integers_of(format, 8, values, count);
    }
}
