/* The loops of a reduction. Values become doubles, with NaN for what is missing, and then go into
 * one place, into as many places side by side, or wherever their codes say. The first two are
 * written so that the compiler turns them into vector instructions. */
#include "totals.h"

#include "h5mount/number.h"

#include <math.h>
#include <string.h>

#define EXACT_BITS 53 /* of a whole number in a double */
#define LANES 4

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

size_t totals_bytes(Operation operation, const Type *type) {
    return (operation == REDUCE_STD ? 4 : 2) * sizeof(double) +
           (is_extreme(operation) ? type_resolved(type)->size : 0);
}

void totals_init(Totals *totals, Operation operation, const Leaf *leaf, uint64_t places,
                 uint64_t most_values) {
    const Type *type = type_resolved(leaf->type);
    bool needs_exact = operation == REDUCE_SUM && is_whole(type) &&
                       8 * type->size + g_bit_storage(most_values) > EXACT_BITS;
    size_t padded = places + LANES;
    *totals = (Totals){operation,
                       leaf,
                       g_new0(double, padded),
                       needs_exact ? NULL : g_new0(double, padded),
                       operation == REDUCE_STD ? g_new0(double, places) : NULL,
                       operation == REDUCE_STD ? g_new0(double, places) : NULL,
                       needs_exact ? g_new0(__int128, places) : NULL,
                       is_extreme(operation) ? g_malloc0(places * type->size) : NULL};
}

void totals_clear(Totals *totals) {
    g_free(totals->counts);
    g_free(totals->sums);
    g_free(totals->squares);
    g_free(totals->firsts);
    g_free(totals->exact);
    g_free(totals->stored);
}

static Datum datum_at(const Totals *totals, const Run *run, size_t i) {
    return datum_resolve(totals->leaf->type, run->elements + i * run->stride + totals->leaf->offset,
                         NULL);
}

static long double exactly(Datum datum) {
    int64_t ticks = 0;
    if (!type_has_ticks(datum.type))
        return datum_exact(datum);
    memcpy(&ticks, datum.data, sizeof ticks);
    return ticks;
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
         sign * exactly(datum) >= sign * exactly((Datum){datum.type, stored, NULL})))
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
        /* Deviations from a value of the same size lose no digits to a large offset. */
        if (totals->squares) {
            totals->firsts[place] = totals->counts[place] > 0 ? totals->firsts[place] : value;
            value -= totals->firsts[place];
            totals->squares[place] += value * value;
        }
        double weight = run->weights ? run->weights[i * run->weight_step] : 1;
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
    Lanes own_sums = {0};
    Lanes own_counts = {0};
    for (size_t i = 0; i < run->count; i += LANES) {
        Lanes some = *(const Lanes *)(values + i);
        LaneMask is_there = some == some; /* NOLINT(misc-redundant-expression): false for NaN */
        Lanes sums = (Lanes)((LaneMask)some & is_there);
        Lanes counts = (Lanes)((LaneMask)(Lanes){1, 1, 1, 1} & is_there);
        if (run->step) {
            *(Lanes *)(totals->sums + run->place + i) += sums * weight;
            *(Lanes *)(totals->counts + run->place + i) += counts * weight;
        } else {
            own_sums += sums;
            own_counts += counts;
        }
    }
    totals->sums[run->place] += (own_sums[0] + own_sums[1] + own_sums[2] + own_sums[3]) * weight;
    totals->counts[run->place] +=
        (own_counts[0] + own_counts[1] + own_counts[2] + own_counts[3]) * weight;
}

void totals_add(Totals *totals, const Run *run) {
    double values[TOTALS_AT_ONCE + LANES];
    if (operation_takes(REDUCE_MIN, totals->leaf->type))
        leaf_to_doubles(totals->leaf, run->elements, run->stride, run->count, values);
    else
        for (size_t i = 0; i < run->count; i++)
            values[i] = datum_at(totals, run, i).type ? 0 : NAN;
    for (size_t i = 0; i < LANES; i++)
        values[run->count + i] = NAN;
    bool is_plain = !run->codes && !totals->stored && !totals->squares && !totals->exact &&
                    (!run->weights || run->weight_step == 0);
    (is_plain ? add_in_lanes : add_one_by_one)(totals, run, values);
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

static double real_result(const Totals *totals, uint64_t place) {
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
        if (totals->operation == REDUCE_COUNT)
            memcpy(out, &(int64_t){(int64_t)totals->counts[place]}, sizeof(int64_t));
        if (totals->operation == REDUCE_COUNT || totals->counts[place] == 0)
            continue;
        if (totals->stored)
            memcpy(out, totals->stored + place * base->size, base->size);
        else if (base->number.is_float)
            memcpy(out, &(double){real_result(totals, place)}, sizeof(double));
        else if (!put_whole(totals->exact ? totals->exact[place] : (int64_t)totals->sums[place],
                            base, out, error))
            return false;
        if (type != base)
            out[base->size] = true;
    }
    return true;
}
