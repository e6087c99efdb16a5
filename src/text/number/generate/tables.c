/* Prints the definitions of the tables in ../tables.h. Runs during the build. */
#include "../tables.h"

#include <stdio.h>

#include <gmp.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void set_powers(mpq_t result, int of_two, int of_ten) {
    mpq_set_ui(result, 1, 1);
    mpz_ui_pow_ui(of_ten < 0 ? mpq_denref(result) : mpq_numref(result), 10, abs(of_ten));
    if (of_two < 0)
        mpq_div_2exp(result, result, -of_two);
    else
        mpq_mul_2exp(result, result, of_two);
}

static void print_powers_of_ten(void) {
    puts("const uint64_t number_powers_of_ten[] = {");
    for (int zeros = 0; zeros < 20; zeros++)
        printf("1%.*sU,\n", zeros, "0000000000000000000");
    puts("};");
}

static void print_wide_powers(void) {
    mpq_t power;
    mpz_t high, low;
    mpq_init(power);
    mpz_inits(high, low, NULL);
    puts("const WidePower number_wide_powers[] = {");
    for (int n = MIN_WIDE_POWER; n <= MAX_WIDE_POWER; n++) {
        set_powers(power, 127 - (int)floor(n * log2(10)), n);
        mpz_cdiv_q(low, mpq_numref(power), mpq_denref(power));
        mpz_fdiv_q_2exp(high, low, 64);
        mpz_fdiv_r_2exp(low, low, 64);
        gmp_printf("{0x%ZxU, 0x%ZxU},\n", high, low);
    }
    puts("};");
    mpq_clear(power);
    mpz_clears(high, low, NULL);
}

/* Moves the first bits of `rest` into the result. */
static double take_part(mpq_t rest) {
    double part = mpq_get_d(rest);
    mpq_t taken;
    mpq_init(taken);
    mpq_set_d(taken, part);
    mpq_sub(rest, rest, taken);
    mpq_clear(taken);
    return part;
}

static void print_scales(void) {
    mpq_t scale;
    mpq_init(scale);
    puts("const double number_double_scales[][2] = {");
    for (int field = 0; field < 2048; field++) {
        int q = field - 1075;
        set_powers(scale, q, -FLOOR_LOG10_POW2(q) - 1);
        double high = take_part(scale);
        printf("{%a, %a},\n", high, take_part(scale));
    }
    puts("};");
    mpq_clear(scale);
}

static void print_exponent_texts(void) {
    puts("const ExponentText number_exponent_texts[] = {");
    for (int exponent = MIN_EXPONENT; exponent <= MAX_EXPONENT; exponent++) {
        if (exponent >= MIN_FIXED_EXPONENT && exponent <= MAX_FIXED_EXPONENT)
            puts("{\"\", 0},");
        else
            printf("{\"e%+03d\", %d},\n", exponent, abs(exponent) < 100 ? 4 : 5);
    }
    puts("};");
}

/* In `pattern`, each # stands for the next digit. */
static void print_layout(int index, const char *pattern, int first_digit) {
    printf("[%d] = {{", index);
    for (int at = 0, digit = first_digit; at < 32; at++)
        printf("%d,", pattern[at] == '#' && digit < 16 ? digit++ : 0x80);
    printf("}, {");
    for (int at = 0; at < 32; at++)
        printf("%d,", pattern[at] == '#' ? '0' : pattern[at]);
    puts("}},");
}

static void print_layouts(void) {
    puts("const Layout number_layouts[] = {");
    char pattern[33];
    for (int exponent = MIN_FIXED_EXPONENT; exponent <= MAX_FIXED_EXPONENT; exponent++) {
        memset(pattern, '#', sizeof pattern);
        pattern[0] = '-';
        if (exponent < 0)
            memset(pattern + 1, '0', 1 - exponent);
        pattern[exponent < 0 ? 2 : exponent + 2] = '.';
        for (int zeros = 0; zeros <= MAX_LEADING_ZEROS; zeros++) {
            print_layout(LAYOUT_INDEX(exponent, zeros, 0), pattern + 1, zeros);
            print_layout(LAYOUT_INDEX(exponent, zeros, 1), pattern, zeros);
        }
    }
    print_layout(NAN_LAYOUT, strncpy(pattern, "nan", sizeof pattern), 0);
    puts("};");
}

int main(void) {
    print_powers_of_ten();
    print_wide_powers();
    print_scales();
    print_exponent_texts();
    print_layouts();
    return fflush(stdout) != 0 || ferror(stdout);
}
