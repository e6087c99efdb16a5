/* Counts values in equal bins. Each holds its lower edge, and the last its upper one too. */
#include "../internal.h"
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/pass.h"
#include "h5mount/reduce.h"

#include <math.h>

#define BATCH 1024
#define MOST_COUNTERS MIB

typedef struct {
    Wrapper wrapper;
    double range[2]; /* NaN unless it was given */
    Key key;
} Histogram;

typedef struct {
    Leaf leaf;
    uint64_t bin_count;
    double ranges[MOST_LANES][2];
    double *edges;    /* NULL while the range is being found */
    uint64_t *counts; /* for each lane, one for each bin */
} Binning;

static void count_value(const Binning *binning, uint64_t *counts, double value) {
    const double *edges = binning->edges;
    uint64_t last = binning->bin_count - 1;
    if (!(value >= edges[0] && value <= edges[last + 1]))
        return;
    /* The quotient can be a little off, and the edges that are shown decide. */
    double guess = (value - edges[0]) / (edges[last + 1] - edges[0]) * (double)binning->bin_count;
    uint64_t bin = guess < (double)last ? (uint64_t)guess : last;
    while (value < edges[bin])
        bin--;
    while (bin < last && value >= edges[bin + 1])
        bin++;
    counts[bin]++;
}

static void visit(void *context, unsigned lane, const uint8_t *elements, size_t count) {
    Binning *binning = context;
    size_t size = binning->leaf.type->size;
    double *range = binning->ranges[lane];
    double values[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t some = MIN(count - done, BATCH);
        leaf_to_doubles(&binning->leaf, elements + done * size, size, some, values);
        for (size_t i = 0; !binning->edges && i < some; i++) {
            range[0] = values[i] < range[0] ? values[i] : range[0];
            range[1] = values[i] > range[1] ? values[i] : range[1];
        }
        for (size_t i = 0; binning->edges && i < some; i++)
            count_value(binning, binning->counts + lane * binning->bin_count, values[i]);
    }
}

static bool find_range(Job *job, const Array *values, Binning *binning, double range[2],
                       Error *error) {
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        memcpy(binning->ranges[lane], (double[]){INFINITY, -INFINITY},
               sizeof binning->ranges[lane]);
    if (!array_pass(job, values, MOST_LANES, visit, binning, error))
        return false;
    for (unsigned lane = 0; lane < MOST_LANES; lane++) {
        range[0] = fmin(range[0], binning->ranges[lane][0]);
        range[1] = fmax(range[1], binning->ranges[lane][1]);
    }
    if (range[0] > range[1])
        memcpy(range, (double[]){0, 1}, 2 * sizeof *range);
    return isfinite(range[1] - range[0]) ||
           fail(error, EIO,
                "its values reach to infinity; set the ends first, as in @range=0..100");
}

static bool is_single(const Type *type) {
    return type_resolved(type)->number.kind == NUMBER_F32;
}

static void *compute(Job *job, void *context, Error *error) {
    const Histogram *histogram = context;
    const Array *values = histogram->wrapper.inner;
    uint64_t bins = histogram->wrapper.array.shape.dims[0];
    Binning binning = {.leaf.type = values->type, .bin_count = bins};
    double range[] = {histogram->range[0], histogram->range[1]};
    if (isnan(range[0]) && !find_range(job, values, &binning, range, error))
        return NULL;
    double widening = range[0] == range[1] ? 0.5 : 0;
    double step = (range[1] - range[0] + 2 * widening) / (double)bins;
    unsigned lanes = (unsigned)CLAMP(MOST_COUNTERS / bins, 1, MOST_LANES);
    budgeted double *edges = binning.edges = budget_new(job, bins + 1, sizeof *edges, error);
    budgeted uint64_t *counts = binning.counts =
        edges ? budget_new(job, lanes * bins, sizeof *counts, error) : NULL;
    if (!counts)
        return NULL;
    for (uint64_t i = 0; i <= bins; i++) {
        edges[i] = i == bins ? range[1] + widening : range[0] - widening + (double)i * step;
        edges[i] = is_single(values->type) ? (float)edges[i] : edges[i];
    }
    if (!array_pass(job, values, lanes, visit, &binning, error))
        return NULL;
    g_auto(Values) result = {.type = type_ref(histogram->wrapper.array.type), .shape = {1, {bins}}};
    if (!budget_buffer(job, &result.data, bins * result.type->size, error))
        return NULL;
    for (uint64_t bin = 0; bin < bins; bin++) {
        for (unsigned lane = 1; lane < lanes; lane++)
            counts[bin] += counts[lane * bins + bin];
        if (is_single(values->type))
            buffer_put(&result.data, (float[]){(float)edges[bin], (float)edges[bin + 1]},
                       2 * sizeof(float));
        else
            buffer_put(&result.data, edges + bin, 2 * sizeof *edges);
        buffer_put(&result.data, counts + bin, sizeof *counts);
    }
    return array_of_values(&result);
}

static bool read_histogram(const Array *array, const Access *access, Error *error) {
    static Cache cache = CACHE_INIT_AS("histograms", CACHE_COSTLY);
    g_autoptr(Array) result = cache_get(access->job, &cache, ((const Histogram *)array)->key,
                                        compute, (void *)array, error);
    return result && array_read(result, access, error);
}

static uint64_t whole_cost(const Array *array, const Slab *box G_GNUC_UNUSED) {
    return array_whole_cost(((const Wrapper *)array)->inner);
}

Array *array_histogram(const Array *array, uint64_t bin_count, const double *range, Key key,
                       Error *error) {
    g_autoptr(Type) edge = type_new_number(is_single(array->type) ? NUMBER_F32 : NUMBER_F64);
    g_autoptr(Type) whole = type_new_number(NUMBER_I64);
    g_autoptr(Type) record = type_new(TYPE_COMPOUND, 0);
    type_append_member(record, "low", edge);
    type_append_member(record, "high", edge);
    type_append_member(record, "count", whole);
    if (!type_finish(record, error))
        return NULL;
    Histogram *histogram = wrapper_new(sizeof *histogram, wrapper_clear, array, record);
    Array *result = &histogram->wrapper.array;
    array_reshape(result, &(Shape){1, {bin_count}});
    memcpy(histogram->range, range ? range : (double[]){NAN, NAN}, sizeof histogram->range);
    histogram->key = key_with_bytes(key, array->shape.dims, array->shape.rank * sizeof(uint64_t));
    result->read = read_histogram;
    result->cost = whole_cost;
    result->heap_guess = 0;
    result->is_made_whole = bin_count <= BATCH;
    result->is_resident = false;
    return result;
}
