/* Part of vector.h. This is the decision of shortest.h, made in floating point.
 *
 * A float is scaled by the power of ten that makes the gap between its neighbours 0.1 to 1 wide.
 * If a whole number is within half that gap, it is the shortest decimal; otherwise one more digit
 * is enough. A value too close to either decision for the arithmetic to be sure, and any that is
 * subnormal or infinite, is left to the exact code. */
#pragma once

#define DOUBLE_FIELD_OF_ONE_UNIT 1075 /* the exponent field at which neighbours are 1 apart */
#define POWER_OFFSET 400              /* keeps a product positive */

typedef struct {
    Reals whole;
    Words extra_digit; /* 0 if none is needed */
    Words exponent;    /* of ten, of the whole number's last digit */
    Words is_unsure, is_zero, is_nan, negative;
} Decimals;

ALWAYS_INLINE Decimals shortest_decimals(Words bits, size_t size) {
    int mantissa_bits = size == 4 ? 23 : 52;
    int64_t max_field = size == 4 ? 0xff : 0x7ff;
    double margin = size == 4 ? 0x1p-24 : 0x1p-42;
    Words mantissa = bits & ((INT64_C(1) << mantissa_bits) - 1);
    Words field = shift_right(bits, mantissa_bits) & max_field;
    Words is_power_of_two = (Words)(mantissa == 0);
    Decimals result = {.is_zero = (Words)(field == 0) & is_power_of_two,
                       .is_nan = (Words)(field == max_field) & ~is_power_of_two,
                       .negative = -shift_right(bits, 8 * (int)size - 1)};
    Words is_special = (Words)(field == 0) | (Words)(field == max_field);
    field += size == 4 ? DOUBLE_FIELD_OF_ONE_UNIT - 150 : 0;

    Reals gap;
    Reals gap_rest;
    load_pairs(number_double_scales, field, &gap, &gap_rest);
    Words significand = mantissa | INT64_C(1) << mantissa_bits;
    Reals factor = size == 4 ? reals_of(significand) : (Reals)(mantissa | BITS_OF_TWO_TO_52);
    Reals scaled = factor * gap;
    Reals whole = round_down(scaled);
    Reals fraction = scaled - whole;
    if (size == 8) {
        fraction += multiply_add(factor, gap_rest, multiply_add(factor, gap, -scaled));
        Reals carry = round_down(fraction);
        whole += carry;
        fraction -= carry;
    }

    Words power = shift_right(multiply_32(field, 315653) + ((int64_t)POWER_OFFSET << 20) -
                                  DOUBLE_FIELD_OF_ONE_UNIT * 315653,
                              20) -
                  POWER_OFFSET;
    result.exponent = power + 1;
    /* The extra digit is a tie exactly if the significand's lowest set bit is worth half of it. */
    Words is_tie = (Words)(shift_left_by(significand, 64 - power + field -
                                                          DOUBLE_FIELD_OF_ONE_UNIT) == INT64_MIN) &
                   (Words)(power <= 0);
    Reals tenths = fraction * 10;
    tenths = (Reals)pick(is_tie, (Words)(round_down(tenths) + 0.5), (Words)tenths);
    Reals digit = (tenths + TWO_TO_52) - TWO_TO_52;

    Reals reach = gap * 0.5;
    Words takes_next = (Words)(1 - fraction < reach);
    Words needs_digit = ~takes_next & (Words)(fraction >= reach);
    result.whole = whole + one_if(takes_next);
    result.extra_digit = words_of(digit) & needs_digit;
    /* Below a power of two the neighbour is only half as far. */
    result.is_unsure = is_special | is_near(fraction, reach, margin) |
                       is_near(1 - fraction, reach, margin) |
                       (needs_digit & ~is_tie & ~is_near(tenths, digit, 0.5 - margin)) |
                       (is_power_of_two & ~takes_next & (Words)(fraction > reach * 0.4));
    result.is_unsure &= ~(result.is_zero | result.is_nan);
    return result;
}

typedef struct {
    Words high, low;    /* 16 digits */
    Words layout;       /* its index */
    Words body_length;  /* of the part that the layout gives */
    Words tail, length; /* the rest, up to the separator; and all, with it */
    Words is_unsure;
} FloatTexts;

ALWAYS_INLINE Words at_least_zero(Words words) {
    return words & (Words)(words > 0);
}

ALWAYS_INLINE FloatTexts float_texts(const NumberFormat *format, const uint8_t *values,
                                     size_t size) {
    Decimals decimals = shortest_decimals(load_values(values, size, format->order), size);
    Words is_plain = ~(decimals.is_zero | decimals.is_nan | decimals.is_unsure);
    Words digit = decimals.extra_digit & is_plain;
    Words has_digit = (Words)(digit != 0);
    Reals whole = (Reals)((Words)decimals.whole & is_plain);
    FloatTexts texts = {.is_unsure = decimals.is_unsure};
    Words end; /* of the significant digits */
    if (size == 4) {
        texts.high = digits_of(words_of(whole));
        texts.low = digit;
        end = pick(has_digit, splat(9), 8 - trailing_zeros(texts.high));
    } else {
        split(whole, 1e8, 1e-8, &texts.high, &texts.low);
        texts.high = digits_of(texts.high);
        texts.low = digits_of(texts.low);
        Words low_is_zero = (Words)(texts.low == 0);
        end = 16 - (low_is_zero & 8) - trailing_zeros(pick(low_is_zero, texts.high, texts.low));
        end = pick(has_digit, splat(17), end);
    }
    Words zeros = leading_zeros(texts.high) & is_plain;
    Words exponent = (decimals.exponent + (size == 4 ? 7 : 15) - zeros) & is_plain;
    Words is_scientific =
        (Words)(exponent < MIN_FIXED_EXPONENT) | (Words)(exponent > MAX_FIXED_EXPONENT);
    Words shown = exponent & ~is_scientific;
    Words decimal_places = at_least_zero(end - zeros - shown - 1);
    Words negative = decimals.negative & ~decimals.is_nan;
    texts.body_length = at_least_zero(shown) + 1 - (Words)(decimal_places > 0) + decimal_places -
                        negative + (decimals.is_nan & 2);
    texts.layout = pick(decimals.is_nan, splat(NAN_LAYOUT), LAYOUT_INDEX(shown, zeros, -negative));
    texts.length = texts.body_length + 1;
    if (any_of(is_scientific)) {
        Words ending = load_each((const int64_t *)number_exponent_texts, exponent - MIN_EXPONENT);
        texts.length += shift_right(ending, 56);
        texts.tail = ending & ((INT64_C(1) << 56) - 1);
    }
    if (size == 8) { /* the seventeenth digit */
        texts.tail = pick(has_digit, texts.tail << 8 | digit | '0', texts.tail);
        texts.body_length += has_digit;
    }
    return texts;
}

ALWAYS_INLINE char *write_floats_of(const NumberFormat *format, size_t size, const uint8_t *values,
                                    size_t count, const char *separators, char *out) {
    __m128i digits[MAX_BATCH];
    int64_t tails[MAX_BATCH];
    struct {
        uint16_t layout, body_length, length, is_unsure;
    } plans[MAX_BATCH];
    for (size_t i = 0; i < count; i += LANES) {
        FloatTexts texts = float_texts(format, values + i * size, size);
        Words plan = texts.layout | texts.body_length << 16 | texts.length << 32 |
                     (texts.is_unsure & INT64_C(1) << 48);
        Words tail = texts.tail | shift_left_by(load_widened((const uint8_t *)separators + i, 1),
                                                8 * (texts.length - texts.body_length - 1));
        store_pairs(digits + i, texts.high, texts.low);
        memcpy(plans + i, &plan, sizeof plan);
        memcpy(tails + i, &tail, sizeof tail);
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        if (G_UNLIKELY(plans[i].is_unsure)) {
            out = number_write(format, values + i * size, out);
            *out++ = separators[i];
            continue;
        }
        const __m256i *layout = (const __m256i *)&number_layouts[plans[i].layout];
        __m256i picked = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(digits[i]), layout[0]);
        _mm256_storeu_si256((__m256i *)out, _mm256_or_si256(picked, layout[1]));
        memcpy(out + plans[i].body_length, &tails[i], sizeof *tails);
        out += plans[i].length;
    }
    return out;
}

ALWAYS_INLINE size_t measure_floats_of(const NumberFormat *format, size_t size,
                                       const uint8_t *values, size_t count) {
    Words lengths = {0};
    size_t unsure_lengths = 0;
    for (size_t i = 0; i < count; i += LANES) {
        FloatTexts texts = float_texts(format, values + i * size, size);
        if (G_UNLIKELY(any_of(texts.is_unsure)))
            unsure_lengths +=
                number_kernel_portable.measure_floats(format, values + i * size, LANES);
        else
            lengths += texts.length;
    }
    return sum_lanes(lengths) + unsure_lengths;
}

static char *write_floats(const NumberFormat *format, const uint8_t *values, size_t count,
                          const char *separators, char *out) {
    return format->size == 4 ? write_floats_of(format, 4, values, count, separators, out)
                             : write_floats_of(format, 8, values, count, separators, out);
}

static size_t measure_floats(const NumberFormat *format, const uint8_t *values, size_t count) {
    return format->size == 4 ? measure_floats_of(format, 4, values, count)
                             : measure_floats_of(format, 8, values, count);
}
