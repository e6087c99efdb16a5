/* The loops of a reduction. Values become doubles, with NaN for what is missing, and then go into
 * one place, into as many places side by side, or wherever their codes say. The first two
 * use vector instructions. */
#include "totals.h"

#include "../internal.h"
#include "h5mount/number.h"

#include <math.h>
#include <string.h>

#define FEW_VALUES 2
#define EXACT_BITS 53 /* of a whole number in a double */
#define LANES 2 /* as many as every processor has; wider comparisons would be done one by one */

#define PADDING ((size_t)2 * LANES)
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
    bool is_plain = is_native(type, type->number.kind) && type->number.kind != NUMBER_OTHER &&
                    !type->number.is_float;
    if (!is_plain || !intake->is_regular || (operation != REDUCE_SUM && operation != REDUCE_MEAN))
        return 0;
    unsigned bits = bits_of_sum(type, intake);
    return bits < 32 ? sizeof(int32_t) : bits < 64 ? sizeof(int64_t) : 0;
}

static bool needs_exact(Operation operation, const Type *type, const Intake *intake) {
    return operation == REDUCE_SUM && is_whole(type) && bits_of_sum(type, intake) > EXACT_BITS;
}

static bool is_partial(const Type *type) {
    return type->class == TYPE_OPAQUE;
}

static bool needs_moments(Operation operation, const Type *type, const Intake *intake) {
    return operation == REDUCE_STD || operation == REDUCE_ALL_WAYS ||
           (operation == REDUCE_MEAN && (intake->is_weighted || is_partial(type)));
}

static bool needs_bound(Operation operation, unsigned side) {
    return operation == REDUCE_ALL_WAYS || operation == (side == 0 ? REDUCE_MIN : REDUCE_MAX);
}

size_t totals_bytes(Operation operation, const Type *type, const Intake *intake) {
    size_t bounds = (needs_bound(operation, 0) + needs_bound(operation, 1)) *
                    (sizeof(double) + type_resolved(type)->size);
    if (needs_moments(operation, type, intake) || bounds > 0)
        return bounds + (is_extreme(operation) ? 0 : sizeof(Moments));
    return small_size_for(operation, type, intake)
               ?: (2 + needs_exact(operation, type, intake)) * sizeof(double);
}

void totals_init(Totals *totals, Operation operation, const Leaf *leaf, uint64_t places,
                 const Intake *intake) {
    *totals = (Totals){.operation = operation,
                       .leaf = leaf,
                       .small_size = small_size_for(operation, leaf->type, intake),
                       .common_count = intake->most_values};
    for (unsigned side = 0; side < 2; side++)
        if (needs_bound(operation, side)) {
            /* A double with all bits set is a NaN. */
            totals->bounds[side] =
                memset(g_new(double, places), UINT8_MAX, places * sizeof(double));
            totals->stored[side] = g_malloc0(places * type_resolved(leaf->type)->size);
        }
    if (totals->small_size > 0) {
        totals->small_sums = g_malloc0(places * totals->small_size);
    } else if (needs_moments(operation, leaf->type, intake)) {
        totals->moments = g_new0(Moments, places);
    } else if (!is_extreme(operation)) {
        totals->counts = g_new0(double, places + LANES);
        totals->exact =
            needs_exact(operation, leaf->type, intake) ? g_new0(__int128, places) : NULL;
        totals->sums = totals->exact ? NULL : g_new0(double, places + LANES);
    }
}

void totals_clear(Totals *totals) {
    void *all[] = {totals->counts,    totals->sums,      totals->exact,
                   totals->moments,   totals->bounds[0], totals->bounds[1],
                   totals->stored[0], totals->stored[1], totals->small_sums};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
}

static Datum datum_at(const Totals *totals, const Run *run, size_t i) {
    return datum_resolve(totals->leaf->type, run->elements + i * run->stride + totals->leaf->offset,
                         NULL);
}

/* Doubles can round two wide values to one, so those that tie are compared again. */
static void offer_bound(Totals *totals, unsigned side, const Run *run, size_t i, double value,
                        uint64_t place) {
    int sign = side == 0 ? 1 : -1;
    double *bound = &totals->bounds[side][place];
    if (sign * value > *bound)
        return;
    Datum datum = datum_at(totals, run, i);
    uint8_t *stored = totals->stored[side] + place * datum.type->size;
    if (sign * value == *bound &&
        (datum.type->size <= sizeof(float) ||
         sign * datum_rank(datum) >= sign * datum_rank((Datum){datum.type, stored, NULL})))
        return;
    *bound = sign * value;
    memcpy(stored, datum.data, datum.type->size);
}

static void merge_moments(Moments *into, Moments other) {
    if (into->count == 0)
        into->shift = other.shift;
    long double apart = (long double)other.shift - into->shift;
    into->squares += other.squares + apart * (2 * other.sum + apart * other.count);
    into->sum += other.sum + apart * other.count;
    into->count += other.count;
}

static Moments moments_of(double value, double weight) {
    return isfinite(value) ? (Moments){0, 0, weight, value} : (Moments){value, NAN, weight, 0};
}

static void add_one_by_one(Totals *totals, const Run *run, const double *values) {
    for (size_t i = 0; i < run->count; i++) {
        double value = values[i];
        double weight = run->weights ? run->weights[i * run->weight_step] : 1;
        if (isnan(value) || weight == 0 || (run->codes && run->codes[i] < 0))
            continue;
        uint64_t place = run->place + (run->codes ? (uint64_t)run->codes[i] : i * run->step);
        for (unsigned side = 0; side < 2; side++)
            if (totals->bounds[side])
                offer_bound(totals, side, run, i, value, place);
        if (totals->moments) {
            Moments own = moments_of(value, weight);
            if (is_partial(totals->leaf->type))
                memcpy(&own, datum_at(totals, run, i).data, sizeof own);
            if (own.count > 0)
                merge_moments(&totals->moments[place], own);
        }
        if (totals->counts)
            totals->counts[place] += weight;
        if (totals->sums)
            totals->sums[place] += value * weight;
        if (totals->exact)
            totals->exact[place] += fabs(value) < 0x1p53
                                        ? (int64_t)value
                                        : (__int128)datum_exact(datum_at(totals, run, i));
    }
}

/* A NaN in `some` is never the lesser. */
static inline Lanes lesser(Lanes some, Lanes least) {
    LaneMask is_less = some < least;
    return (Lanes)(((LaneMask)some & is_less) | ((LaneMask)least & ~is_less));
}

/* NOLINTBEGIN(misc-redundant-expression): a NaN does not equal itself. */

/* `bound` is the least of the values, with the sign of this side. */
static void offer_bounds(Totals *totals, unsigned side, const Run *run, const double *values,
                         double bound) {
    double sign = side == 0 ? 1 : -1;
    const double *known = &totals->bounds[side][run->place];
    const Type *type = type_resolved(totals->leaf->type);
    bool is_wide = type->size > sizeof(float) && type->number.kind != NUMBER_F64;
    for (size_t i = 0; i < run->count && !(bound > *known) && (is_wide || bound != *known); i++)
        if (sign * values[i] == bound)
            offer_bound(totals, side, run, i, values[i], run->place);
}

/* Each comparison waits for the one before it, so both sides together take no longer than one. */
static void bound_in_lanes(Totals *totals, const Run *run, const double *values) {
    Lanes none = {INFINITY, INFINITY};
    Lanes a[2] = {none, none};
    Lanes b[2] = {none, none};
    for (size_t i = 0; i < run->count; i += PADDING) {
        Lanes first = *(const Lanes *)(values + i);
        Lanes second = *(const Lanes *)(values + i + LANES);
        a[0] = lesser(first, a[0]);
        a[1] = lesser(-first, a[1]);
        b[0] = lesser(second, b[0]);
        b[1] = lesser(-second, b[1]);
    }
    for (unsigned side = 0; side < 2; side++) {
        Lanes least = lesser(a[side], b[side]);
        if (totals->bounds[side])
            offer_bounds(totals, side, run, values, MIN(least[0], least[1]));
    }
}

typedef struct {
    Lanes counts, sums, squares;
} LaneMoments;

/* `weights` is NULL where each value counts once. */
static inline void add_lanes(LaneMoments *into, Lanes some, const double *weights) {
    LaneMask is_there = some == some;
    Lanes counts =
        (Lanes)((LaneMask)(weights ? *(const Lanes *)weights : (Lanes){1, 1}) & is_there);
    some = (Lanes)((LaneMask)some & (weights ? counts > 0 : is_there));
    Lanes weighed = weights ? some * counts : some;
    into->counts += counts;
    into->sums += weighed;
    into->squares += weighed * some;
}

/* The moments about `shift` of values that go into one place. */
static Moments moments_in_lanes(const Run *run, const double *values, double shift) {
    LaneMoments a = {0};
    LaneMoments b = {0};
    const double *each = run->weight_step ? run->weights : NULL;
    for (size_t i = 0; each && i < run->count; i += PADDING) {
        add_lanes(&a, *(const Lanes *)(values + i) - shift, each + i);
        add_lanes(&b, *(const Lanes *)(values + i + LANES) - shift, each + i + LANES);
    }
    for (size_t i = 0; !each && i < run->count; i += PADDING) {
        add_lanes(&a, *(const Lanes *)(values + i) - shift, NULL);
        add_lanes(&b, *(const Lanes *)(values + i + LANES) - shift, NULL);
    }
    double weight = run->weights && !each ? *run->weights : 1;
    return (Moments){weight * (a.sums[0] + a.sums[1] + b.sums[0] + b.sums[1]),
                     weight * (a.squares[0] + a.squares[1] + b.squares[0] + b.squares[1]),
                     weight * (a.counts[0] + a.counts[1] + b.counts[0] + b.counts[1]), shift};
}

/* A spread is summed about a value that lies well within it, or else again about the run's own
 * mean. What rounding took from that mean comes back as the sum of the deviations. */
static void add_moments_in_lanes(Totals *totals, const Run *run, const double *values) {
    Moments *into = &totals->moments[run->place];
    Moments own = moments_in_lanes(run, values, into->shift);
    double mean = (double)(own.shift + own.sum / own.count);
    bool is_near = into->count > 0 &&
                   (totals->operation == REDUCE_MEAN ||
                    (isfinite(own.squares) && 4 * own.sum * own.sum <= own.squares * own.count));
    if (isfinite(mean) && !is_near)
        own = moments_in_lanes(run, values, mean);
    if (own.count > 0)
        merge_moments(into, own);
}

/* `values` is padded with NaN to a whole number of lanes, and the totals have room for that. */
static void add_in_lanes(Totals *totals, const Run *run, const double *values) {
    double *all_sums = totals->sums + run->place;
    double *all_counts = totals->counts + run->place;
    Lanes own_sums = {0};
    Lanes own_counts = {0};
    for (size_t i = 0, count = run->count, step = run->step; i < count; i += LANES) {
        Lanes some = *(const Lanes *)(values + i);
        LaneMask is_there = some == some;
        Lanes sums = (Lanes)((LaneMask)some & is_there);
        Lanes counts = (Lanes)((LaneMask)(Lanes){1, 1} & is_there);
        if (step) {
            *(Lanes *)(all_sums + i) += sums;
            *(Lanes *)(all_counts + i) += counts;
        } else {
            own_sums += sums;
            own_counts += counts;
        }
    }
    *all_sums += own_sums[0] + own_sums[1];
    *all_counts += own_counts[0] + own_counts[1];
}

/* NOLINTEND(misc-redundant-expression) */

/* The values are floats of `size` bytes, which the compiler knows at each call. */
static inline __attribute__((always_inline)) void
add_floats_by_codes(Totals *totals, const Run *run, const uint8_t *at, size_t size, size_t stride) {
    double *sums = totals->sums + run->place;
    double *counts = totals->counts + run->place;
    for (const int32_t *code = run->codes, *end = code + run->count; code < end;
         code++, at += stride) {
        double value = size == sizeof(float) ? *(float *)memcpy(&(float){0}, at, sizeof(float))
                                             : *(double *)memcpy(&(double){0}, at, sizeof(double));
        if (!isnan(value) && *code >= 0) {
            sums[*code] += value;
            counts[*code]++;
        }
    }
}

static void add_by_codes(Totals *totals, const Run *run, const double *values) {
    add_floats_by_codes(totals, run, (const uint8_t *)values, sizeof *values, sizeof *values);
}

/* Threads add in turns, so that a sum does not depend on their number. A turn is much shorter where
 * floats are taken as they lie. False if the run needs more than that. */
static bool add_unconverted(Totals *totals, const Run *run) {
    if (!totals->sums || !run->codes || run->weights || run->mask)
        return false;
    const uint8_t *first = run->elements + totals->leaf->offset;
    if (is_native(totals->leaf->type, NUMBER_F32))
        add_floats_by_codes(totals, run, first, sizeof(float), run->stride);
    else if (is_native(totals->leaf->type, NUMBER_F64))
        add_floats_by_codes(totals, run, first, sizeof(double), run->stride);
    else
        return false;
    totals->present += run->count;
    return true;
}

void totals_add(Totals *totals, const Run *run) {
    if (totals->small_sums) {
        small_sums_add(totals, run);
        return;
    }
    if (add_unconverted(totals, run))
        return;
    double values[TOTALS_AT_ONCE + PADDING];
    if (operation_takes(REDUCE_MIN, totals->leaf->type))
        leaf_to_doubles(totals->leaf, run->elements, run->stride, run->count, values);
    else
        for (size_t i = 0; i < run->count; i++)
            values[i] = datum_at(totals, run, i).type ? 0 : NAN;
    for (size_t i = 0; i < PADDING; i++)
        values[run->count + i] = NAN;
    totals->present += run->weights ? (uint64_t)*run->weights : run->count;
    for (size_t i = 0; run->mask && i < run->count; i++) {
        values[i] = run->mask[i] ? values[i] : NAN;
        totals->present -= !run->mask[i];
    }
    if (totals->sums && !run->weights) {
        (run->codes ? add_by_codes : add_in_lanes)(totals, run, values);
    } else if (totals->counts || run->codes || run->step || run->count < FEW_VALUES ||
               is_partial(totals->leaf->type)) {
        add_one_by_one(totals, run, values);
    } else {
        if (totals->bounds[0] || totals->bounds[1])
            bound_in_lanes(totals, run, values);
        if (totals->moments)
            add_moments_in_lanes(totals, run, values);
    }
}

static Type *opaque_type(size_t size, Error *error) {
    g_autoptr(Type) type = type_new(TYPE_OPAQUE, size);
    return type_finish(type, error) ? g_steal_pointer(&type) : NULL;
}

Type *totals_type(const Reduction *reduction, const Type *type, bool may_be_empty, Error *error) {
    Operation operation = reduction->operation;
    const Type *resolved = type_resolved(type);
    if (operation == REDUCE_COUNT)
        return type_new_number(NUMBER_I64);
    if (operation == REDUCE_ALL_WAYS)
        return opaque_type(sizeof(Summary) + 2 * resolved->size, error);
    if (reduction->is_partial && (operation == REDUCE_MEAN || operation == REDUCE_STD))
        return opaque_type(sizeof(Moments), error);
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

static Moments moments_at(const Totals *totals, uint64_t place) {
    if (totals->small_sums)
        return (Moments){.sum = small_sum_at(totals, place), .count = (double)totals->common_count};
    if (totals->counts)
        return (Moments){.sum = totals->sums ? totals->sums[place] : 0,
                         .count = totals->counts[place]};
    return totals->moments
               ? totals->moments[place]
               : (Moments){.count = !isnan(totals->bounds[totals->operation == REDUCE_MAX][place])};
}

static double real_result(Moments moments, Operation operation) {
    long double mean = moments.sum / moments.count;
    if (operation == REDUCE_STD)
        return (double)sqrtl(fabsl(moments.squares / moments.count - mean * mean));
    if (operation == REDUCE_SUM)
        return (double)moments.sum;
    /* To divide in more digits would round twice. */
    return moments.shift == 0 ? (double)moments.sum / moments.count
                              : (double)(moments.shift + mean);
}

static void put_summary(const Totals *totals, Moments moments, uint8_t *out) {
    size_t size = type_resolved(totals->leaf->type)->size;
    Summary summary = {(uint64_t)moments.count, totals->present - (uint64_t)moments.count,
                       real_result(moments, REDUCE_MEAN), real_result(moments, REDUCE_STD)};
    out = mempcpy(out, &summary, sizeof summary);
    memcpy(mempcpy(out, totals->stored[0], size), totals->stored[1], size);
}

bool totals_put(const Totals *totals, const Type *type, uint64_t places, uint8_t *out,
                size_t stride, Error *error) {
    const Type *base = type_resolved(type);
    Operation operation = totals->operation;
    for (uint64_t place = 0; place < places; place++, out += stride) {
        Moments moments = moments_at(totals, place);
        if (operation == REDUCE_COUNT)
            memcpy(out, &(int64_t){(int64_t)moments.count}, sizeof(int64_t));
        else if (operation == REDUCE_ALL_WAYS)
            put_summary(totals, moments, out);
        else if (moments.count == 0)
            continue;
        else if (is_partial(type))
            memcpy(out, &moments, sizeof moments);
        else if (is_extreme(operation))
            memcpy(out, totals->stored[operation == REDUCE_MAX] + place * base->size, base->size);
        else if (base->number.is_float)
            memcpy(out, &(double){real_result(moments, operation)}, sizeof(double));
        else if (!put_whole(whole_result(totals, place), base, out, error))
            return false;
        if (type != base)
            out[base->size] = true;
    }
    return true;
}
