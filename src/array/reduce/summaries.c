/* Statistics and histograms, which are reductions whose results are laid out as small tables. */
#include "reduced.h"

#include "h5mount/cache.h"
#include "h5mount/compose.h"
#include "h5mount/logical.h"

#include <errno.h>
#include <math.h>

/* A table that takes a pass to make. It is made when it is first read, and then cached. */
typedef struct {
    Wrapper wrapper; /* of the values */
    CacheLoader *make;
    Key key;
    GArray *leaves;
    double range[2]; /* of a histogram; NaN unless it was given */
} Summarised;

static bool read_summarised(const Array *array, const Access *access, Error *error) {
    static Cache cache = CACHE_INIT_AS("summaries", CACHE_COSTLY);
    const Summarised *own = (const Summarised *)array;
    g_autoptr(Array) table =
        cache_get(access->job, &cache, own->key, own->make, (void *)array, error);
    return table && array_read(table, access, error);
}

static uint64_t whole_cost(const Array *array, const Slab *box G_GNUC_UNUSED) {
    return array_whole_cost(inner_of(array));
}

static Summarised *summarised_new(const Array *values, const Type *type, uint64_t count,
                                  CacheLoader *make, Key key) {
    Summarised *own = wrapper_new(sizeof *own, values, type, read_summarised);
    Array *array = &own->wrapper.array;
    array_reshape(array, &(Shape){1, {count}});
    own->make = make;
    own->key = key_with_bytes(key, values->shape.dims, values->shape.rank * sizeof(uint64_t));
    array->cost = whole_cost;
    array->heap_guess = 0;
    array->is_made_whole = count <= TOTALS_AT_ONCE;
    array->is_resident = false;
    return own;
}

static Array *reduce_all(const Array *array, Reduction reduction, Error *error) {
    g_autoptr(Labels) masks = labels_in_role(array->labels, ROLE_MASK);
    reduction.beside = masks;
    reduction.stage = reduction.key = key_with_number(reduction.key, reduction.operation);
    memset(reduction.is_reduced, true, sizeof reduction.is_reduced);
    return array_reduce(array, &reduction, error);
}

static bool load_summaries(Job *job, const Array *array, const GArray *leaves, Key key,
                           Values *values, Error *error) {
    g_autoptr(Array) reduced =
        reduce_all(array,
                   (Reduction){REDUCE_ALL_WAYS, .key = key,
                               .leaves = array->type->class == TYPE_COMPOUND ? leaves : NULL},
                   error);
    return reduced && array_load(job, reduced, values, error);
}

bool array_extremes(Job *job, const Array *array, Key key, double range[2], Error *error) {
    g_auto(Values) values = {0};
    if (!load_summaries(job, array, NULL, key, &values, error))
        return false;
    const Type *type = type_resolved(array->type);
    const Summary *summary = (const Summary *)values.data.data;
    for (size_t side = 0; side < 2; side++)
        range[side] = summary->count == 0
                          ? NAN
                          : datum_number((Datum){
                                type, (const uint8_t *)(summary + 1) + side * type->size, NULL});
    return true;
}

static void put_optional(const Type *type, const void *value, bool is_present, Buffer *out) {
    memset(buffer_reserve(out, type->size), 0, type->size);
    if (is_present)
        memcpy(out->data + out->length, value, type->base->size);
    out->length += type->size;
    out->data[out->length - 1] = is_present;
}

/* Returns where the summary of the next leaf starts. */
static const uint8_t *put_record(const Leaf *leaf, const uint8_t *at, Values *result) {
    enum { MIN_MEMBER = 3, MEAN_MEMBER = 5 };
    const Type *own = type_resolved(leaf->type);
    const Type *extreme = result->type->members[MIN_MEMBER].type;
    Summary summary;
    memcpy(&summary, at, sizeof summary);
    at += sizeof summary;
    uint64_t numbers[] = {heap_add(&result->heap, leaf->name, strlen(leaf->name), 1), summary.count,
                          summary.missing};
    buffer_put(&result->data, numbers, sizeof numbers);
    for (unsigned side = 0; side < 2; side++, at += own->size) {
        g_auto(Buffer) text = {0};
        datum_put_plain((Datum){own, at, NULL}, &text);
        uint64_t slot = heap_add(&result->heap, text.data, text.length, 1);
        put_optional(extreme, extreme->variable ? (const void *)&slot : at, summary.count > 0,
                     &result->data);
    }
    /* Instants have no mean that a number could show. */
    bool has_moments = summary.count > 0 && own->class != TYPE_INSTANT;
    put_optional(result->type->members[MEAN_MEMBER].type, &summary.mean, has_moments,
                 &result->data);
    put_optional(result->type->members[MEAN_MEMBER].type, &summary.std, has_moments, &result->data);
    return at;
}

static void *make_statistics(Job *job, void *context, Error *error) {
    const Summarised *own = context;
    g_auto(Values) summaries = {0};
    if (!load_summaries(job, own->wrapper.inner, own->leaves, own->key, &summaries, error))
        return NULL;
    Values result = {.type = type_ref(own->wrapper.array.type), .shape = own->wrapper.array.shape};
    const uint8_t *at = summaries.data.data;
    for (unsigned i = 0; i < own->leaves->len; i++)
        at = put_record(&g_array_index(own->leaves, Leaf, i), at, &result);
    return array_of_values(&result);
}

/* The extremes keep the type of their columns. Where those differ, they are text. */
static Type *statistics_type(const GArray *leaves, Error *error) {
    g_autoptr(Type) string = type_new_string();
    g_autoptr(Type) whole = type_new_number(NUMBER_U64);
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    const Type *common = type_resolved(g_array_index(leaves, Leaf, 0).type);
    for (unsigned i = 1; i < leaves->len; i++)
        common = type_equal(common, type_resolved(g_array_index(leaves, Leaf, i).type)) ? common
                                                                                        : string;
    g_autoptr(Type) extreme = type_new_optional(common, error);
    g_autoptr(Type) moment = type_new_optional(real, error);
    const Member members[] = {{"name", .type = string},   {"count", .type = whole},
                              {"missing", .type = whole}, {"min", .type = extreme},
                              {"max", .type = extreme},   {"mean", .type = moment},
                              {"std", .type = moment}};
    return record_of(members, G_N_ELEMENTS(members), error);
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
                               ? statistics_type(leaves, error)
                               : fail_null(error, ENOENT, "@stats needs numbers, and it has none");
    if (!type)
        return NULL;
    Summarised *own = summarised_new(array, type, leaves->len, make_statistics, key);
    own->leaves = array_own_list(&own->wrapper.array, g_steal_pointer(&leaves));
    own->wrapper.array.heap_guess = longest + 3 * (uint64_t)SLOT_BYTES;
    return &own->wrapper.array;
}

/* Each bin holds its lower edge, and the last its upper one too. */
typedef struct {
    Groups groups;
    Array *values;
    double low, high, width;
} Bins;
DEFINE_SHARED(Bins)

static void bins_clear(void *self) {
    shared_unref(((Bins *)self)->values);
}

static bool is_single(const Type *type) {
    return type_resolved(type)->number.kind == NUMBER_F32;
}

static double edge_of(const Bins *bins, bool rounds, uint64_t number) {
    double edge =
        number == bins->groups.count ? bins->high : bins->low + (double)number * bins->width;
    return rounds ? (float)edge : edge;
}

static bool find_bins(const Groups *groups, Elements keys, size_t stride, int32_t *codes,
                      Error *error G_GNUC_UNUSED) {
    const Bins *bins = (const Bins *)groups;
    bool rounds = is_single(bins->values->type);
    uint64_t last = groups->count - 1;
    double ends[] = {edge_of(bins, rounds, 0), edge_of(bins, rounds, groups->count)};
    double values[TOTALS_AT_ONCE];
    for (size_t i = 0; i < keys.count; i++) {
        if (i % TOTALS_AT_ONCE == 0)
            leaf_to_doubles(&(Leaf){.type = bins->values->type}, keys.data + i * stride, stride,
                            MIN(keys.count - i, TOTALS_AT_ONCE), values);
        double value = values[i % TOTALS_AT_ONCE];
        codes[i] = -1;
        if (!(value >= ends[0] && value <= ends[1]))
            continue;
        /* The quotient can be a little off, and the edges that are shown decide. */
        double guess = (value - ends[0]) / bins->width;
        uint64_t bin = guess < (double)last ? (uint64_t)guess : last;
        while (value < edge_of(bins, rounds, bin))
            bin--;
        while (bin < last && value >= edge_of(bins, rounds, bin + 1))
            bin++;
        codes[i] = (int32_t)bin;
    }
    return true;
}

static bool to_edges(const void *bins, const Batch *batch, Error *error G_GNUC_UNUSED) {
    bool rounds = is_single(batch->to);
    for (size_t i = 0; i < batch->count; i++) {
        double edge = edge_of(bins, rounds, ((const uint64_t *)batch->in)[i]);
        memcpy(batch->out + i * batch->to->size, rounds ? (void *)&(float){(float)edge} : &edge,
               batch->to->size);
    }
    return true;
}

static void *make_histogram(Job *job, void *context, Error *error) {
    const Summarised *own = context;
    const Array *values = own->wrapper.inner;
    const Array *table = &own->wrapper.array;
    double range[] = {own->range[0], own->range[1]};
    if (isnan(range[0]) && !array_extremes(job, values, own->key, range, error))
        return NULL;
    if (isnan(range[0]))
        memcpy(range, (double[]){0, 1}, sizeof range);
    if (!isfinite(range[1] - range[0]))
        return fail_null(error, EIO,
                         "its values reach to infinity; set the ends first, as in @range=0..100");
    double widening = range[0] == range[1] ? 0.5 : 0;
    g_autoptr(Bins) bins = shared_new(sizeof *bins, bins_clear);
    bins->groups.count = table->shape.dims[0];
    bins->groups.find = find_bins;
    bins->values = shared_ref(values);
    bins->low = range[0] - widening;
    bins->high = range[1] + widening;
    bins->width = (range[1] - range[0] + 2 * widening) / (double)bins->groups.count;
    g_autoptr(Array) flat =
        values->shape.rank == 0 ? labelled_merge(values, 0, 0) : shared_ref(values);
    g_autoptr(Array) counts = reduce_all(
        flat, (Reduction){REDUCE_COUNT, .groups = &bins->groups, .key = own->key}, error);
    g_autoptr(Array) numbers = array_range(0, 1, bins->groups.count + 1);
    g_autoptr(Array) lows =
        array_convert_with(numbers, table->type->members[0].type, to_edges, bins);
    g_autoptr(Array) highs = array_narrow(lows, 0, (Span){1, 1, bins->groups.count}, true);
    ZipColumn columns[] = {{"low", lows, NULL}, {"high", highs, NULL}, {"count", counts, NULL}};
    return counts ? array_zip(columns, G_N_ELEMENTS(columns), &table->shape, error) : NULL;
}

Array *array_histogram(const Array *array, uint64_t bin_count, const double *range, Key key,
                       Error *error) {
    g_autoptr(Type) edge = type_new_number(is_single(array->type) ? NUMBER_F32 : NUMBER_F64);
    g_autoptr(Type) whole = type_new_number(NUMBER_I64);
    const Member members[] = {
        {"low", .type = edge}, {"high", .type = edge}, {"count", .type = whole}};
    g_autoptr(Type) type = record_of(members, G_N_ELEMENTS(members), error);
    Summarised *own = type ? summarised_new(array, type, bin_count, make_histogram, key) : NULL;
    if (own)
        memcpy(own->range, range ? range : (double[]){NAN, NAN}, sizeof own->range);
    return (Array *)own;
}
