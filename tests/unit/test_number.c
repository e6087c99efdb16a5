/* The standard kinds of number, through every kernel, against printf and strtod. */
#include "number_check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static NumberFormat format_of(NumberKind kind, ByteOrder order) {
    g_autoptr(Type) type = type_new_number(kind);
    NumberFormat format = type->number;
    format.order = order;
    return format;
}

static bool reads_back_as_float(const char *text, long double value) {
    return strtof(text, NULL) == value;
}

static bool reads_back_as_double(const char *text, long double value) {
    return strtod(text, NULL) == value;
}

static double half_value(NumberKind kind, uint64_t bits) {
    if (kind == NUMBER_BF16)
        return (FloatBits){.bits = (uint32_t)bits << 16}.value;
    uint32_t moved = (uint32_t)((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
    if ((bits & 0x7c00) == 0x7c00)
        moved |= 0x7f800000;
    return (FloatBits){.bits = moved}.value * 0x1p112;
}

static double float_value(NumberKind kind, uint64_t bits) {
    if (kind == NUMBER_F64)
        return (DoubleBits){.bits = bits}.value;
    return kind == NUMBER_F32 ? (FloatBits){.bits = (uint32_t)bits}.value : half_value(kind, bits);
}

static char *expected_text(const NumberFormat *format, uint64_t bits) {
    unsigned unused = 64 - format->precision;
    if (!format->is_float && format->is_signed)
        return g_strdup_printf("%" PRId64, (int64_t)(bits << unused) >> unused);
    if (!format->is_float)
        return g_strdup_printf("%" PRIu64, bits << unused >> unused);
    double value = float_value(format->kind, bits);
    if (format->size == 2)
        return isnan(value) ? g_strdup("nan") : g_strdup_printf("%g", value);
    return shortest_by_search(value,
                              format->size == 4 ? reads_back_as_float : reads_back_as_double);
}

/* Checks the values, which it then removes, in both byte orders. */
static void check_bits(NumberKind kind, GArray *bits) {
    NumberFormat format = format_of(kind, ORDER_LITTLE);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < bits->len; i++)
        g_ptr_array_add(texts, expected_text(&format, g_array_index(bits, uint64_t, i)));
    g_autofree uint8_t *memory = g_malloc(1 + (size_t)bits->len * format.size);
    uint8_t *values = memory + 1; /* out of alignment */
    for (ByteOrder order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        format.order = order;
        for (size_t i = 0; i < bits->len; i++)
            store_element(&format, g_array_index(bits, uint64_t, i), values + i * format.size);
        check_texts(&format, values, texts);
    }
    g_array_set_size(bits, 0);
}

static GArray *new_bits(void) {
    return g_array_new(false, false, sizeof(uint64_t));
}

static void add(GArray *bits, uint64_t value) {
    g_array_append_val(bits, value);
}

static void add_around(GArray *bits, uint64_t value) {
    for (uint64_t near = value - 2; near != value + 3; near++)
        add(bits, near);
}

static uint64_t bits_of(NumberKind kind, double value) {
    return kind == NUMBER_F32 ? (FloatBits){.value = (float)value}.bits
                              : (DoubleBits){.value = value}.bits;
}

static void test_documented_texts(void) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {16, "16"},
        {0.1, "0.1"},
        {1e-4, "0.0001"},
        {1e-5, "1e-05"},
        {1e15, "1000000000000000"},
        {1e16, "1e+16"},
        {1e23, "1e+23"},
        {-0.0, "-0"},
        {-NAN, "nan"},
        {INFINITY, "inf"},
        {-INFINITY, "-inf"},
        {DBL_TRUE_MIN, "5e-324"},
        {2 * DBL_TRUE_MIN, "1e-323"},
        {-DBL_MIN, "-2.2250738585072014e-308"},
        {DBL_MAX, "1.7976931348623157e+308"},
    };
    g_autoptr(Type) type = type_new_number(NUMBER_F64);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(&type->number, (const uint8_t *)&cases[i].value, cases[i].text);
}

static void test_every_small_value(void) {
    static const NumberKind kinds[] = {NUMBER_I8,  NUMBER_U8,  NUMBER_I16,
                                       NUMBER_U16, NUMBER_F16, NUMBER_BF16};
    g_autoptr(GArray) bits = new_bits();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        for (uint64_t value = 0; value >> format_of(kinds[i], ORDER_LITTLE).precision == 0; value++)
            add(bits, value);
        check_bits(kinds[i], bits);
    }
}

static void test_integers(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) bits = new_bits();
    for (NumberKind kind = NUMBER_I32; kind <= NUMBER_U64; kind++) {
        /* Kernels choose their method by the largest value of a batch: give each edge its own. */
        for (uint64_t base = 2; base <= 10; base += 8) {
            for (__uint128_t power = 1; power <= UINT64_MAX; power *= base) {
                for (uint64_t edge = (uint64_t)power - 1; edge <= power + 1; edge++) {
                    for (int i = 0; i < 3 * MAX_BATCH; i++) {
                        uint64_t value = i % 7 ? random_bits(random) % (edge + 1) >> i % 9 : edge;
                        add(bits, i >= 2 * MAX_BATCH && g_rand_boolean(random) ? -value : value);
                    }
                }
            }
            check_bits(kind, bits);
        }
        for (int i = 0; i < 20000; i++)
            add(bits, (uint64_t)((int64_t)random_bits(random) >> g_rand_int_range(random, 0, 64)));
        check_bits(kind, bits);
    }
}

static void test_float_edges(const void *data) {
    NumberKind kind = *(const NumberKind *)data;
    NumberFormat format = format_of(kind, ORDER_LITTLE);
    g_autoptr(GArray) bits = new_bits();
    for (uint64_t field = 0; field < UINT64_C(2) << format.exponent_bits; field++)
        add_around(bits, field << format.mantissa_bits);
    for (uint64_t subnormal = 0; subnormal < 1000; subnormal++)
        add(bits, subnormal);
    for (int exponent = MIN_EXPONENT; exponent <= MAX_EXPONENT; exponent++) {
        g_autofree char *text = g_strdup_printf("1e%d", exponent);
        add_around(bits, bits_of(kind, strtod(text, NULL)));
    }
    check_bits(kind, bits);
}

static void test_seeded_floats(const void *data) {
    NumberKind kind = *(const NumberKind *)data;
    int precision = (int)format_of(kind, ORDER_LITTLE).mantissa_bits + 1;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GArray) bits = new_bits();
    const int count = 15000;
    for (int i = 0; i < count; i++)
        add(bits, random_bits(random));
    for (int i = 0; i < count; i++) /* no exponents, with gaps */
        add(bits, bits_of(kind, i % 11 ? g_rand_double_range(random, -300, 300) : NAN));
    for (int i = 0; i < count; i++) { /* few decimal digits */
        g_autofree char *text =
            g_strdup_printf("%" PRId64 "e%d", (int64_t)random_bits(random) >> (8 + i % 56),
                            g_rand_int_range(random, -25, 20));
        add(bits, bits_of(kind, strtod(text, NULL)));
    }
    for (int i = 0; i < count; i++) { /* few binary digits, so that rounding often ties */
        double significand = (double)(random_bits(random) >> (63 - i % precision));
        add(bits, bits_of(kind, ldexp(significand, g_rand_int_range(random, -40, 5))));
    }
    for (int i = 0; i < count; i++) /* large, so that a short decimal is often on a boundary */
        add(bits, bits_of(kind, ldexp(g_rand_double(random), precision + i % 16)));
    check_bits(kind, bits);
}

static void test_runs(void) {
    g_autoptr(GArray) bits = new_bits();
    for (NumberKind kind = NUMBER_I8; kind <= NUMBER_F64; kind++) {
        for (uint64_t run = 0; run < 4; run++)
            for (uint64_t i = 0; i < 1023 + run; i++)
                add(bits, run % 2 * UINT64_C(0xc08f3c00c479c0de));
        add(bits, 1);
        check_bits(kind, bits);
    }
}

static void test_line_breaks(void) {
    static const uint64_t line_lengths[] = {1, 2, 3, 16, 127, 128, 129, 1000, UINT64_MAX};
    NumberFormat format = format_of(NUMBER_U8, ORDER_LITTLE);
    const uint8_t zeros[300] = {0};
    char text[2 * sizeof zeros + NUMBER_SLACK];
    for (size_t i = 0; i < G_N_ELEMENTS(line_lengths); i++) {
        uint64_t length = line_lengths[i];
        for (size_t count = 0; count <= sizeof zeros; count++) {
            uint64_t column = length - 1 - count / 2 % length;
            char *end = number_write_lines(&format, zeros, count, '\t', length, column, text);
            g_assert_true(end == text + 2 * count);
            for (size_t at = 0; at < count; at++) {
                column = (column + 1) % length;
                g_assert_cmpint(text[2 * at + 1], ==, column == 0 ? '\n' : '\t');
            }
        }
    }
}

static void test_conversions(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < 100000; i++) {
        NumberKind kind = (NumberKind)g_rand_int_range(random, NUMBER_I8, NUMBER_F64 + 1);
        NumberFormat format = format_of(kind, i % 2 ? ORDER_BIG : ORDER_LITTLE);
        uint64_t bits = random_bits(random);
        uint8_t value[8];
        store_element(&format, bits, value);
        g_autofree char *integer = format.is_float ? NULL : expected_text(&format, bits);
        double expected = integer ? strtod(integer, NULL) : float_value(kind, bits);
        g_assert_true(same_double(number_to_double(&format, value), expected));
        g_assert_true(number_is_finite(&format, value) == (isfinite(expected) != 0));
        check_widening(&format, value, kind == NUMBER_BF16 ? NUMBER_F32 : kind);
    }
}

int main(int argc, char **argv) {
    static const NumberKind float32 = NUMBER_F32;
    static const NumberKind float64 = NUMBER_F64;
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/number/documented-texts", test_documented_texts);
    g_test_add_func("/number/every-8-and-16-bit-value", test_every_small_value);
    g_test_add_func("/number/integers", test_integers);
    g_test_add_data_func("/number/float32/edges", &float32, test_float_edges);
    g_test_add_data_func("/number/float64/edges", &float64, test_float_edges);
    g_test_add_data_func("/number/float32/seeded", &float32, test_seeded_floats);
    g_test_add_data_func("/number/float64/seeded", &float64, test_seeded_floats);
    g_test_add_func("/number/runs", test_runs);
    g_test_add_func("/number/line-breaks", test_line_breaks);
    g_test_add_func("/number/conversions", test_conversions);
    return g_test_run();
}
