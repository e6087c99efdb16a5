/* pandas' table format: one dataset of records. Each field is the index, a column or a block of
 * columns, and pickled attributes say which. */
#include "pandas.h"

#define SERIES_COLUMN "values"

typedef struct {
    const Subject *group, *dataset;
    Array *records;
    Python info; /* for each field: its zone, its frequency or its name */
} Table;

static const Member *member_named(Study *study, const Table *table, const char *field) {
    const Type *type = table->records->type;
    for (size_t i = 0; field && type->class == TYPE_COMPOUND && i < type->member_count; i++)
        if (strcmp(type->members[i].name, field) == 0)
            return &type->members[i];
    return study_refuse(study, "its table has no field %s", field ? field : "for an index");
}

static const char *fact_of(Study *study, const Table *table, const char *field, const char *fact) {
    return pandas_name(study, table->dataset, study_format(study, "%s_%s", field, fact));
}

/* The categories are a series of their own, unless there are none. */
static Array *with_categories(Study *study, const Table *table, const char *field, Array *codes) {
    const Subject *series =
        study_child(study, table->group, study_format(study, "meta/%s/meta", field));
    if (series && study_has_child(study, series, "meta"))
        return study_refuse(study, "the categories of %s have categories", field);
    g_autoptr(Type) string = type_new_string();
    char *const *fields = g_steal_pointer(&study->fields);
    Array *rows = series ? pandas_open_table(study, series) : NULL;
    study->fields = fields;
    Array *labels =
        MAKE(study, rows ? array_member(rows, &rows->type->members[rows->type->member_count - 1],
                                        study->error)
                         : array_empty(string, &(Shape){1, {0}}));
    return MAKE(study, array_lookup(study->job, codes, labels, study->error));
}

/* A field that needs no conversion stays in its record, which is then copied only once. */
static ColumnPlace open_field(Study *study, const Table *table, const char *field, bool is_index) {
    const Member *member = member_named(study, table, field);
    Array *stored = MAKE(study, array_member(table->records, member, study->error));
    Python facts = python_find(table->info, field);
    const char *kind = fact_of(study, table, field, is_index ? "kind" : "dtype");
    Array *array = pandas_typed(study, stored, kind, python_zone(study, python_find(facts, "tz")));
    if (is_index && array == stored && python_find(facts, "freq").node.kind != PICKLE_NONE)
        array = pandas_periods(study, stored, python_find(facts, "freq"));
    const char *missing = pandas_name(study, table->group, "nan_rep");
    if (g_strcmp0(fact_of(study, table, field, "meta"), "category") == 0)
        array = with_categories(study, table, field, stored);
    else if (!is_index)
        array = MAKE(study, array_mask_text(array, missing ? missing : "nan", study->error));
    if (study->has_failed || array != stored || table->records->type->variable)
        return (ColumnPlace){.block = array};
    return (ColumnPlace){.block = stored, .offset = member->offset, .type = stored->type};
}

static void add_place(Study *study, const Table *table, Columns *columns, const char *name,
                      ColumnPlace place) {
    if (place.type && !study->has_failed)
        columns_add_part(columns, name, table->records, place.type,
                         place.offset + place.position * place.type->size);
    else
        pandas_add_column(study, columns, name, place.block, place.position);
}

static const char *label_at(Study *study, Python labels, uint64_t position) {
    const char *name = python_name(study, python_item(labels, position));
    return name ? name : "";
}

static ColumnPlaces *find_places(Study *study, const Table *table, bool opens_all) {
    ColumnPlaces *places = places_new(study);
    Python fields = python_attribute(study, table->group, "values_cols");
    for (uint64_t f = 0; f < fields.node.count && !study->has_failed; f++) {
        const char *field = label_at(study, fields, f);
        Python labels =
            python_attribute(study, table->dataset, study_format(study, "%s_kind", field));
        ColumnPlace place = {0};
        for (uint64_t i = 0; i < labels.node.count && !study->has_failed; i++) {
            const char *name = label_at(study, labels, i);
            if (!place.block && (opens_all || study_wants(study, name)))
                place = open_field(study, table, field, false);
            if (place.block && (place.block->shape.rank == 2 ? place.block->shape.dims[1] : 1) !=
                                   labels.node.count)
                study_refuse(study, "%s has not as many columns as names", field);
            place.position = i;
            places_add(study, places, name, place);
        }
    }
    return places;
}

static const char *index_field(Study *study, const Table *table) {
    Python index = python_item(python_attribute(study, table->group, "index_cols"), 0);
    return python_name(study, python_item(index, 1)) ?: "index";
}

/* With several levels, each is stored as a column, and the field `index` only counts the rows. */
static void add_index(Study *study, const Table *table, Columns *columns) {
    const char *field = index_field(study, table);
    const char *name =
        python_name(study, python_find(python_find(table->info, field), "index_name"));
    name = name ? name : "index";
    if (study_wants(study, name))
        add_place(study, table, columns, name, open_field(study, table, field, true));
}

/* Whole numbers stay numbers. Any other labels are text. */
static Array *array_of_labels(Study *study, Python labels) {
    g_auto(Values)
        numbers = {.type = type_new_number(NUMBER_I64), .shape = {1, {labels.node.count}}};
    g_auto(Values) texts = {.type = type_new_string(), .shape = numbers.shape};
    bool are_numbers = true;
    for (uint64_t i = 0; i < labels.node.count; i++) {
        const char *label = label_at(study, labels, i);
        int64_t number = 0;
        are_numbers &= python_item(labels, i).node.kind == PICKLE_INTEGER &&
                       g_ascii_string_to_signed(label, 10, INT64_MIN, INT64_MAX, &number, NULL);
        buffer_put(&numbers.data, &number, sizeof number);
        buffer_put(&texts.data, &(uint64_t){heap_add(&texts.heap, label, strlen(label), 1)},
                   SLOT_BYTES);
    }
    return MAKE(study, array_of_values(are_numbers ? &numbers : &texts));
}

/* Labels that cannot be shown are told apart only by their kind. */
static bool are_same_labels(Python a, Python b) {
    bool are_same = a.node.count == b.node.count;
    for (uint64_t i = 0; are_same && i < a.node.count; i++) {
        PickleNode one = python_item(a, i).node;
        PickleNode other = python_item(b, i).node;
        are_same = one.kind == other.kind && one.count == other.count &&
                   (one.kind >= PICKLE_LIST ||
                    memcmp(a.pickle->pool + one.at, b.pickle->pool + other.at, one.count) == 0);
    }
    return are_same;
}

/* With `axes=[1]` each record is a column of the frame, and the pickled labels are its rows. */
static Array *open_by_columns(Study *study, const Table *table, Python labels) {
    Python fields = python_attribute(study, table->group, "values_cols");
    const char *field = label_at(study, fields, 0);
    Python held = python_attribute(study, table->dataset, study_format(study, "%s_kind", field));
    const Array *block = open_field(study, table, field, false).block;
    if (study->has_failed || fields.node.count != 1 || block->shape.rank != 2 ||
        block->shape.dims[1] != labels.node.count || !are_same_labels(labels, held))
        return study_refuse(study, "it is stored by columns, but its rows are not in one block");
    g_auto(Columns) columns = {0};
    Python index_names = python_find(python_item(table->info, 1), "names");
    const char *index_name = python_name(study, python_item(index_names, 0)) ?: "index";
    if (study_wants(study, index_name))
        study_add_column(study, &columns, index_name, array_of_labels(study, labels));
    const Array *stored_names = open_field(study, table, index_field(study, table), true).block;
    char **names = study_texts_of(study, study_load(study, stored_names));
    for (uint64_t i = 0; names && names[i]; i++)
        if (study_wants(study, names[i]))
            study_add_column(study, &columns, names[i],
                             MAKE(study, array_narrow(block, 0, (Span){i, 1, 1}, false)));
    return study_join(study, &columns, labels.node.count);
}

Array *pandas_open_table(Study *study, const Subject *group) {
    Table table = {group, study_need(study, group, "table"), NULL,
                   python_attribute(study, group, "info")};
    table.records = study_open(study, table.dataset);
    Python other_axis = python_item(python_attribute(study, group, "non_index_axes"), 0);
    Python labels = python_item(other_axis, 1);
    if (study->has_failed || table.records->shape.rank != 1 || labels.node.kind != PICKLE_LIST)
        return study_refuse(study, "it does not name its columns");
    if (pickle_count(other_axis.pickle, python_item(other_axis, 0).node) == 0)
        return open_by_columns(study, &table, labels);
    bool is_series = study_says(study, group, "pandas_type", "series_table");
    Python levels = python_attribute(study, group, "levels");
    g_auto(Columns) columns = {0};
    if (levels.node.kind != PICKLE_LIST)
        add_index(study, &table, &columns);
    ColumnPlaces *places = find_places(study, &table, is_series);
    for (uint64_t i = 0; i < labels.node.count && !study->has_failed; i++) {
        const char *name = label_at(study, labels, i);
        ColumnPlace place = places_take(study, places, name);
        if (is_series && i + 1 == labels.node.count && strcmp(name, SERIES_COLUMN) == 0)
            name = "value";
        if (study_wants(study, name))
            add_place(study, &table, &columns, name, place);
    }
    return study_join(study, &columns, table.records->shape.dims[0]);
}
