/* What the tests of src/text/number share: an independent printer, and checks of every path. */
#pragma once

#include "text/number/kernel.h"
#include "text/number/tables.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef union {
    uint32_t bits;
    float value;
} FloatBits;

typedef union {
    uint64_t bits;
    double value;
} DoubleBits;

static inline uint64_t random_bits(GRand *random) {
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

static inline bool same_double(double a, double b) {
    return isnan(a) ? isnan(b) : (DoubleBits){.value = a}.bits == (DoubleBits){.value = b}.bits;
}

static inline void store_element(const NumberFormat *format, __uint128_t bits, uint8_t *out) {
    for (size_t i = 0; i < format->size; i++) {
        size_t at = format->order == ORDER_LITTLE ? i : format->size - 1 - i;
        out[format->order == ORDER_VAX ? at ^ 1 : at] = (uint8_t)(bits >> (8 * i));
    }
}

/* From the text of %e to that of Python's repr without a final .0. */
static inline char *repr_layout(const char *scientific) {
    const char *marker = strchr(scientific, 'e');
    long exponent = strtol(marker + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16)
        return g_strdup(scientific);
    GString *text = g_string_new(NULL);
    for (const char *at = scientific; at < marker; at++)
        if (g_ascii_isdigit(*at))
            g_string_append_c(text, *at);
    for (; exponent < 0; exponent++)
        g_string_prepend_c(text, '0');
    while ((long)text->len <= exponent)
        g_string_append_c(text, '0');
    if ((long)text->len > exponent + 1)
        g_string_insert_c(text, exponent + 1, '.');
    if (*scientific == '-')
        g_string_prepend_c(text, '-');
    return g_string_free(text, false);
}

typedef bool ReadsBack(const char *text, long double value);

/* Tries the nearest decimal of that many digits, then the next one away from zero, where a power
 * of two has more room. */
static inline bool find_digits(long double value, int digits, ReadsBack *reads_back,
                               char text[static 64]) {
    g_snprintf(text, 64, "%.*Le", digits - 1, value);
    if (reads_back(text, value))
        return true;
    fesetround(value < 0 ? FE_DOWNWARD : FE_UPWARD);
    g_snprintf(text, 64, "%.*Le", digits - 1, value);
    fesetround(FE_TONEAREST);
    return reads_back(text, value);
}

static inline char *shortest_by_search(long double value, ReadsBack *reads_back) {
    if (!isfinite(value))
        return g_strdup(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    char text[64];
    int too_few = 0;
    int enough = 40;
    while (enough - too_few > 1) {
        int digits = (too_few + enough) / 2;
        *(find_digits(value, digits, reads_back, text) ? &enough : &too_few) = digits;
    }
    g_assert_true(find_digits(value, enough, reads_back, text));
    return repr_layout(text);
}

/* Room for a text and its slack, then a fence that must stay as it is. */
#define FENCE "fence"

static inline char *new_fenced(size_t length) {
    char *room = g_malloc0(length + NUMBER_SLACK + sizeof FENCE);
    memcpy(room + length + NUMBER_SLACK, FENCE, sizeof FENCE);
    return room;
}

static inline void check_fenced(char *room, char *end, const char *expected) {
    *end = '\0';
    size_t same = 0;
    while (room[same] != '\0' && room[same] == expected[same])
        same++;
    if (room[same] != expected[same]) {
        size_t from = same - MIN(same, 30);
        g_error("wrote %.60s for %.60s", room + from, expected + from);
    }
    g_assert_cmpstr(end + NUMBER_SLACK, ==, FENCE);
}

static inline void check_text(const NumberFormat *format, const uint8_t *value,
                              const char *expected) {
    g_autofree char *room = new_fenced(strlen(expected));
    check_fenced(room, number_write(format, value, room), expected);
    g_assert_cmpuint(strlen(expected), <=, number_max_length(format));
}

/* Checks each value alone, then all of them written and measured by every kernel that runs here. */
static inline void check_texts(const NumberFormat *format, const uint8_t *values,
                               const GPtrArray *texts) {
    const size_t line_length = 7;
    const size_t column = 3;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < texts->len; i++) {
        check_text(format, values + i * format->size, texts->pdata[i]);
        g_string_append(lines, texts->pdata[i]);
        g_string_append_c(lines, (column + i + 1) % line_length ? ',' : '\n');
    }
    for (const NumberKernel *const *kernel = number_kernels; *kernel; kernel++) {
        if (!(*kernel)->is_usable())
            continue;
        g_autofree char *room = new_fenced(lines->len);
        char *end = number_write_lines_with(*kernel, format, values, texts->len, ',', line_length,
                                            column, room);
        check_fenced(room, end, lines->str);
        g_assert_cmpuint(number_measure_with(*kernel, format, values, texts->len), ==, lines->len);
    }
}

static inline void check_widening(const NumberFormat *format, const uint8_t *value,
                                  NumberKind kind) {
    g_assert_cmpint(number_widened_kind(format), ==, kind);
    if (kind == NUMBER_OTHER)
        return;
    g_autoptr(Type) type = type_new_number(kind);
    g_autofree uint8_t *widened = g_malloc(type->size);
    number_widen(format, value, widened);
    g_assert_true(
        same_double(number_to_double(&type->number, widened), number_to_double(format, value)));
    if (!format->is_float) {
        char text[32 + NUMBER_SLACK];
        *number_write(format, value, text) = '\0';
        check_text(&type->number, widened, text);
    }
}
