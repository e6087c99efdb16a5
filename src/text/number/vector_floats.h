/* Part of vector.h. This is the decision of shortest.h, made in floating point.
 *
 * A float is scaled by the power of ten that makes the gap between its neighbours 0.1 to 1 wide.
 * If a whole number is within half that gap, it is the shortest decimal; otherwise one more digit
 * is enough. A value too close to either decision for the arithmetic to be sure, and any that is
 * subnormal or infinite, is left to the exact code.
 *
 * Take the float32 nearest to 0.3, which is 0.300000011920929, with a gap of 2.98e-8.
 *
 *      scaled by 1e7     3000000.119, with a gap of 0.298
 *      nearest whole     3000000, which is 0.119 away, and so within half the gap
 *      digits            3000000 less its zeros, times 1e-7: "0.3"
 *
 * Its upper neighbour scales to 3000000.417. No whole number is within 0.149 of that, so it takes
 * one more digit: "0.30000004". */
#pragma once

#define DOUBLE_FIELD_OF_ONE_UNIT 1075 /* the exponent field at which neighbours are 1 apart */
#define POWER_OFFSET 400              /* keeps a product positive */
#define MAX_VECTORS (MAX_BATCH / LANES)
#define PREFETCH_BYTES 1024

/* LANES values on their way to text. Each stage is a loop of its own over a batch: as one, the
 * chain of dependent instructions is too long for the processor to start on the next vector. */
typedef struct {
    Reals gap, gap_rest;
    Reals whole;
    Words extra_digit; /* 0 if none is needed */
    Words exponent;    /* of ten, of the whole number's last digit */
    Words is_unsure, is_plain;
    Words high, low; /* 16 digits */
} Work;

typedef struct {
    Words mantissa, negative;
    Words field; /* the exponent field of the double with the same gap */
    Words is_special, is_zero, is_nan;
} Parts;

ALWAYS_INLINE Parts parts_of(const NumberFormat *format, const uint8_t *values, size_t size) {
    int mantissa_bits = size == 4 ? 23 : 52;
    int64_t max_field = size == 4 ? 0xff : 0x7ff;
    Words bits = load_values(values, size, format->order);
    Words magnitude = bits & (int64_t)(UINT64_MAX >> (65 - 8 * size));
    Words field = shift_right(magnitude, mantissa_bits);
    return (Parts){.mantissa = bits & ((INT64_C(1) << mantissa_bits) - 1),
                   .negative = shift_right(bits, 8 * (int)size - 1),
                   .field = field + (size == 4 ? DOUBLE_FIELD_OF_ONE_UNIT - 150 : 0),
                   .is_special = (Words)((Bits)(field - 1) >= (uint64_t)max_field - 1),
                   .is_zero = (Words)(magnitude == 0),
                   .is_nan = (Words)(magnitude > max_field << mantissa_bits)};
}

ALWAYS_INLINE void find_shortest(Parts parts, size_t size, Work *work) {
    double margin = size == 4 ? 0x1p-24 : 0x1p-42;
    Words significand = parts.mantissa | INT64_C(1) << (size == 4 ? 23 : 52);
    Reals factor = size == 4 ? reals_of(significand) : (Reals)(parts.mantissa | BITS_OF_TWO_TO_52);
    Reals scaled = factor * work->gap;
    Reals whole = round_down(scaled);
    Reals fraction = scaled - whole;
    if (size == 8) {
        fraction += multiply_add(factor, work->gap_rest, multiply_add(factor, work->gap, -scaled));
        Reals carry = round_down(fraction);
        whole += carry;
        fraction -= carry;
    }
    Words power =
        shift_right(multiply_32(parts.field, 315653) +
                        (((int64_t)POWER_OFFSET << 20) - DOUBLE_FIELD_OF_ONE_UNIT * 315653),
                    20);
    work->exponent = power + (1 - POWER_OFFSET);

    /* The extra digit is a tie exactly if the significand's lowest set bit is worth half of it. */
    Words is_tie =
        (Words)(shift_left_by(significand, parts.field - power +
                                               (64 + POWER_OFFSET - DOUBLE_FIELD_OF_ONE_UNIT)) ==
                INT64_MIN);
    Reals tenths = fraction * 10;
    tenths = (Reals)pick(is_tie, (Words)(round_down(tenths) + 0.5), (Words)tenths);
    Reals rounded = tenths + TWO_TO_52;

    Reals reach = work->gap * 0.5;
    Reals nearest = (fraction + TWO_TO_52) - TWO_TO_52;
    Reals distance = absolute(fraction - nearest);
    Words needs_digit = (Words)(distance >= reach);
    /* Below a power of two the neighbour is only half as far. */
    Words is_unsure = parts.is_special | (Words)(absolute(distance - reach) < margin) |
                      (~is_tie & (Words)(absolute(tenths - (rounded - TWO_TO_52)) > 0.5 - margin)) |
                      ((Words)(parts.mantissa == 0) & (Words)(distance > reach * 0.4));
    work->is_plain = ~is_unsure;
    work->is_unsure = is_unsure & ~(parts.is_zero | parts.is_nan);
    work->whole = (Reals)((Words)(whole + (Reals)((Words)nearest & ~needs_digit)) & ~is_unsure);
    work->extra_digit = (Words)rounded & 15 & needs_digit & ~is_unsure;
}

ALWAYS_INLINE void find_digits(size_t size, Work *work) {
    if (size == 4) {
        work->high = digits_of(words_of(work->whole));
        work->low = work->extra_digit;
        return;
    }
    Words high;
    Words low;
    split(work->whole, 1e8, 1e-8, &high, &low);
    work->high = digits_of(high);
    work->low = digits_of(low);
}

ALWAYS_INLINE Words at_least_zero(Words words) {
    return words & (Words)(words > 0);
}

typedef struct {
    Words layout;       /* its index */
    Words body_length;  /* of the part that the layout gives */
    Words tail, length; /* the rest, up to the separator; and all, with it */
} TextLayout;

ALWAYS_INLINE TextLayout plan_text(Parts parts, size_t size, const Work *work) {
    Words has_digit = (Words)(work->extra_digit != 0);
    Words in_high = size == 4 ? splat(-1) : (Words)(work->low == 0);
    Words end = 16 - (in_high & 8) - trailing_zeros(pick(in_high, work->high, work->low));
    end = pick(has_digit, splat(size == 4 ? 9 : 17), end); /* of the significant digits */
    Words zeros = leading_zeros(work->high) & work->is_plain;
    Words exponent = (work->exponent + (size == 4 ? 7 : 15) - zeros) & work->is_plain;
    Words is_scientific =
        (Words)((Bits)(exponent - MIN_FIXED_EXPONENT) > MAX_FIXED_EXPONENT - MIN_FIXED_EXPONENT);
    Words shown = exponent & ~is_scientific;
    Words with_point = end - zeros - shown;
    with_point &= (Words)(with_point > 1);
    TextLayout plan = {
        .layout = pick(parts.is_nan, splat(NAN_LAYOUT), LAYOUT_INDEX(shown, zeros, parts.negative)),
        .body_length =
            pick(parts.is_nan, splat(3), at_least_zero(shown) + 1 + with_point + parts.negative)};
    plan.length = plan.body_length + 1;
    if (any_of(is_scientific)) {
        Words ending = load_each((const int64_t *)number_exponent_texts, exponent - MIN_EXPONENT);
        plan.length += shift_right(ending, 56);
        plan.tail = ending & ((INT64_C(1) << 56) - 1);
    }
    if (size == 8) { /* the seventeenth digit */
        plan.tail = pick(has_digit, plan.tail << 8 | work->extra_digit | '0', plan.tail);
        plan.body_length += has_digit;
    }
    return plan;
}

ALWAYS_INLINE void work_out(const NumberFormat *format, size_t size, const uint8_t *values,
                            size_t count, Work *work) {
    /* Plain loads, as the gather instructions of many processors are slower. */
    double scales[2 * MAX_BATCH];
    int64_t fields[MAX_BATCH];
    for (size_t i = 0; i < count; i += LANES) {
        Words field = parts_of(format, values + i * size, size).field;
        memcpy(fields + i, &field, sizeof field);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(scales + 2 * i, number_double_scales[fields[i]], sizeof *number_double_scales);
    for (size_t i = 0; i < count; i += LANES) {
        load_pairs(scales + 2 * i, &work[i / LANES].gap, &work[i / LANES].gap_rest);
        find_shortest(parts_of(format, values + i * size, size), size, &work[i / LANES]);
    }
    for (size_t i = 0; i < count / LANES; i++)
        find_digits(size, &work[i]);
}

ALWAYS_INLINE char *write_floats_of(NumberFormat format, size_t size, const uint8_t *values,
                                    size_t count, const char *separators, char *out) {
    Work work[MAX_VECTORS];
    __m128i digits[MAX_BATCH];
    int64_t tails[MAX_BATCH];
    struct {
        uint16_t layout, body_length, length, is_unsure;
    } plans[MAX_BATCH];
    work_out(&format, size, values, count, work);
    for (size_t i = 0; i < count; i += LANES) {
        const Work *done = &work[i / LANES];
        TextLayout plan = plan_text(parts_of(&format, values + i * size, size), size, done);
        Words packed = plan.layout | plan.body_length << 16 | plan.length << 32 |
                       (done->is_unsure & INT64_C(1) << 48);
        Words tail = plan.tail | shift_left_by(load_widened((const uint8_t *)separators + i, 1),
                                               8 * (plan.length - plan.body_length - 1));
        store_pairs(digits + i, done->high, done->low);
        memcpy(plans + i, &packed, sizeof packed);
        memcpy(tails + i, &tail, sizeof tail);
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        if (G_UNLIKELY(plans[i].is_unsure)) {
            uint64_t bits = load_bits(values + i * size, size, format.order);
            out = size == 4 ? number_write_float32((uint32_t)bits, out)
                            : number_write_float64(bits, out);
            *out++ = separators[i];
            continue;
        }
        __builtin_prefetch(out + PREFETCH_BYTES, 1);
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
    Work work[MAX_VECTORS];
    Words lengths = {0};
    size_t unsure_lengths = 0;
    work_out(format, size, values, count, work);
    for (size_t i = 0; i < count; i += LANES) {
        const uint8_t *first = values + i * size;
        if (G_UNLIKELY(any_of(work[i / LANES].is_unsure)))
            unsure_lengths += number_kernel_portable.measure_floats(format, first, LANES);
        else
            lengths += plan_text(parts_of(format, first, size), size, &work[i / LANES]).length;
    }
    return sum_lanes(lengths) + unsure_lengths;
}

static char *write_floats(const NumberFormat *format, const uint8_t *values, size_t count,
                          const char *separators, char *out) {
    return format->size == 4 ? write_floats_of(*format, 4, values, count, separators, out)
                             : write_floats_of(*format, 8, values, count, separators, out);
}

static size_t measure_floats(const NumberFormat *format, const uint8_t *values, size_t count) {
    return format->size == 4 ? measure_floats_of(format, 4, values, count)
                             : measure_floats_of(format, 8, values, count);
}
