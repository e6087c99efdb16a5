/* Decimal digits of 64-bit integers, eight at a time and without branches on their values. */
#pragma once

#include "h5mount/number.h"
#include "tables.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define ASCII_ZEROS UINT64_C(0x3030303030303030)
#define TEN_TO_8 UINT64_C(100000000)
#define TEN_TO_16 (TEN_TO_8 * TEN_TO_8)

typedef union {
    uint32_t bits;
    float value;
} Bits32;

typedef union {
    uint64_t bits;
    double value;
} Bits64;

/* The bits of a value of 1, 2, 4 or 8 bytes. */
ALWAYS_INLINE uint64_t load_bits(const uint8_t *value, size_t size, ByteOrder order) {
    uint64_t bits = 0;
    memcpy(&bits, value, size);
    return order == ORDER_BIG ? GUINT64_FROM_BE(bits) >> (64 - 8 * size) : GUINT64_FROM_LE(bits);
}

/* Stores eight characters, the lowest byte first. */
ALWAYS_INLINE void store_characters(char *out, uint64_t characters) {
    characters = GUINT64_TO_LE(characters);
    memcpy(out, &characters, sizeof characters);
}

/* 1 for zero. */
ALWAYS_INLINE int digit_count(uint64_t value) {
    value |= 1;
    int estimate = ((64 - __builtin_clzll(value)) * 1233) >> 12; /* 1233 / 4096 is near log10(2) */
    return estimate + (value >= number_powers_of_ten[estimate]);
}

/* One digit a byte, the first in the lowest, for a value under 10^8. Each step divides every
 * field of the word at once, by multiplying. */
ALWAYS_INLINE uint64_t eight_digits(uint64_t value) {
    uint64_t high = (value * 109951163) >> 40;
    uint64_t fours = high | (value - high * 10000) << 32;
    high = ((fours * 5243) >> 19) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = high | (fours - high * 100) << 16;
    high = ((twos * 103) >> 10) & UINT64_C(0x000f000f000f000f);
    return high | (twos - high * 10) << 8;
}

/* Writes the last `count` of eight digits. */
ALWAYS_INLINE char *write_digits(uint64_t value, int count, char *out) {
    store_characters(out, (eight_digits(value) | ASCII_ZEROS) >> (64 - 8 * count));
    return out + count;
}

ALWAYS_INLINE char *write_unsigned(uint64_t value, char *out) {
    int count = digit_count(value);
    if (value < TEN_TO_8)
        return write_digits(value, count, out);
    if (value < TEN_TO_16) {
        out = write_digits(value / TEN_TO_8, count - 8, out);
    } else {
        out = write_digits(value / TEN_TO_16, count - 16, out);
        out = write_digits(value % TEN_TO_16 / TEN_TO_8, 8, out);
    }
    return write_digits(value % TEN_TO_8, 8, out);
}

ALWAYS_INLINE char *write_sign(bool negative, char *out) {
    *out = '-';
    return out + negative;
}
