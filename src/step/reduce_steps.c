/* The steps that reduce: @sum, @mean, @min, @max, @std, @count and @hist. */
#include "h5mount/reduce.h"
#include "reducing.h"

#define DEFAULT_BINS 10
#define MOST_BINS MIB

static const char *const operation_words[] = {[REDUCE_SUM] = "sum",
                                              [REDUCE_MEAN] = "mean",
                                              [REDUCE_MIN] = "min",
                                              [REDUCE_MAX] = "max",
                                              [REDUCE_STD] = "std",
                                              [REDUCE_COUNT] = "count",
                                              NULL};

static int axis_in_result(const Reduction *plan, int axis) {
    int own = 0;
    for (int before = 0; before < axis; before++)
        own += !plan->is_reduced[before] || (plan->groups && before == (int)plan->group_axis);
    return own;
}

/* Times that differ from member to member go with the members' axis, though their own stays. */
static void index_axes_left(Labels *labels, const Array *array, const Coordinate *lost,
                            const Reduction *plan, const Shape *result) {
    for (const int *axis = lost->axes; axis < lost->axes + lost->values->shape.rank; axis++)
        if (!plan->is_reduced[*axis] && !has_own_label(array, *axis))
            labels_add_index(labels, NULL, result, (unsigned)axis_in_result(plan, *axis));
}

/* The key takes the place of the axis that it groups. An error bar says nothing of a sum. */
static Labels *labels_left(const Array *array, const Reduction *plan, const Coordinate *key,
                           const char *value_name, const Shape *result) {
    Labels *labels = labels_new(value_name);
    Coordinate own_key = *key;
    own_key.merged_axes = 0;
    own_key.values = plan->groups ? plan->groups->labels : NULL;
    own_key.axes[0] = axis_in_result(plan, (int)plan->group_axis);
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        Coordinate coordinate = g_array_index(array->labels->coordinates, Coordinate, i);
        if (own_key.values && coordinate.role == ROLE_AXIS && coordinate.values->shape.rank > 0 &&
            coordinate.axes[0] >= (int)plan->group_axis) {
            labels_add(labels, &own_key);
            own_key.values = NULL;
        }
        if (coordinate.role == ROLE_AXIS && runs_along_any(&coordinate, plan->is_reduced))
            index_axes_left(labels, array, &coordinate, plan, result);
        if (runs_along_any(&coordinate, plan->is_reduced) || coordinate.role == ROLE_PICK ||
            coordinate.role == ROLE_AFTER)
            continue;
        for (unsigned axis = 0; axis < coordinate.values->shape.rank; axis++)
            coordinate.axes[axis] = axis_in_result(plan, coordinate.axes[axis]);
        labels_add(labels, &coordinate);
    }
    if (own_key.values)
        labels_add(labels, &own_key);
    return labels;
}

/* The columns that the operation takes, but for the key, under their new names. */
static GArray *columns_to_reduce(const Array *array, Operation operation, const char *key,
                                 const char *suffix, Error *error) {
    g_autoptr(GArray) leaves = leaves_of(array->type, NULL, MAX_COLUMNS, error);
    for (unsigned i = leaves ? leaves->len : 0; i-- > 0;) {
        Leaf *leaf = &g_array_index(leaves, Leaf, i);
        if (!operation_takes(operation, leaf->type) || g_strcmp0(leaf->name, key) == 0) {
            g_array_remove_index(leaves, i);
            continue;
        }
        g_autofree char *name = leaf->name;
        leaf->name = g_strconcat(name, suffix, NULL);
    }
    return !leaves || leaves->len > 0
               ? g_steal_pointer(&leaves)
               : fail_null(error, ENOENT, "@%s needs numbers, and it has none",
                           operation_words[operation]);
}

/* A table's count is of its rows, so no column needs to be read for it. */
static Array *rows_to_count(const Array *table, GArray **leaves, Error *error) {
    g_autoptr(Array) one = array_range(0, 0, 1);
    g_autoptr(Array) scalar = array_narrow(one, 0, (Span){0, 1, 1}, false);
    Array *rows = array_broadcast(scalar, (int[]){0}, &table->shape);
    *leaves = leaves_of(rows->type, "count", 1, error);
    return rows;
}

static void find_key_inside(const Array *table, const char *name, Reduction *plan) {
    const Coordinate *namesake = NULL;
    if (table->shape.rank != 1 || !coordinate_named(table, name, &namesake, &(Error){0}) ||
        namesake)
        return;
    g_autoptr(GArray) leaves = leaves_of(table->type, "", MAX_COLUMNS, &(Error){0});
    for (unsigned i = 0; leaves && !plan->has_key_inside && i < leaves->len; i++) {
        plan->has_key_inside = strcmp(g_array_index(leaves, Leaf, i).name, name) == 0;
        plan->key_offset = g_array_index(leaves, Leaf, i).offset;
    }
}

static Array *reduce(const StepInput *input, Reduction *plan, const Coordinate *key, Error *error) {
    Selection *selection = input->selection;
    const Array *array = selection->array;
    bool is_table = array->type->class == TYPE_COMPOUND;
    g_autoptr(Array) weights = NULL;
    if (plan->operation == REDUCE_MEAN && !selection->schema.is_unweighted &&
        !area_weights(array, plan, &weights, error))
        return NULL;
    plan->weights = weights;
    selection->schema.is_weighted = weights;
    g_autofree char *suffix =
        g_strconcat(weights ? "_area_" : "_", operation_words[plan->operation], NULL);
    g_autoptr(GArray) leaves = NULL;
    g_autoptr(Array) values = is_table && plan->operation == REDUCE_COUNT
                                  ? rows_to_count(array, &leaves, error)
                                  : shared_ref(array);
    if (is_table && !leaves &&
        !(leaves = columns_to_reduce(array, plan->operation, key->name, suffix, error)))
        return NULL;
    if (!is_table && !operation_takes(plan->operation, array->type))
        return fail_null(error, ENOENT, "@%s needs numbers; @count takes any values",
                         operation_words[plan->operation]);
    plan->leaves = leaves;
    if (is_table && values == array && key->name && !selection->schema.groups_periods)
        find_key_inside(array, key->name, plan);
    g_autoptr(Array) result = array_reduce(values, plan, error);
    g_autofree char *old_name = selection->schema.name;
    const char *value_name = array->labels ? array->labels->value_name : NULL;
    selection->schema.title = selection->schema.title ?: g_strdup(old_name);
    if (plan->operation == REDUCE_COUNT)
        g_clear_pointer(&selection->schema.units, g_free);
    selection->schema.name = g_strconcat(value_name ? value_name : old_name, suffix, NULL);
    if (!result || (!array->labels && !plan->groups))
        return g_steal_pointer(&result);
    g_autoptr(Labels) labels =
        labels_left(array, plan, key, is_table ? NULL : selection->schema.name, &result->shape);
    g_autoptr(Array) labelled = array_with_labels(result, labels, error);
    return labelled && is_table && !array->labels ? array_as_rows(input->job, labelled, error)
                                                  : g_steal_pointer(&labelled);
}

static Array *apply_reduction(const StepInput *input, const Step *step, Error *error) {
    Selection *selection = input->selection;
    Reduction plan = {.key = input->key};
    while (strcmp(operation_words[plan.operation], step->word) != 0)
        plan.operation++;
    Coordinate key = {0};
    g_autoptr(Groups) groups = NULL;
    if (selection->schema.group_key &&
        !(groups = groups_asked_for(input, &key, &plan.group_axis, error)))
        return NULL;
    g_autofree char *key_name G_GNUC_UNUSED = key.name;
    plan.groups = groups;
    const Array *array = selection->array;
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        plan.is_reduced[axis] = groups ? axis == plan.group_axis : !step->items;
    if (!mark_named_axes(array, step->items, plan.is_reduced, error) ||
        !check_merged_axes(array, step->items, key.merged_axes, error))
        return NULL;
    Array *result = reduce(input, &plan, &key, error);
    g_clear_pointer(&selection->schema.group_key, g_free);
    selection->schema.is_derived = true;
    selection->schema.shows_indices = false;
    return result;
}

static bool parse_reduction(const char *text, Step *step) {
    if (!parse_worded(text, operation_words, step))
        return false;
    for (char **item = step->items; item && *item; item++)
        if (!g_ascii_string_to_signed(*item, 10, INT64_MIN, INT64_MAX, NULL, NULL))
            step->wish = WISH_INTERPRETED;
    return true;
}

static void prepare_reduction(const Step *step, ColumnChoice *choice) {
    if (strcmp(step->word, operation_words[REDUCE_MEAN]) == 0)
        choice->wants_weights = true;
}

static Array *apply_histogram(const StepInput *input, const Step *step, Error *error) {
    Schema *schema = &input->selection->schema;
    const Type *type = input->array->type;
    uint64_t bins = DEFAULT_BINS;
    if (step->items && (step->items[1] ||
                        !g_ascii_string_to_unsigned(*step->items, 10, 1, MOST_BINS, &bins, NULL)))
        return fail_null(error, ENOENT, "@hist= takes a number of bins from 1 to %d",
                         (int)MOST_BINS);
    bool is_one_column = type->class == TYPE_COMPOUND && type->member_count == 1;
    g_autoptr(Array) values =
        is_one_column ? array_member(input->array, type->members, error) : shared_ref(input->array);
    if (!values || !operation_takes(REDUCE_SUM, values->type) || schema->group_key)
        return values ? fail_null(error, ENOENT,
                                  "@hist needs one column of numbers, which @fields= picks, and "
                                  "takes no @by")
                      : NULL;
    Array *result =
        array_histogram(values, bins, schema->has_range ? schema->range : NULL, input->key, error);
    g_clear_pointer(&schema->units, g_free);
    schema->is_derived = true;
    schema->shows_indices = schema->has_range = false;
    return result;
}

static bool parse_histogram(const char *text, Step *step) {
    return parse_worded(text, (const char *[]){"hist", NULL}, step);
}

const StepKind reduce_step = {.parse = parse_reduction,
                              .prepare = prepare_reduction,
                              .usage = "sum @mean @min @max @std @count (each also =AXIS)",
                              .computes = true,
                              .mixes_rows = true,
                              .shows_name = true,
                              .needs_all_columns = true,
                              .summarises = true,
                              .takes_axes = true,
                              .apply = apply_reduction};
const StepKind histogram_step = {.parse = parse_histogram,
                                 .usage = "hist=BINS",
                                 .computes = true,
                                 .mixes_rows = true,
                                 .needs_all_columns = true,
                                 .summarises = true,
                                 .apply = apply_histogram};
