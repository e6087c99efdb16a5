/* pandas' fixed format. A frame has its index in `axis1` and the order of its columns in `axis0`.
 * Columns of one type share `blockN_values`, and `blockN_items` names them. */
#include "pandas.h"

/* An empty array is stored as one dummy value, with its true shape in a pickle. */
static Array *open_empty(Study *study, const Subject *dataset, Python lengths) {
    Shape shape = {.rank = MIN(lengths.node.count, 2)};
    for (unsigned axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] =
            pickle_count(lengths.pickle, python_item(lengths, shape.rank - 1 - axis).node);
    if (shape_elements(&shape) != 0)
        return study_refuse(study, "%s claims to be empty, and is not", dataset->name);
    const char *type_name = pandas_name(study, dataset, "value_type");
    bool is_text = g_strcmp0(type_name, "object") == 0 || g_strcmp0(type_name, "str") == 0 ||
                   (type_name && g_str_has_prefix(type_name, "bytes"));
    g_autoptr(Type) type =
        is_text ? type_new_string()
                : type_new_number(type_name && g_str_has_prefix(type_name, "float") ? NUMBER_F64
                                                                                    : NUMBER_I64);
    return MAKE(study, array_empty(type, &shape));
}

/* The rows come first. `expected` saves parsing a pickle to learn its shape, unless it is NULL. */
static Array *open_array(Study *study, const Subject *dataset, const Shape *expected) {
    Python lengths = python_attribute(study, dataset, "shape");
    if (lengths.node.kind == PICKLE_LIST)
        return open_empty(study, dataset, lengths);
    bool is_turned = study_number(study, dataset, "transposed", 1) == 0;
    Array *array = NULL;
    if (study_says(study, dataset, "PSEUDOATOM", "object")) {
        Shape shape = expected ? *expected : (Shape){0};
        source_set_add(study->sources, dataset->file);
        if (!expected || is_turned)
            study->has_failed = !pickled_shape(study->job, dataset->object, &shape, study->error);
        array = MAKE(study, array_of_pickled(dataset->object, &shape, study->error));
    } else {
        array = study_open(study, dataset);
    }
    return is_turned ? MAKE(study, array_transpose(array)) : array;
}

static const char *zone_of(Study *study, const Subject *dataset) {
    Python zone = python_attribute(study, dataset, "tz");
    if (zone.pickle)
        return python_zone(study, zone);
    return study_has(study, dataset, "tz") ? study_text(study, dataset, "tz") ?: "" : NULL;
}

static Array *open_values(Study *study, const Subject *dataset, const Shape *expected) {
    Array *array = open_array(study, dataset, expected);
    return pandas_typed(study, array, pandas_name(study, dataset, "value_type"),
                        zone_of(study, dataset));
}

static Array *open_labels(Study *study, const Subject *dataset) {
    const char *class = pandas_name(study, dataset, "index_class");
    Array *array = open_array(study, dataset, NULL);
    if (array && array->shape.rank != 1)
        return study_refuse(study, "%s is not a list of labels", dataset->name);
    if (class && strcasestr(class, "period"))
        return pandas_periods(study, array, python_attribute(study, dataset, "freq"));
    return pandas_typed(study, array, pandas_name(study, dataset, "kind"), zone_of(study, dataset));
}

/* An index has one level, or several that are each stored as codes and labels. */
typedef struct {
    const Subject *group;
    const char *key;
    bool is_multi;
    unsigned level_count;
} Index;

static Index index_of(Study *study, const Subject *group, const char *key) {
    bool is_multi = study_says(study, group, study_format(study, "%s_variety", key), "multi");
    double levels =
        is_multi ? study_number(study, group, study_format(study, "%s_nlevels", key), 0) : 1;
    if (!(levels >= 1 && levels <= UINT16_MAX))
        study_refuse(study, "%s has no sound number of levels", key);
    return (Index){group, key, is_multi, study->has_failed ? 0 : (unsigned)levels};
}

static const Subject *level_part(Study *study, Index index, const char *part, unsigned level) {
    return study_need(study, index.group,
                      index.is_multi ? study_format(study, "%s_%s%u", index.key, part, level)
                                     : index.key);
}

static Array *open_level(Study *study, Index index, unsigned level) {
    Array *labels = open_labels(study, level_part(study, index, "level", level));
    if (!index.is_multi)
        return labels;
    Array *codes = open_array(study, level_part(study, index, "label", level), NULL);
    return MAKE(study, array_lookup(study->job, codes, labels, study->error));
}

/* Gives the number of rows. */
static uint64_t add_index(Study *study, Columns *columns, Index index) {
    for (unsigned level = 0; level < index.level_count; level++) {
        const char *name = pandas_name(study, level_part(study, index, "level", level), "name");
        name = name ? name : index.is_multi ? study_format(study, "level_%u", level) : "index";
        if (study_wants(study, name))
            study_add_column(study, columns, name, open_level(study, index, level));
    }
    const Array *first = open_array(study, level_part(study, index, "label", 0), NULL);
    return first ? first->shape.dims[0] : 0;
}

/* The labels of an index of columns, with their levels joined. The study owns the names. */
static GPtrArray *column_names(Study *study, const Subject *group, const char *key) {
    GPtrArray *names = study_own(study, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    Index index = index_of(study, group, key);
    for (unsigned level = 0; level < index.level_count; level++) {
        char **texts = study_texts_of(study, study_load(study, open_level(study, index, level)));
        if (texts && level > 0 && g_strv_length(texts) != names->len)
            study_refuse(study, "the levels of %s differ in length", key);
        for (unsigned i = 0; texts && texts[i] && !study->has_failed; i++)
            if (level == 0)
                g_ptr_array_add(names, texts[i]);
            else
                names->pdata[i] =
                    (char *)study_format(study, "%s.%s", (char *)names->pdata[i], texts[i]);
    }
    return names;
}

static Array *open_frame(Study *study, const Subject *group) {
    g_auto(Columns) columns = {0};
    uint64_t rows = add_index(study, &columns, index_of(study, group, "axis1"));
    ColumnPlaces *places = places_new(study);
    double block_count = study_number(study, group, "nblocks", 0);
    for (unsigned block = 0; block < block_count && !study->has_failed; block++) {
        const GPtrArray *items =
            column_names(study, group, study_format(study, "block%u_items", block));
        const Array *values = NULL;
        for (unsigned i = 0; i < items->len; i++) {
            if (!values && study_wants(study, items->pdata[i]))
                values = open_values(
                    study, study_need(study, group, study_format(study, "block%u_values", block)),
                    &(Shape){2, {rows, items->len}});
            if (values && values->shape.rank == 2 && values->shape.dims[1] != items->len)
                study_refuse(study, "block %u has not as many columns as names", block);
            places_add(study, places, items->pdata[i],
                       (ColumnPlace){.block = values, .position = i});
        }
    }
    const GPtrArray *names = column_names(study, group, "axis0");
    for (unsigned i = 0; i < names->len; i++) {
        ColumnPlace place = places_take(study, places, names->pdata[i]);
        if (study_wants(study, names->pdata[i]))
            pandas_add_column(study, &columns, names->pdata[i], place.block, place.position);
    }
    return study_join(study, &columns, rows);
}

Array *pandas_open_fixed(Study *study, const Subject *group) {
    if (study_says(study, group, "pandas_type", "frame"))
        return open_frame(study, group);
    g_auto(Columns) columns = {0};
    uint64_t rows = add_index(study, &columns, index_of(study, group, "index"));
    const char *name = pandas_name(study, group, "name");
    name = name ? name : "value";
    if (study_wants(study, name))
        pandas_add_column(
            study, &columns, name,
            open_values(study, study_need(study, group, "values"), &(Shape){1, {rows}}), 0);
    return study_join(study, &columns, rows);
}
