#include "half.h"

#include "decimal_text.h"

#include <math.h>
#include <pthread.h>

#define SIGN_BIT 0x8000
#define PRECISION 6 /* of %g */

typedef struct {
    _Alignas(16) char text[15];
    uint8_t length; /* with a separator */
} Entry;

typedef struct {
    Entry entries[1 << 16];
    uint8_t lengths[1 << 16]; /* again, densely, for measuring */
} Table;

static Table float16_table, bfloat16_table;

double number_half_to_double(NumberKind kind, uint16_t bits) {
    int mantissa_bits = kind == NUMBER_F16 ? 10 : 7;
    int max_field = (SIGN_BIT - 1) >> mantissa_bits;
    int field = (bits >> mantissa_bits) & max_field;
    int mantissa = bits & ((1 << mantissa_bits) - 1);
    double magnitude = mantissa != 0 ? NAN : INFINITY;
    if (field != max_field)
        magnitude = ldexp(mantissa + ((field > 0) << mantissa_bits),
                          MAX(field, 1) - max_field / 2 - mantissa_bits);
    return bits & SIGN_BIT ? -magnitude : magnitude;
}

uint16_t number_half_from_double(double value) {
    int sign = signbit(value) ? SIGN_BIT : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    int exponent = MAX(ilogb(value), -14);
    return (uint16_t)(sign | (((exponent + 14) << 10) + (int)ldexp(fabs(value), 10 - exponent)));
}

/* Doubles are enough: a tie comes out exact, and no other value is near one. */
static Decimal round_to_precision(double magnitude) {
    int exponent = FLOOR_LOG10_POW2(ilogb(magnitude)) - (PRECISION - 1);
    double power = 1;
    for (int i = 0; i < ABS(exponent); i++)
        power *= 10;
    double scaled = exponent < 0 ? magnitude * power : magnitude / power;
    if (scaled >= (double)number_powers_of_ten[PRECISION])
        return (Decimal){(uint64_t)llrint(scaled / 10), exponent + 1};
    return (Decimal){(uint64_t)llrint(scaled), exponent};
}

static char *write_magnitude(double magnitude, char *out) {
    if (!isfinite(magnitude))
        return write_non_finite(isnan(magnitude), false, out);
    if (magnitude == 0)
        return write_unsigned(0, out);
    return write_figures(figures_of(round_to_precision(magnitude), 9), PRECISION - 1, out);
}

static void set_entry(Table *table, unsigned bits, const char *text, const char *end) {
    Entry *entry = &table->entries[bits];
    memcpy(entry->text, text, sizeof entry->text);
    entry->length = table->lengths[bits] = (uint8_t)(end - text + 1);
}

static void fill(Table *table, NumberKind kind) {
    char text[1 + MAX_HALF_LENGTH + NUMBER_SLACK] = "-";
    for (unsigned bits = 0; bits < SIGN_BIT; bits++) {
        double magnitude = number_half_to_double(kind, (uint16_t)bits);
        const char *end = write_magnitude(magnitude, text + 1);
        set_entry(table, bits, text + 1, end);
        set_entry(table, bits | SIGN_BIT, isnan(magnitude) ? text + 1 : text, end);
    }
}

static void fill_float16(void) {
    fill(&float16_table, NUMBER_F16);
}

static void fill_bfloat16(void) {
    fill(&bfloat16_table, NUMBER_BF16);
}

static const Table *table_of(NumberKind kind) {
    static pthread_once_t float16_once = PTHREAD_ONCE_INIT;
    static pthread_once_t bfloat16_once = PTHREAD_ONCE_INIT;
    if (kind == NUMBER_F16) {
        pthread_once(&float16_once, fill_float16);
        return &float16_table;
    }
    pthread_once(&bfloat16_once, fill_bfloat16);
    return &bfloat16_table;
}

/* Returns the end of the separator that the caller may add. */
ALWAYS_INLINE char *copy_entry(const Entry *entry, char *out) {
    size_t length = entry->length;
    memcpy(out, entry, sizeof *entry);
    return out + length;
}

ALWAYS_INLINE size_t load_half(const uint8_t *value, ByteOrder order) {
    uint16_t bits;
    memcpy(&bits, value, sizeof bits);
    return order == ORDER_BIG ? GUINT16_FROM_BE(bits) : GUINT16_FROM_LE(bits);
}

char *number_write_half(NumberKind kind, uint16_t bits, char *out) {
    return copy_entry(&table_of(kind)->entries[bits], out) - 1;
}

ALWAYS_INLINE char *write_halves(const Table *table, ByteOrder order, const uint8_t *values,
                                 size_t count, const char *separators, char *out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        out = copy_entry(&table->entries[load_half(values + 2 * i, order)], out);
        out[-1] = separators[i];
    }
    return out;
}

char *number_write_halves(const NumberFormat *format, const uint8_t *values, size_t count,
                          const char *separators, char *out) {
    const Table *table = table_of(format->kind);
    if (format->order == ORDER_BIG)
        return write_halves(table, ORDER_BIG, values, count, separators, out);
    return write_halves(table, ORDER_LITTLE, values, count, separators, out);
}

ALWAYS_INLINE size_t measure_halves(const Table *table, ByteOrder order, const uint8_t *values,
                                    size_t count) {
    size_t length = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        length += table->lengths[load_half(values + 2 * i, order)];
    return length;
}

size_t number_measure_halves(const NumberFormat *format, const uint8_t *values, size_t count) {
    const Table *table = table_of(format->kind);
    if (format->order == ORDER_BIG)
        return measure_halves(table, ORDER_BIG, values, count);
    return measure_halves(table, ORDER_LITTLE, values, count);
}
