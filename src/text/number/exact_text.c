/* Exact values as text: the method of shortest.h, with nothing rounded. */
#include "decimal_text.h"
#include "exact.h"

#include <math.h>

char *exact_write_integer(const Exact *exact, char *out) {
    out = write_sign(exact->negative, out);
    return out + strlen(mpz_get_str(out, 10, exact->significand));
}

/* Sets `result` to (4 * significand + quarters) * 2^exponent * 10^-k, rounded to odd. `power` is
 * 10^|k|. */
static void scale_exactly(mpz_t result, const Exact *exact, long quarters, const mpz_t power,
                          long k) {
    mpz_t remainder;
    mpz_init(remainder);
    mpz_set_si(result, quarters);
    mpz_addmul_ui(result, exact->significand, 4);
    mpz_mul_2exp(result, result, (mp_bitcnt_t)MAX(exact->exponent, 0));
    if (k < 0)
        mpz_mul(result, result, power);
    else
        mpz_fdiv_qr(result, remainder, result, power);
    mp_bitcnt_t shift = (mp_bitcnt_t)MAX(-exact->exponent, 0);
    bool inexact = mpz_sgn(remainder) != 0 || !mpz_divisible_2exp_p(result, shift);
    mpz_fdiv_q_2exp(result, result, shift);
    if (inexact)
        mpz_setbit(result, 0);
    mpz_clear(remainder);
}

/* Returns the power of ten that `digits` count. */
static long find_shortest(mpz_t digits, const Exact *exact) {
    long k =
        lround(floor((double)exact->exponent * log10(2) + (exact->narrow_below ? log10(0.75) : 0)));
    mpz_t power, lowest, highest;
    mpz_inits(power, lowest, highest, NULL);
    mpz_ui_pow_ui(power, 10, (unsigned long)ABS(k));
    scale_exactly(digits, exact, 0, power, k);
    scale_exactly(lowest, exact, exact->narrow_below ? -1 : -2, power, k);
    scale_exactly(highest, exact, 2, power, k);

    /* From quarters to units. The ends belong to an even significand only. */
    unsigned long odd = (unsigned long)mpz_tstbit(exact->significand, 0);
    mpz_add_ui(lowest, lowest, odd);
    mpz_cdiv_q_2exp(lowest, lowest, 2);
    mpz_sub_ui(highest, highest, odd);
    mpz_fdiv_q_2exp(highest, highest, 2);
    mpz_add_ui(digits, digits, 1UL + (unsigned long)mpz_tstbit(digits, 2));
    mpz_fdiv_q_2exp(digits, digits, 2);

    mpz_sub_ui(highest, highest, mpz_fdiv_ui(highest, 10));
    if (mpz_cmp(highest, lowest) >= 0 && mpz_cmp_ui(digits, 10) >= 0)
        mpz_set(digits, highest);
    else if (mpz_cmp(digits, lowest) < 0)
        mpz_set(digits, lowest);
    mpz_clears(power, lowest, highest, NULL);
    return k;
}

static char *write_long_fixed(const char *digits, long count, long exponent, char *out) {
    for (long place = MAX(exponent, 0); place >= MIN(exponent - count + 1, 0); place--) {
        long index = exponent - place;
        if (place == -1)
            *out++ = '.';
        *out++ = (char)(index >= 0 && index < count ? digits[index] : '0');
    }
    return out;
}

char *exact_write_float(const Exact *exact, char *out) {
    if (exact->class != EXACT_FINITE)
        return write_non_finite(exact->class == EXACT_NAN, exact->negative, out);
    out = write_sign(exact->negative, out);
    if (mpz_sgn(exact->significand) == 0)
        return write_unsigned(0, out);

    char digits[3 * MAX_NUMBER_BYTES];
    mpz_t shortest;
    mpz_init(shortest);
    long exponent = find_shortest(shortest, exact);
    long count = (long)strlen(mpz_get_str(digits, 10, shortest));
    mpz_clear(shortest);
    exponent += count - 1;
    while (digits[count - 1] == '0')
        count--;
    if (exponent >= MIN_FIXED_EXPONENT && exponent <= MAX_FIXED_EXPONENT)
        return write_long_fixed(digits, count, exponent, out);
    return write_exponent((int)exponent, write_long_fixed(digits, count, 0, out));
}
