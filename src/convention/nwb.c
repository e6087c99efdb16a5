/* Neurodata Without Borders: its tables, and the data of its time series. */
#include "conventions.h"

#include <math.h>

#define MOST_RAGGED_DEPTH 8

/* `X_index` says where the rows of X end, and `X_index_index` does the same for those rows. */
static Array *open_column(Study *study, const Subject *table, const char *name) {
    const Subject *dataset = study_need(study, table, name);
    const Subject *elements = study_referred(study, dataset, "elements");
    Array *array = study_open(study, dataset);
    Array *labels = elements ? study_open(study, elements) : NULL;
    if (labels)
        array = MAKE(study, array_lookup(study->job, array, labels, study->error));
    for (unsigned depth = 0;; depth++) {
        name = study_format(study, "%s_index", name);
        const Subject *index = study_child(study, table, name);
        if (!study_has(study, index, "target"))
            break;
        if (depth == MOST_RAGGED_DEPTH)
            return study_refuse(study, "%s is past the limit of %d levels", name,
                                MOST_RAGGED_DEPTH);
        Array *ends = study_open(study, index);
        array = MAKE(study, array_ragged(array, ends, study->error));
    }
    return array;
}

static void add_columns(Study *study, Columns *columns, const Subject *table, const char *prefix) {
    for (char **name = study_texts(study, table, "colnames"); name && *name; name++) {
        const char *shown = study_format(study, "%s%s", prefix, *name);
        if (study_wants(study, shown))
            study_add_column(study, columns, shown, open_column(study, table, *name));
    }
}

/* An aligned table has further tables in it, its categories, whose rows go beside its own. */
static Array *open_table(Study *study, const Subject *table) {
    g_auto(Columns) columns = {0};
    Array *ids = study_open_child(study, table, "id");
    study_add_column(study, &columns, "id", ids);
    add_columns(study, &columns, table, "");
    for (char **name = study_texts(study, table, "categories"); name && *name; name++)
        add_columns(study, &columns, study_need(study, table, *name),
                    study_format(study, "%s.", *name));
    if (study->schema)
        study->schema->has_ragged_columns = true;
    return study_join(study, &columns, ids ? ids->shape.dims[0] : 0);
}

static bool table_has_others(Study *study, const Subject *table) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (char **name = study_texts(study, table, "colnames"); name && *name; name++) {
        g_ptr_array_add(known, *name);
        for (const char *const *end = (const char *[]){"_index", "_index_index", "_elements", NULL};
             *end; end++)
            g_ptr_array_add(known, (char *)study_format(study, "%s%s", *name, *end));
    }
    g_ptr_array_add(known, "id");
    g_ptr_array_add(known, NULL);
    return study_has_others(study, table, (const char *const *)known->pdata);
}

/* An NWB column X whose rows have different lengths is stored as all its values, and an X_index of
 * where each row ends. Neither has one value for each row. */
bool is_part_of_ragged(Job *job, const Listing *listing, const Link *link, bool *is_part,
                       Error *error) {
    g_autofree char *index_name = g_strconcat(link->name, "_index", NULL);
    const Link *indexes[] = {g_str_has_suffix(link->name, "_index") ? link : NULL,
                             listing_find(listing, index_name)};
    *is_part = false;
    for (size_t i = 0; i < G_N_ELEMENTS(indexes) && !*is_part; i++) {
        if (!indexes[i])
            continue;
        g_autoptr(Object) index = link_follow(job, listing, indexes[i], NULL, error);
        g_autoptr(Attribute) type =
            index ? attribute_get(job, index, "neurodata_type", error) : NULL;
        if (index && !type && error->code == ENODATA)
            type = attribute_get(job, index, "data_type", error);
        if (!type && is_transient(error))
            return false;
        *is_part = type && values_start_with(&type->values, "VectorIndex");
    }
    return true;
}

static Array *open_times(Study *study, const Subject *series, uint64_t count) {
    if (study_has_child(study, series, "timestamps"))
        return study_open_child(study, series, "timestamps");
    const Subject *start = study_need(study, series, "starting_time");
    Scaling scaling = {.factor = 1,
                       .offset = values_number(study_load(study, study_open(study, start)), 0),
                       .divisor = study_number(study, start, "rate", 0)};
    if (!(scaling.divisor > 0) && count > 1)
        study_refuse(study, "its rate is not a positive number");
    Array *steps = MAKE(study, array_range(0, 1, count));
    return MAKE(study, array_scale(steps, &scaling, NULL, study->error));
}

/* As in NumPy, the result is a float32 only if every part fits one. */
static Array *in_physical_units(Study *study, const Subject *data, Array *array) {
    const Subject *channels = study_child(study, data->parent, "channel_conversion");
    const Values *conversion = study_values(study, data, "conversion");
    Scaling scaling = {.factor = study_number(study, data, "conversion", 1),
                       .offset = study_number(study, data, "offset", 0)};
    if (study->has_failed || !type_is_number(array->type) ||
        (!channels && scaling.factor == 1 && scaling.offset == 0))
        return array;
    Array *factors = channels ? study_open(study, channels) : NULL;
    if (factors && (array->shape.rank < 2 ? shape_elements(&factors->shape) != 1
                                          : factors->shape.rank != 1 ||
                                                factors->shape.dims[0] != array->shape.dims[1]))
        return study_refuse(study, "channel_conversion has not one factor for each channel");
    scaling.is_single =
        conversion && conversion->type->number.kind == NUMBER_F32 &&
        array->type->size <= (array->type->number.is_float ? sizeof(float) : sizeof(int16_t)) &&
        (!factors || factors->type->number.kind == NUMBER_F32);
    if (factors && array->shape.rank < 2)
        scaling.factor *= values_number(study_load(study, factors), 0);
    factors = factors && array->shape.rank > 1
                  ? MAKE(study, array_broadcast(factors, (int[]){1}, &array->shape))
                  : NULL;
    return MAKE(study, array_scale(array, &scaling, factors, study->error));
}

/* `electrodes` has the row of each channel in a table. The ids are plain numbers and no categories,
 * so that a range of them goes by value. */
static Array *open_electrode_ids(Study *study, const Array *rows, const Subject *table) {
    Array *all = study_open_child(study, table, "id");
    Array *numbers = MAKE(study, array_as_integers(all, study->error));
    const Values *found =
        study_load(study, MAKE(study, array_lookup(study->job, rows, numbers, study->error)));
    g_auto(Values) ids = {.type = type_new_number(NUMBER_I64), .shape = rows->shape};
    for (uint64_t i = 0; found && i < values_count(found); i++) {
        Datum id = datum_resolve(found->type, found->data.data + i * found->type->size, NULL);
        if (!id.type)
            return study_refuse(study, "one of its electrodes is not in their table");
        buffer_put(&ids.data, id.data, sizeof(int64_t));
    }
    return MAKE(study, array_of_values(&ids));
}

/* The second axis. If it does not match the electrodes, its indices must not pass for their ids.
 * Spikes on a single electrode have their samples there. */
static Coordinate channels_of(Study *study, const Subject *series, const Shape *shape) {
    const Subject *electrodes = study_child(study, series, "electrodes");
    const Subject *table = study_referred(study, electrodes, "table");
    if (!table)
        return (Coordinate){.name = shape->rank == 2 ? "channel" : NULL};
    const Array *rows = study_open(study, electrodes);
    if (!rows || rows->shape.rank != 1 || rows->shape.dims[0] != shape->dims[1] ||
        (shape->rank == 2 && study_says(study, series, "neurodata_type", "SpikeEventSeries")))
        return (Coordinate){0};
    return (Coordinate){.name = "channel", .values = open_electrode_ids(study, rows, table)};
}

static Array *open_series(Study *study, const Subject *data) {
    Array *array = in_physical_units(study, data, study_open(study, data));
    if (study->has_failed || shape_elements(&array->shape) == 0)
        return array;
    Labels *labels = study_labels(study, "value");
    study_label_axis(study, labels, array, 0,
                     (Coordinate){.name = "time",
                                  .units = "s",
                                  .values = open_times(study, data->parent, array->shape.dims[0])});
    for (unsigned axis = 1; axis < array->shape.rank; axis++)
        study_label_axis(study, labels, array, axis,
                         axis == 1 ? channels_of(study, data->parent, &array->shape)
                                   : (Coordinate){0});
    return MAKE(study, array_with_labels(array, labels, study->error));
}

static bool has_type(Study *study, const Subject *group) {
    return study_has(study, group, "neurodata_type") || study_has(study, group, "data_type");
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    const Subject *series = subject->parent;
    if (is_group(subject) && study_has(study, subject, "colnames") && has_type(study, subject))
        *meaning = (Meaning){.open = open_table, .has_others = table_has_others(study, subject)};
    else if (is_dataset(subject) && is_named(subject, "data") &&
             subject->object->description.shape.rank > 0 && has_type(study, series) &&
             (study_has_child(study, series, "timestamps") ||
              study_has_child(study, series, "starting_time")))
        meaning->open = open_series;
    return meaning->open;
}

const Convention nwb_convention = {"NWB", .claim = claim, .unpack = in_physical_units};
