/* The statistics of each column of numbers or instants. The spread is summed about the mean of each
 * small batch, and batches are merged by the formula of Chan, Golub and LeVeque, so a large offset
 * costs no digits. */
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/number.h"
#include "h5mount/pass.h"
#include "h5mount/reduce.h"
#include "internal.h"

#include <math.h>

#define BATCH 1024
#define SIDE_BY_SIDE 4 /* independent sums, which the processor can work on at once */
#define MOST_TALLIES (32 * KIB)

typedef struct {
    uint64_t count;
    long double sum, squares;            /* the latter about the mean */
    long double extremes[2];             /* the least, and the greatest negated */
    uint8_t stored[2][MAX_NUMBER_BYTES]; /* the same two as they are stored */
} Tally;

typedef struct {
    Wrapper wrapper;
    GArray *leaves;
    Key key;
} Statistics;

typedef struct {
    const Statistics *statistics;
    Tally *tallies; /* for each lane, one for each leaf */
} Counting;

static void merge_moments(Tally *into, uint64_t count, long double sum, long double squares) {
    long double shift = into->count > 0 ? sum / count - into->sum / into->count : 0;
    into->squares += squares + shift * shift * into->count * count / (into->count + count);
    into->sum += sum;
    into->count += count;
}

static void offer_extreme(Tally *tally, unsigned side, long double value, const uint8_t *stored,
                          size_t size) {
    if (!(value >= tally->extremes[side])) {
        tally->extremes[side] = value;
        memcpy(tally->stored[side], stored, size);
    }
}

/* Doubles can round two wide numbers to one, so all that equal the extreme are compared again. */
static void find_extreme(Tally *tally, unsigned side, double extreme, const double *values,
                         const Leaf *leaf, Elements batch, size_t stride) {
    double sign = side == 0 ? 1 : -1;
    double known = (double)tally->extremes[side];
    const Type *base = type_resolved(leaf->type);
    bool is_wide = base->size > sizeof(uint32_t) && base->number.kind != NUMBER_F64;
    for (size_t i = 0;
         i < batch.count && !(sign * extreme > known) && (is_wide || sign * extreme != known); i++)
        if (values[i] == extreme) {
            Datum datum = datum_resolve(leaf->type, batch.data + i * stride + leaf->offset, NULL);
            offer_extreme(tally, side, sign * datum_rank(datum), datum.data, base->size);
            known = (double)tally->extremes[side];
        }
}

/* Instants count as their ticks, by which find_extreme() tells them apart. */
static void to_doubles(const Leaf *leaf, Elements batch, size_t stride, double *values) {
    if (leaf_is_numeric(leaf)) {
        leaf_to_doubles(leaf, batch.data, stride, batch.count, values);
        return;
    }
    for (size_t i = 0; i < batch.count; i++) {
        Datum datum = datum_resolve(leaf->type, batch.data + i * stride + leaf->offset, NULL);
        values[i] = datum.type ? (double)datum_rank(datum) : NAN;
    }
}

static void tally_batch(Tally *tally, const Leaf *leaf, Elements batch, size_t stride) {
    double values[BATCH + SIDE_BY_SIDE];
    to_doubles(leaf, batch, stride, values);
    double sums[SIDE_BY_SIDE] = {0};
    double squares[SIDE_BY_SIDE] = {0};
    double least[SIDE_BY_SIDE];
    double most[SIDE_BY_SIDE];
    uint64_t count = 0;
    for (size_t k = 0; k < SIDE_BY_SIDE; k++) {
        values[batch.count + k] = NAN;
        least[k] = INFINITY;
        most[k] = -INFINITY;
    }
    for (size_t i = 0; i < batch.count; i += SIDE_BY_SIDE)
#pragma GCC unroll 4
        for (size_t k = 0; k < SIDE_BY_SIDE; k++) {
            double value = values[i + k];
            count += !isnan(value);
            sums[k] += isnan(value) ? 0 : value;
            least[k] = value < least[k] ? value : least[k];
            most[k] = value > most[k] ? value : most[k];
        }
    if (count == 0)
        return;
    double sum = sums[0] + sums[1] + sums[2] + sums[3];
    double mean = sum / (double)count;
    double residues[SIDE_BY_SIDE] = {0};
    for (size_t i = 0; i < batch.count; i += SIDE_BY_SIDE)
#pragma GCC unroll 4
        for (size_t k = 0; k < SIDE_BY_SIDE; k++) {
            double deviation = isnan(values[i + k]) ? 0 : values[i + k] - mean;
            residues[k] += deviation;
            squares[k] += deviation * deviation;
        }
    /* The deviations add up to what rounding took from the sum. */
    long double residue = residues[0] + residues[1] + residues[2] + residues[3];
    merge_moments(tally, count, isfinite(sum) ? (long double)mean * count + residue : sum,
                  squares[0] + squares[1] + squares[2] + squares[3] - residue * residue / count);
    find_extreme(tally, 0, MIN(MIN(least[0], least[1]), MIN(least[2], least[3])), values, leaf,
                 batch, stride);
    find_extreme(tally, 1, MAX(MAX(most[0], most[1]), MAX(most[2], most[3])), values, leaf, batch,
                 stride);
}

static void visit(void *context, unsigned lane, const uint8_t *elements, size_t count) {
    const Counting *counting = context;
    const GArray *leaves = counting->statistics->leaves;
    size_t stride = counting->statistics->wrapper.inner->type->size;
    for (size_t done = 0; done < count; done += BATCH)
        for (unsigned i = 0; i < leaves->len; i++)
            tally_batch(
                &counting->tallies[(size_t)lane * leaves->len + i], &g_array_index(leaves, Leaf, i),
                (Elements){.count = MIN(count - done, BATCH), .data = elements + done * stride},
                stride);
}

static void put_optional(const Type *type, const void *value, bool is_present, Buffer *out) {
    memset(buffer_reserve(out, type->size), 0, type->size);
    if (is_present)
        memcpy(out->data + out->length, value, type->base->size);
    out->length += type->size;
    out->data[out->length - 1] = is_present;
}

static void put_record(const Leaf *leaf, const Tally *tally, uint64_t total, Values *result) {
    enum { MIN_MEMBER = 3, MEAN_MEMBER = 5 };
    const Type *extreme = result->type->members[MIN_MEMBER].type;
    uint64_t numbers[] = {heap_add(&result->heap, leaf->name, strlen(leaf->name), 1), tally->count,
                          total - tally->count};
    buffer_put(&result->data, numbers, sizeof numbers);
    for (unsigned side = 0; side < 2; side++) {
        g_auto(Buffer) text = {0};
        datum_put_plain((Datum){type_resolved(leaf->type), tally->stored[side], NULL}, &text);
        uint64_t slot = heap_add(&result->heap, text.data, text.length, 1);
        put_optional(extreme, extreme->variable ? (const void *)&slot : tally->stored[side],
                     tally->count > 0, &result->data);
    }
    double moments[] = {(double)(tally->sum / tally->count),
                        (double)sqrtl(fabsl(tally->squares) / tally->count)};
    /* Instants have no mean that a number could show. */
    bool has_moments = tally->count > 0 && type_resolved(leaf->type)->class != TYPE_INSTANT;
    for (unsigned i = 0; i < G_N_ELEMENTS(moments); i++)
        put_optional(result->type->members[MEAN_MEMBER].type, &moments[i], has_moments,
                     &result->data);
}

static void *compute(Job *job, void *context, Error *error) {
    const Statistics *statistics = context;
    const Array *values = statistics->wrapper.inner;
    size_t leaf_count = statistics->leaves->len;
    unsigned lane_count = (unsigned)CLAMP(MOST_TALLIES / leaf_count, 1, MOST_LANES);
    budgeted Tally *tallies = budget_new(job, lane_count * leaf_count, sizeof(Tally), error);
    if (!tallies)
        return NULL;
    for (size_t i = 0; i < lane_count * leaf_count; i++)
        tallies[i].extremes[0] = tallies[i].extremes[1] = NAN;
    if (!array_pass(job, values, lane_count, visit, &(Counting){statistics, tallies}, error))
        return NULL;
    Values result = {.type = type_ref(statistics->wrapper.array.type), .shape = {1, {leaf_count}}};
    for (size_t i = 0; i < leaf_count; i++) {
        for (const Tally *part = tallies + leaf_count + i; part < tallies + lane_count * leaf_count;
             part += leaf_count) {
            if (part->count > 0)
                merge_moments(&tallies[i], part->count, part->sum, part->squares);
            for (unsigned side = 0; part->count > 0 && side < 2; side++)
                offer_extreme(&tallies[i], side, part->extremes[side], part->stored[side],
                              MAX_NUMBER_BYTES);
        }
        put_record(&g_array_index(statistics->leaves, Leaf, i), &tallies[i],
                   shape_elements(&values->shape), &result);
    }
    return array_of_values(&result);
}

static bool read_statistics(const Array *array, const Access *access, Error *error) {
    static Cache cache = CACHE_INIT_AS("statistics", CACHE_COSTLY);
    g_autoptr(Array) result = cache_get(access->job, &cache, ((const Statistics *)array)->key,
                                        compute, (void *)array, error);
    return result && array_read(result, access, error);
}

static uint64_t whole_cost(const Array *array, const Slab *box G_GNUC_UNUSED) {
    return array_whole_cost(((const Wrapper *)array)->inner);
}

static void statistics_clear(void *self) {
    wrapper_clear(self);
    g_array_unref(((Statistics *)self)->leaves);
}

/* The extremes keep the type of their columns. Where those differ, they are text. */
static Type *record_type(const GArray *leaves, Error *error) {
    g_autoptr(Type) string = type_new_string();
    g_autoptr(Type) whole = type_new_number(NUMBER_U64);
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    const Type *common = type_resolved(g_array_index(leaves, Leaf, 0).type);
    for (unsigned i = 1; i < leaves->len; i++)
        common = type_equal(common, type_resolved(g_array_index(leaves, Leaf, i).type)) ? common
                                                                                        : string;
    g_autoptr(Type) extreme = type_new_optional(common, error);
    g_autoptr(Type) moment = type_new_optional(real, error);
    g_autoptr(Type) record = type_new(TYPE_COMPOUND, 0);
    const Member members[] = {{.name = "name", .type = string},   {.name = "count", .type = whole},
                              {.name = "missing", .type = whole}, {.name = "min", .type = extreme},
                              {.name = "max", .type = extreme},   {.name = "mean", .type = moment},
                              {.name = "std", .type = moment}};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        type_append_member(record, members[i].name, members[i].type);
    return type_finish(record, error) ? g_steal_pointer(&record) : NULL;
}

Array *array_statistics(const Array *array, const char *title, Key key, Error *error) {
    g_autoptr(GArray) leaves = leaves_of(array->type, title, MAX_COLUMNS, error);
    if (!leaves)
        return NULL;
    uint64_t longest = 0;
    for (unsigned i = leaves->len; i-- > 0;) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, i);
        const Type *own = type_resolved(leaf->type);
        if (type_is_number(own) || own->class == TYPE_INSTANT)
            longest = MAX(longest, strlen(leaf->name) + 2 * text_most_bytes(own));
        else
            g_array_remove_index(leaves, i);
    }
    g_autoptr(Type) type = leaves->len > 0
                               ? record_type(leaves, error)
                               : fail_null(error, ENOENT, "@stats needs numbers, and it has none");
    if (!type)
        return NULL;
    Statistics *statistics = wrapper_new(sizeof *statistics, statistics_clear, array, type);
    Array *result = &statistics->wrapper.array;
    array_reshape(result, &(Shape){1, {leaves->len}});
    statistics->leaves = g_steal_pointer(&leaves);
    statistics->key = key_with_bytes(key, array->shape.dims, array->shape.rank * sizeof(uint64_t));
    result->read = read_statistics;
    result->cost = whole_cost;
    result->heap_guess = longest + 3 * (uint64_t)SLOT_BYTES;
    result->is_made_whole = true;
    result->is_resident = false;
    return result;
}
