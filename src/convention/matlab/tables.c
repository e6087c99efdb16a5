/* MATLAB's tables, timetables and maps, and a struct of vectors, as records. */
#include "matlab.h"

#define MOST_NESTED_TABLES 8
#define MOST_VARIABLES 20000 /* of a table and those within it; each takes several arrays */

typedef struct {
    unsigned depth;
    uint64_t *variables_left;
} Nesting;

static Array *open_nested(Study *study, const Subject *value, Nesting nesting);

static bool is_cell(Study *study, const Subject *value) {
    return strcmp(matlab_class(study, value), "cell") == 0;
}

static Array *open_variable(Study *study, const Subject *value, Nesting nesting) {
    if (!is_cell(study, value))
        return open_nested(study, value, nesting);
    Array *texts = matlab_cell_texts(study, value, matlab_open_value);
    return MAKE(study, array_transpose(texts));
}

/* A variable of one column loses that axis, and a wider one becomes `x[0],x[1]`. */
static void add_column(Study *study, Columns *columns, const char *name, Array *array,
                       uint64_t rows) {
    if (array && (array->shape.rank == 0 || array->shape.dims[0] != rows))
        study_refuse(study, "it does not have a value for each row");
    if (array && array->shape.rank == 2 && (array->shape.dims[1] == 1 || rows == 0))
        array = MAKE(study, array_flatten(array));
    study_add_column(study, columns, name, array);
}

typedef struct {
    const Subject *names, *values;
    const char *label_name;
    Array *labels; /* of the rows, or NULL */
    uint64_t rows;
} TableParts;

static uint64_t row_count(Study *study, const Subject *dataset) {
    double rows = matlab_number(study, dataset, 0);
    if (rows >= 0 && rows < (double)MAX_ELEMENTS)
        return (uint64_t)rows;
    study_refuse(study, "it does not give its number of rows");
    return 0;
}

static Array *join_variables(Study *study, TableParts parts, Nesting nesting) {
    char **names = matlab_names(study, parts.names);
    if (!names)
        return NULL;
    uint64_t rows = parts.rows;
    g_auto(Columns) columns = {0};
    bool takes_all = nesting.depth > 1;
    if (parts.labels)
        add_column(study, &columns, parts.label_name, parts.labels, rows);
    for (uint64_t i = 0; names[i] && !study->has_failed; i++) {
        if (!takes_all && !study_wants(study, names[i]))
            continue;
        if ((*nesting.variables_left)-- == 0)
            return study_refuse(study, "its variables are past the limit of %d", MOST_VARIABLES);
        add_column(study, &columns, names[i],
                   open_variable(study, matlab_element(study, parts.values, i), nesting), rows);
        if (study->has_failed && !is_transient(study->error))
            error_prefix(study->error, "the variable %s, which @fields= can leave out", names[i]);
    }
    if (!names[0] && !parts.labels)
        return matlab_cell_texts(study, NULL, matlab_open_array);
    return study_join(study, &columns, rows);
}

static const char *first_name(Study *study, const Subject *cell, const char *fallback) {
    char **names = matlab_names(study, cell);
    return names && names[0] ? names[0] : fallback;
}

static Array *open_table(Study *study, const MatlabObject *table, Nesting nesting) {
    const Subject *row_names = matlab_property(study, table, "rownames");
    TableParts parts = {.names = matlab_property(study, table, "varnames"),
                        .values = matlab_property(study, table, "data"),
                        .rows = row_count(study, matlab_property(study, table, "nrows"))};
    if (row_names && !matlab_is_empty(study, row_names)) {
        Array *texts = matlab_cell_texts(study, row_names, matlab_open_array);
        parts.labels = MAKE(study, array_flatten(texts));
        parts.label_name = first_name(
            study, study_child(study, matlab_property(study, table, "props"), "DimensionNames"),
            "Row");
    }
    return join_variables(study, parts, nesting);
}

static Array *open_timetable(Study *study, const MatlabObject *table, Nesting nesting) {
    const Subject *saved = matlab_property(study, table, "any");
    const Subject *times = study_need(study, saved, "rowTimes");
    TableParts parts = {.names = study_need(study, saved, "varNames"),
                        .values = study_need(study, saved, "data"),
                        .label_name =
                            first_name(study, study_child(study, saved, "dimNames"), "Time"),
                        .rows = row_count(study, study_need(study, saved, "numRows"))};
    parts.labels = is_group(times) ? matlab_open_regular_times(study, times, parts.rows)
                                   : matlab_open_value(study, times);
    return join_variables(study, parts, nesting);
}

static Array *open_side_of_map(Study *study, const Subject *saved, const char *cell_name,
                               const char *type_name) {
    NumberKind kind = matlab_number_kind(matlab_text(study, study_need(study, saved, type_name)));
    const Subject *cell = study_need(study, saved, cell_name);
    Array *array = kind == NUMBER_OTHER ? matlab_cell_texts(study, cell, matlab_open_value)
                                        : matlab_cell_numbers(study, cell, kind);
    return MAKE(study, array_flatten(array));
}

static Array *open_map(Study *study, const MatlabObject *map) {
    const Subject *saved = matlab_property(study, map, "serialization");
    Array *keys = open_side_of_map(study, saved, "keys", "keyType");
    uint64_t rows = keys ? keys->shape.dims[0] : 0;
    g_auto(Columns) columns = {0};
    add_column(study, &columns, "key", keys, rows);
    add_column(study, &columns, "value", open_side_of_map(study, saved, "values", "valueType"),
               rows);
    return study_join(study, &columns, rows);
}

static Array *open_nested(Study *study, const Subject *value, Nesting nesting) {
    if (++nesting.depth > MOST_NESTED_TABLES)
        return study_refuse(study, "its tables lead in a circle, or nest past the limit of %d",
                            MOST_NESTED_TABLES);
    MatlabObject object = matlab_object(study, value);
    if (g_strcmp0(object.class, "table") == 0)
        return open_table(study, &object, nesting);
    if (g_strcmp0(object.class, "timetable") == 0)
        return open_timetable(study, &object, nesting);
    return g_strcmp0(object.class, "containers.Map") == 0 ? open_map(study, &object)
                                                          : matlab_open_value(study, value);
}

Array *matlab_open_object(Study *study, const Subject *value) {
    return open_nested(study, value, (Nesting){0, &(uint64_t){MOST_VARIABLES}});
}

/* 0 unless it has one axis that is longer than 1. */
static uint64_t vector_length(const Array *array) {
    uint64_t count = array ? shape_elements(&array->shape) : 0;
    for (unsigned axis = 0; count > 1 && axis < array->shape.rank; axis++)
        if (array->shape.dims[axis] == count)
            return count;
    return 0;
}

static bool has_column_class(Study *study, const Subject *field) {
    static const char *const classes[] = {"char",     "string",      "datetime",
                                          "duration", "categorical", NULL};
    const char *class = is_dataset(field) ? matlab_class(study, field) : "";
    return matlab_number_kind(class) != NUMBER_OTHER || g_strv_contains(classes, class);
}

/* A field that cannot be a column is left out. To leave out a damaged one would hide that. */
static Array *open_field(Study *study, const Subject *field) {
    if (study->has_failed || !field)
        return NULL;
    bool must_open = has_column_class(study, field);
    Array *array = is_cell(study, field) ? matlab_cell_texts(study, field, matlab_open_value)
                                         : matlab_open_value(study, field);
    if (is_cell(study, field) && vector_length(array) > 0)
        matlab_first(study, array);
    bool fits = !study->has_failed;
    study->has_failed = !fits && (must_open || is_transient(study->error));
    if (study->has_failed && must_open)
        error_prefix(study->error, "the field %s, which @fields= can leave out", field->name);
    return fits ? array : NULL;
}

Array *matlab_join_vectors(Study *study, const Subject *group, char **names) {
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    uint64_t rows = 0;
    for (char **name = names; *name; name++) {
        bool is_wanted = study_wants(study, *name) && **name != '#';
        g_ptr_array_add(fields,
                        is_wanted ? open_field(study, study_child(study, group, *name)) : NULL);
        rows = MAX(rows, vector_length(fields->pdata[fields->len - 1]));
    }
    if (rows == 0)
        return NULL;
    g_auto(Columns) columns = {0};
    g_autoptr(GString) omitted = g_string_new("");
    for (unsigned i = 0; names[i]; i++) {
        if (vector_length(fields->pdata[i]) == rows)
            study_add_column(study, &columns, names[i],
                             MAKE(study, array_flatten(fields->pdata[i])));
        else if (*names[i] != '#')
            names_append(omitted, names[i]);
    }
    study->schema->omitted = g_strdup(omitted->str);
    return study_join(study, &columns, rows);
}
