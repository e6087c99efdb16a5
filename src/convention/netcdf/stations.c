#include "stations.h"

#include "h5mount/sort.h"

#include <math.h>

#define MOST_HELD_BYTES (16 * MIB)
#define MOST_STATIONS (8 * MIB)

typedef struct {
    Shared shared;
    uint64_t count;
    uint64_t starts[]; /* of the observations of each station, and then the end of the last */
} Runs;

static bool number_by_runs(const void *context, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Runs *runs = context;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t position = 0;
        memcpy(&position, batch->in + i * sizeof position, sizeof position);
        size_t run = last_not_above(runs->starts, runs->count + 1, position);
        int64_t number = run < runs->count ? (int64_t)run : -1;
        memcpy(batch->out + i * sizeof number, &number, sizeof number);
    }
    return true;
}

/* A station that is not yet written has a missing count. */
static Array *numbers_of_counts(Study *study, const Variable *link, uint64_t length) {
    if (variable_length(study, link, 0) > MOST_STATIONS)
        return study_refuse(study, "its stations are past the limit of %d", (int)MOST_STATIONS);
    const Values *counts = study_load(study, variable_open(study, link));
    if (!counts)
        return NULL;
    uint64_t count = values_count(counts);
    Runs *runs =
        study_take(study, shared_new(sizeof *runs + (count + 1) * sizeof *runs->starts, NULL));
    for (uint64_t end = 0; runs->count < count;) {
        double own = values_number(counts, runs->count);
        if (!isnan(own) && (own < 0 || own > (double)(length - end) || own != trunc(own)))
            return study_refuse(study, "the counts in %s do not fit its observations", link->name);
        end += isnan(own) ? 0 : (uint64_t)own;
        runs->starts[++runs->count] = end;
    }
    g_autoptr(Array) positions = array_range(0, 1, length);
    g_autoptr(Type) type = type_new_number(NUMBER_I64);
    Array *numbers = MAKE(study, array_convert_with(positions, type, number_by_runs, runs));
    if (numbers)
        numbers->shared.bytes += runs->shared.bytes;
    return numbers;
}

static bool number_by_index(const void *context, const Batch *batch, Error *error) {
    const uint64_t *count = context;
    for (size_t i = 0; i < batch->count; i++) {
        double index =
            datum_number(datum_resolve(batch->from, batch->in + i * batch->from->size, NULL));
        if (!isnan(index) && (index < 0 || index >= (double)*count || index != trunc(index)))
            return fail_on_lie(error, "an observation has the index %g, which no station has",
                               index);
        int64_t number = isnan(index) ? -1 : (int64_t)index;
        memcpy(batch->out + i * sizeof number, &number, sizeof number);
    }
    return true;
}

static Array *numbers_of_indices(Study *study, const Array *indices, uint64_t count) {
    g_autoptr(Type) type = type_new_number(NUMBER_I64);
    return MAKE(study,
                array_convert(indices, type, number_by_index, g_memdup2(&count, sizeof count)));
}

/* The dimension that an attribute names. Its dataset need not be a variable. */
static const Subject *dimension_named(Study *study, const Subject *dataset, const char *attribute) {
    const char *name = study_text(study, dataset, attribute);
    for (const Subject *group = dataset->parent; name && group; group = group->parent) {
        const Subject *scale = study_child(study, group, name);
        if (is_dataset(scale) && scale->object->description.shape.rank > 0 &&
            study_says(study, scale, "CLASS", "DIMENSION_SCALE"))
            return scale;
    }
    return name ? implied_dimension(study, dataset, name) : NULL;
}

static uint64_t length_of(Study *study, const Subject *scale) {
    return variable_length(study, &(Variable){.dataset = scale, .rank = 1, .scales = {scale}}, 0);
}

/* Whether the dataset has the counts or the indices that divide `samples` among stations. */
static bool divides(Study *study, const Subject *dataset, const Subject *samples,
                    Stations *stations) {
    const Type *type = is_dataset(dataset) ? dataset->object->description.type : NULL;
    if (!type || !type_is_number(type) || dataset->object->description.shape.rank != 1)
        return false;
    bool counts = is_same_object(dimension_named(study, dataset, "sample_dimension"), samples);
    const Subject *indexed = dimension_named(study, dataset, "instance_dimension");
    const Variable *link = counts || indexed ? variable_of(study, dataset) : NULL;
    if (!link || !is_dataset(link->scales[0]) ||
        !(counts || is_same_object(link->scales[0], samples)))
        return false;
    stations->scale = counts ? link->scales[0] : indexed;
    stations->numbers =
        counts ? numbers_of_counts(study, link, length_of(study, samples))
               : numbers_of_indices(study, variable_open(study, link), length_of(study, indexed));
    return stations->numbers && !is_same_object(stations->scale, samples);
}

static bool find_stations(Study *study, const Subject *group, const Subject *samples,
                          Stations *stations) {
    const Listing *listing = samples ? study_listing(study, group) : NULL;
    for (size_t i = 0; listing && i < listing->count; i++)
        if (listing->links[i].kind == LINK_HARD &&
            divides(study, study_child(study, group, listing->links[i].name), samples, stations))
            return true;
    return false;
}

/* CF requires `featureType` of a ragged file, so no other file has its groups searched. */
const GArray *stations_of(Study *study, const Variable *variable) {
    GArray *levels = study_own(study, g_array_new(false, false, sizeof(Stations)),
                               (GDestroyNotify)g_array_unref);
    const Subject *group = variable->dataset->parent;
    if (!study_has(study, group, "featureType") &&
        !study_has(study, study_root(study, variable->dataset), "featureType"))
        return levels;
    /* The indices themselves stay readable when the join fails on them. */
    if (study_has(study, variable->dataset, "instance_dimension"))
        return levels;
    Stations inner = {0};
    while (inner.axis < (int)variable->rank &&
           !find_stations(study, group, variable->scales[inner.axis], &inner))
        inner.axis++;
    if (inner.axis == (int)variable->rank)
        return levels;
    g_array_append_val(levels, inner);
    Stations outer = {.axis = inner.axis};
    if (find_stations(study, group, inner.scale, &outer)) {
        Array *indices = stations_spread(study, &inner, stations_indices(study, &outer));
        outer.numbers = numbers_of_indices(study, indices, length_of(study, outer.scale));
        g_array_append_val(levels, outer);
    }
    return levels;
}

/* Indexed observations come in any order of stations, so these are best read from memory. */
Array *stations_spread(Study *study, const Stations *stations, const Array *values) {
    if (study->has_failed)
        return NULL;
    g_auto(Values) held = {0};
    if (!values->is_resident &&
        saturating_multiply(values->shape.dims[0], values->type->size) <= MOST_HELD_BYTES) {
        if (array_load_within(study->job, values, MOST_HELD_BYTES, &held, study->error))
            values = MAKE(study, array_of_values(&held));
        else
            study->has_failed = study->error->cause != CAUSE_TOO_LARGE;
    }
    return MAKE(study, array_gather(stations->numbers, values, study->error));
}

Array *stations_indices(Study *study, const Stations *stations) {
    g_autoptr(Array) indices = array_range(0, 1, length_of(study, stations->scale));
    return stations_spread(study, stations, indices);
}
