/* The steps that say which columns are shown, and in which lines. */
#include "h5mount/binding.h"
#include "h5mount/compose.h"

#include <errno.h>

#define FIELDS_PREFIX "fields="

static bool parse_fields(const char *text, Step *step) {
    if (!g_str_has_prefix(text, FIELDS_PREFIX))
        return false;
    step->items = g_strsplit(text + strlen(FIELDS_PREFIX), ",", -1);
    for (char **name = step->items; *name; name++) {
        g_autofree char *escaped = *name;
        *name = step_unescape(escaped);
        for (char **earlier = step->items; earlier < name; earlier++)
            if (strcmp(*earlier, *name) == 0)
                return false;
    }
    return step->items[0];
}

/* A group's table takes this step first, because its columns decide its length. */
static void prepare_fields(const Step *step, ColumnChoice *choice) {
    if (!choice->fields)
        choice->fields = step->items;
}

/* A labelled array keeps its axes, coordinates and weights, and only notes what is to be shown. */
static bool bind_fields(Binding *binding, const Step *step, Error *error) {
    Selection *value = binding->value;
    const Array *array = value->array;
    if (!array->labels)
        return selection_take(value, array_fields(array, step->items, error));
    g_autoptr(Array) columns = array_of_no_rows(array, error);
    g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
    for (char **name = step->items; columns && *name; name++) {
        g_autoptr(Array) column = array_fields(columns, (char *[]){*name, NULL}, error);
        if (column)
            g_strv_builder_add(shown, *name);
        else if (!binding->question->outer)
            return false;
        else if (!question_leaves_out(binding->question, *name))
            g_ptr_array_add(schema_lacking(&value->schema),
                            g_strconcat("a field named ", *name, NULL));
    }
    g_autoptr(Labels) labels = labels_copy(array->labels);
    g_strfreev(labels->shown);
    labels->shown = g_strv_builder_end(shown);
    /* A coordinate is no part of the stored values, so it has no raw form. */
    g_autoptr(Array) stored = array_fields(array, step->items, &(Error){0});
    value->schema.is_derived |= !stored;
    binding->hides_labels = false;
    return columns && selection_take(value, array_with_labels(array, labels, error));
}

static bool bind_index(Binding *binding, const Step *step G_GNUC_UNUSED, Error *error) {
    const Array *array = binding->value->array;
    if (array->origin_rank < array->shape.rank || labels_find(array->labels, ROLE_MASK))
        return fail(error, ENOENT, "after a choice by label, the indices are not known");
    return binding->value->schema.is_derived = binding->value->schema.shows_indices = true;
}

static bool has_lists(const Array *table) {
    const Type *type = table->type;
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        if (type->members[i].type->class == TYPE_SEQUENCE)
            return true;
    return false;
}

static bool bind_long(Binding *binding, const Step *step G_GNUC_UNUSED, Error *error) {
    Selection *value = binding->value;
    value->schema.is_derived = true;
    if (binding->hides_labels && value->schema.is_computed)
        selection_take(value, array_without_labels(value->array));
    binding->hides_labels = false;
    if (value->schema.has_ragged_columns && array_is_table(value->array) && has_lists(value->array))
        return selection_as_rows(binding->job, value, error) &&
               (!has_lists(value->array) || selection_unnest(value, value->key, error));
    const Labels *labels = value->array->labels;
    if (labels && labels->is_plain)
        return selection_take(value, array_with_indices(value->array, error));
    if (labels && !labels->is_table)
        return true;
    return labels_find(value->array->labels, ROLE_AXIS) ||
           (selection_as_rows(binding->job, value, error) &&
            selection_take(value, array_with_indices(value->array, error)));
}

/* Its lines start with their labels, in place of any indices. */
static bool bind_wide(Binding *binding, const Step *step G_GNUC_UNUSED, Error *error) {
    Selection *value = binding->value;
    value->schema.is_derived = true;
    value->schema.shows_indices = value->schema.is_list = binding->is_whole = false;
    return selection_take(value, array_as_wide(binding->job, value->array, error)) &&
           (!binding->question->outer || selection_take(value, array_flatten(value->array)));
}

static bool bind_header(Binding *binding, const Step *step G_GNUC_UNUSED,
                        Error *error G_GNUC_UNUSED) {
    return binding->value->schema.is_derived = binding->value->schema.has_header = true;
}

static bool bind_scale(Binding *binding, const Step *step, Error *error G_GNUC_UNUSED) {
    Schema *schema = &binding->value->schema;
    return *(step->kind == &log_step ? &schema->is_logarithmic : &schema->wants_grey) = true;
}

const StepKind fields_step = {.parse = parse_fields,
                              .prepare = prepare_fields,
                              .usage = "fields=a,b",
                              .effect = EFFECT_FIELDS,
                              .traits = KEEPS_SIEVE,
                              .bind = bind_fields};
const StepKind index_step = {.word = "index", .effect = EFFECT_ON_WHOLE, .bind = bind_index};
const StepKind long_step = {.word = "long", .traits = NEEDS_ALL_COLUMNS, .bind = bind_long};
const StepKind wide_step = {.word = "wide",
                            .basis = BASIS_INTERPRETED,
                            .effect = EFFECT_WIDEN,
                            .traits = NEEDS_ALL_COLUMNS,
                            .bind = bind_wide};
const StepKind header_step = {
    .word = "header", .traits = KEEPS_SIEVE | SHOWS_NAME, .bind = bind_header};
const StepKind log_step = {.word = "log", .bind = bind_scale};
const StepKind gray_step = {.word = "gray", .bind = bind_scale};
