/* The loops of a reduction. Values become doubles, with NaN for what is missing, and then go into
 * one place, into as many places side by side, or wherever their codes say. The first two
 * use vector instructions. */
#include "totals.h"

#include "h5mount/number.h"
#include "small_sums.h"

#include <math.h>
#include <string.h>

#define EXACT_BITS 53 /* of a whole number in a double */
#define LANES 2 /* as many as every processor has; wider comparisons would be done one by one */

typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double))));
typedef int64_t LaneMask __attribute__((vector_size(LANES * sizeof(double))));

static bool is_whole(const Type *type) {
    type = type_resolved(type);
    return type_is_boolean(type) || (type_is_number(type) && !type->number.is_float);
}

static bool is_extreme(Operation operation) {
    return operation == REDUCE_MIN || operation == REDUCE_MAX;
}

bool operation_takes(Operation operation, const Type *type) {
    const Type *resolved = type_resolved(type);
    /* A producer's categories are labels, even if they look like numbers. */
    if (operation != REDUCE_COUNT && type->categories && !type->categories->is_only_for_speed)
        return false;
    return operation == REDUCE_COUNT || type_is_number(resolved) || type_is_boolean(resolved) ||
           resolved->class == TYPE_DURATION ||
           (resolved->class == TYPE_INSTANT && is_extreme(operation));
}

static unsigned bits_of_sum(const Type *type, const Intake *intake) {
    return 8 * (unsigned)type_resolved(type)->size + g_bit_storage(intake->most_values);
}

/* The size of one of `small_sums`, or 0 if they will not do. */
static size_t small_size_for(Operation operation, const Type *type, const Intake *intake) {
    bool is_plain = type_is_number(type) && type->number.kind != NUMBER_OTHER &&
                    !type->number.is_float &&
                    type->number.order == (G_BYTE_ORDER == G_BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE);
    if (!is_plain || !intake->is_regular || (operation != REDUCE_SUM && operation != REDUCE_MEAN))
        return 0;
    unsigned bits = bits_of_sum(type, intake);
    return bits < 32 ? sizeof(int32_t) : bits < 64 ? sizeof(int64_t) : 0;
}

static bool needs_exact(Operation operation, const Type *type, const Intake *intake) {
    return operation == REDUCE_SUM && is_whole(type) && bits_of_sum(type, intake) > EXACT_BITS;
}

size_t totals_bytes(Operation operation, const Type *type, const Intake *intake) {
    size_t small_size = small_size_for(operation, type, intake);
    if (small_size > 0)
        return small_size;
    return (operation == REDUCE_STD ? 4 : 2 + needs_exact(operation, type, intake)) *
               sizeof(double) +
           (is_extreme(operation) ? type_resolved(type)->size : 0);
}

void totals_init(Totals *totals, Operation operation, const Leaf *leaf, uint64_t places,
                 const Intake *intake) {
    *totals = (Totals){.operation = operation,
                       .leaf = leaf,
                       .small_size = small_size_for(operation, leaf->type, intake),
                       .common_count = intake->most_values};
    if (totals->small_size > 0) {
        totals->small_sums = g_malloc0(places * totals->small_size);
        return;
    }
    totals->counts = g_new0(double, places + LANES);
    if (needs_exact(operation, leaf->type, intake))
        totals->exact = g_new0(__int128, places);
    else
        totals->sums = g_new0(double, places + LANES);
    if (operation == REDUCE_STD) {
        totals->squares = g_new0(double, places);
        totals->firsts = g_new0(double, places);
    }
    if (is_extreme(operation))
        totals->stored = g_malloc0(places * type_resolved(leaf->type)->size);
}

void totals_clear(Totals *totals) {
    g_free(totals->counts);
    g_free(totals->sums);
    g_free(totals->squares);
    g_free(totals->firsts);
    g_free(totals->exact);
    g_free(totals->stored);
    g_free(totals->small_sums);
}

static Datum datum_at(const Totals *totals, const Run *run, size_t i) {
    return datum_resolve(totals->leaf->type, run->elements + i * run->stride + totals->leaf->offset,
                         NULL);
}

/* Doubles can round two wide values to one, so those that tie are compared again. */
static void offer_extreme(Totals *totals, const Run *run, size_t i, double value, uint64_t place) {
    int sign = totals->operation == REDUCE_MIN ? 1 : -1;
    if (totals->counts[place] > 0 && sign * value > sign * totals->sums[place])
        return;
    Datum datum = datum_at(totals, run, i);
    uint8_t *stored = totals->stored + place * datum.type->size;
    if (totals->counts[place] > 0 && value == totals->sums[place] &&
        (datum.type->size <= sizeof(float) ||
         sign * datum_rank(datum) >= sign * datum_rank((Datum){datum.type, stored, NULL})))
        return;
    totals->counts[place] = 1;
    totals->sums[place] = value;
    memcpy(stored, datum.data, datum.type->size);
}

static void add_one_by_one(Totals *totals, const Run *run, const double *values) {
    for (size_t i = 0; i < run->count; i++) {
        double value = values[i];
        if (isnan(value) || (run->codes && run->codes[i] < 0))
            continue;
        uint64_t place = run->place + (run->codes ? (uint64_t)run->codes[i] : i * run->step);
        if (totals->stored) {
            offer_extreme(totals, run, i, value, place);
            continue;
        }
        double weight = run->weights ? run->weights[i * run->weight_step] : 1;
        /* Deviations from a value of the same size lose no digits to a large offset. */
        if (totals->squares) {
            totals->firsts[place] = totals->counts[place] > 0 ? totals->firsts[place] : value;
            value -= totals->firsts[place];
            totals->squares[place] += value * value * weight;
        }
        totals->counts[place] += weight;
        if (!totals->exact)
            totals->sums[place] += value * weight;
        else if (fabs(value) < 0x1p53)
            totals->exact[place] += (int64_t)value;
        else
            totals->exact[place] += (__int128)datum_exact(datum_at(totals, run, i));
    }
}

/* `values` is padded with NaN to a whole number of lanes, and the totals have room for that. */
static void add_in_lanes(Totals *totals, const Run *run, const double *values) {
    double weight = run->weights ? *run->weights : 1;
    double *all_sums = totals->sums + run->place;
    double *all_counts = totals->counts + run->place;
    Lanes own_sums = {0};
    Lanes own_counts = {0};
    for (size_t i = 0, count = run->count, step = run->step; i < count; i += LANES) {
        Lanes some = *(const Lanes *)(values + i);
        LaneMask is_there = some == some; /* NOLINT(misc-redundant-expression): false for NaN */
        Lanes sums = (Lanes)((LaneMask)some & is_there);
        Lanes counts = (Lanes)((LaneMask)(Lanes){1, 1} & is_there);
        if (step) {
            *(Lanes *)(all_sums + i) += sums * weight;
            *(Lanes *)(all_counts + i) += counts * weight;
        } else {
            own_sums += sums;
            own_counts += counts;
        }
    }
    *all_sums += (own_sums[0] + own_sums[1]) * weight;
    *all_counts += (own_counts[0] + own_counts[1]) * weight;
}

static void add_by_codes(Totals *totals, const Run *run, const double *values) {
    double *sums = totals->sums + run->place;
    double *counts = totals->counts + run->place;
    const int32_t *codes = run->codes;
    for (size_t i = 0; i < run->count; i++)
        if (!isnan(values[i]) && codes[i] >= 0) {
            sums[codes[i]] += values[i];
            counts[codes[i]]++;
        }
}

void totals_add(Totals *totals, const Run *run) {
    if (totals->small_sums) {
        small_sums_add(totals, run);
        return;
    }
    double values[TOTALS_AT_ONCE + LANES];
    if (operation_takes(REDUCE_MIN, totals->leaf->type))
        leaf_to_doubles(totals->leaf, run->elements, run->stride, run->count, values);
    else
        for (size_t i = 0; i < run->count; i++)
            values[i] = datum_at(totals, run, i).type ? 0 : NAN;
    for (size_t i = 0; i < LANES; i++)
        values[run->count + i] = NAN;
    bool only_sums = !totals->stored && !totals->squares && !totals->exact;
    if (only_sums && run->codes && !run->weights)
        add_by_codes(totals, run, values);
    else if (only_sums && !run->codes && (!run->weights || run->weight_step == 0))
        add_in_lanes(totals, run, values);
    else
        add_one_by_one(totals, run, values);
}

Type *totals_type(Operation operation, const Type *type, bool may_be_empty, Error *error) {
    const Type *resolved = type_resolved(type);
    if (operation == REDUCE_COUNT)
        return type_new_number(NUMBER_I64);
    bool is_unsigned = type_is_number(resolved) && !resolved->number.is_signed;
    g_autoptr(Type) result = is_extreme(operation) ? type_ref(resolved)
                             : operation != REDUCE_SUM || !is_whole(type)
                                 ? type_new_number(NUMBER_F64)
                                 : type_new_number(is_unsigned ? NUMBER_U64 : NUMBER_I64);
    bool can_be_missing = may_be_empty || type_can_be_missing(type) || !is_whole(type);
    return can_be_missing ? type_new_optional(result, error) : g_steal_pointer(&result);
}

static bool put_whole(__int128 sum, const Type *type, uint8_t *out, Error *error) {
    uint64_t bits = (uint64_t)sum;
    memcpy(out, &bits, sizeof bits);
    return sum == (type->number.is_signed ? (__int128)(int64_t)bits : (__int128)bits) ||
           fail(error, EIO, "the sum overflows 64 bits; @mean and @count give it roughly");
}

static __int128 whole_result(const Totals *totals, uint64_t place) {
    if (totals->small_sums)
        return small_sum_at(totals, place);
    return totals->exact ? totals->exact[place] : (int64_t)totals->sums[place];
}

static double real_result(const Totals *totals, uint64_t place) {
    if (totals->small_sums)
        return (double)small_sum_at(totals, place) / (double)totals->common_count;
    double mean = totals->sums[place] / totals->counts[place];
    if (totals->operation != REDUCE_STD)
        return totals->operation == REDUCE_MEAN ? mean : totals->sums[place];
    double variance = totals->squares[place] / totals->counts[place] - mean * mean;
    return sqrt(variance < 0 ? 0 : variance);
}

bool totals_put(const Totals *totals, const Type *type, uint64_t places, uint8_t *out,
                size_t stride, Error *error) {
    const Type *base = type_resolved(type);
    for (uint64_t place = 0; place < places; place++, out += stride) {
        double count = totals->small_sums ? (double)totals->common_count : totals->counts[place];
        if (totals->operation == REDUCE_COUNT)
            memcpy(out, &(int64_t){(int64_t)count}, sizeof(int64_t));
        if (totals->operation == REDUCE_COUNT || count == 0)
            continue;
        if (totals->stored)
            memcpy(out, totals->stored + place * base->size, base->size);
        else if (base->number.is_float)
            memcpy(out, &(double){real_result(totals, place)}, sizeof(double));
        else if (!put_whole(whole_result(totals, place), base, out, error))
            return false;
        if (type != base)
            out[base->size] = true;
    }
    return true;
}
