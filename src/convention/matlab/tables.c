/* MATLAB's tables, timetables and maps, and a struct of vectors, as records. */
#include "matlab.h"

#include <math.h>

#define MOST_NESTED_TABLES 8
#define MOST_VARIABLES 20000 /* of a table and those within it; each takes several arrays */
#define MILLISECONDS_IN_SECOND 1000
#define MILLISECONDS_IN_DAY ((int64_t)SECONDS_IN_DAY * MILLISECONDS_IN_SECOND)
#define MOST_MONTHS_IN_STEP 12000

typedef struct {
    unsigned depth;
    uint64_t *variables_left;
} Nesting;

static Array *open_nested(Study *study, const Subject *value, Nesting nesting);

static bool is_cell(Study *study, const Subject *value) {
    return strcmp(matlab_class(study, value), "cell") == 0;
}

static char **names_in(Study *study, const Subject *cell) {
    return study_texts_of(study,
                          study_load(study, matlab_cell_texts(study, cell, matlab_open_array)));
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
    double rows;
} TableParts;

static Array *join_variables(Study *study, TableParts parts, Nesting nesting) {
    char **names = names_in(study, parts.names);
    if (!names || !(parts.rows >= 0 && parts.rows < (double)MAX_ELEMENTS))
        return study_refuse(study, "it does not give its number of rows");
    uint64_t rows = (uint64_t)parts.rows;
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
    char **names = names_in(study, cell);
    return names && names[0] ? names[0] : fallback;
}

static Array *open_table(Study *study, const MatlabObject *table, Nesting nesting) {
    const Subject *row_names = matlab_property(study, table, "rownames");
    TableParts parts = {.names = matlab_property(study, table, "varnames"),
                        .values = matlab_property(study, table, "data"),
                        .rows = matlab_number(study, matlab_property(study, table, "nrows"), 0)};
    if (row_names && !matlab_is_empty(study, row_names)) {
        Array *texts = matlab_cell_texts(study, row_names, matlab_open_array);
        parts.labels = MAKE(study, array_flatten(texts));
        parts.label_name = first_name(
            study, study_child(study, matlab_property(study, table, "props"), "DimensionNames"),
            "Row");
    }
    return join_variables(study, parts, nesting);
}

static double milliseconds_of(Study *study, const MatlabObject *time) {
    if (g_strcmp0(time->class, "datetime") != 0 && g_strcmp0(time->class, "duration") != 0)
        study_refuse(study, "its row times have no start or step");
    return matlab_number(
        study,
        matlab_property(study, time, g_strcmp0(time->class, "duration") == 0 ? "millis" : "data"),
        NAN);
}

static Array *count_months(Study *study, Array *indices, Clock clock, double origin,
                           double months) {
    if (!(fabs(origin) < (double)MAX_ELEMENTS) || origin != floor(origin) ||
        !(months >= 1 && months <= MOST_MONTHS_IN_STEP))
        return study_refuse(study, "its row times have a start or step that is out of range");
    clock.first_tick = (int64_t)origin;
    clock.ticks_in_unit = MILLISECONDS_IN_DAY;
    clock.months_in_unit = (unsigned)months;
    clock.first_date =
        calendar_date(CALENDAR_GREGORIAN, (int64_t)floor(origin / MILLISECONDS_IN_DAY));
    return MAKE(study, array_as_times(indices, &clock, study->error));
}

/* Regular times are stored as their start, and a rate or a step. */
static Array *open_regular_times(Study *study, const Subject *times, double rows) {
    MatlabObject origin = matlab_object(study, study_need(study, times, "origin"));
    MatlabObject step = matlab_object(study, study_need(study, times, "stepSize"));
    Scaling scaling = {.offset = milliseconds_of(study, &origin)};
    Clock clock = matlab_clock(study, &origin);
    Array *indices = MAKE(
        study, array_range(0, 1, rows >= 0 && rows < (double)MAX_ELEMENTS ? (uint64_t)rows : 0));
    if (g_strcmp0(step.class, "calendarDuration") == 0) {
        const Subject *parts = matlab_property(study, &step, "components");
        double months = matlab_number(study, study_child(study, parts, "months"), 0);
        scaling.factor =
            matlab_number(study, study_child(study, parts, "days"), 0) * MILLISECONDS_IN_DAY +
            matlab_number(study, study_child(study, parts, "millis"), 0);
        if (*clock.scale.zone || (months != 0 && scaling.factor != 0))
            return study_refuse(study, "its row times step by the calendar of a time zone, or by "
                                       "both months and days, which is not supported");
        if (months != 0)
            return count_months(study, indices, clock, scaling.offset, months);
    } else if (matlab_number(study, study_child(study, times, "specifiedAsRate"), 0) != 0) {
        scaling.factor = MILLISECONDS_IN_SECOND;
        scaling.divisor = matlab_number(study, study_child(study, times, "sampleRate"), NAN);
        if (!(scaling.divisor > 0 && isfinite(scaling.divisor)))
            return study_refuse(study, "its row times have a rate that is not a positive number");
    } else {
        scaling.factor = milliseconds_of(study, &step);
    }
    Array *milliseconds = MAKE(study, array_scale(indices, &scaling, NULL, study->error));
    return MAKE(study, array_as_times(milliseconds, &clock, study->error));
}

static Array *open_timetable(Study *study, const MatlabObject *table, Nesting nesting) {
    const Subject *saved = matlab_property(study, table, "any");
    const Subject *times = study_need(study, saved, "rowTimes");
    TableParts parts = {.names = study_need(study, saved, "varNames"),
                        .values = study_need(study, saved, "data"),
                        .label_name =
                            first_name(study, study_child(study, saved, "dimNames"), "Time"),
                        .rows = matlab_number(study, study_need(study, saved, "numRows"), 0)};
    parts.labels = is_group(times) ? open_regular_times(study, times, parts.rows)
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
    if (is_cell(study, field) && vector_length(array) > 0) {
        Array *flat = MAKE(study, array_flatten(array));
        study_load(study, MAKE(study, array_narrow(flat, 0, (Span){0, 1, 1}, true)));
    }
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
