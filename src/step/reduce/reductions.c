/* The steps that reduce: @sum, @mean, @min, @max, @std and @count. */
#include "../naming.h"
#include "h5mount/compose.h"
#include "reducing.h"

#include <errno.h>

static const char *const operation_words[] = {[REDUCE_SUM] = "sum",
                                              [REDUCE_MEAN] = "mean",
                                              [REDUCE_MIN] = "min",
                                              [REDUCE_MAX] = "max",
                                              [REDUCE_STD] = "std",
                                              [REDUCE_COUNT] = "count",
                                              NULL};

/* One reduction while it is bound. */
typedef struct {
    Binding *binding;
    Array *values;
    Labels *keys;
    uint64_t reduced; /* a bit for each axis */
    bool merges;
    Reduction reduction;
} Reducing;

static void reducing_clear(Reducing *reducing) {
    shared_unref(reducing->values);
    shared_unref(reducing->keys);
    shared_unref((Groups *)reducing->reduction.groups);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reducing, reducing_clear)

/* One variable of a labelled table is that variable. */
Array *shown_values(const Binding *binding, Error *error) {
    const Array *array = binding->value->array;
    char **shown = array->labels ? array->labels->shown : NULL;
    if (!shown || (*shown && !shown[1] && g_strcmp0(*shown, array->labels->value_name) == 0))
        return shared_ref(array);
    if (!*shown)
        return fail_null(error, ENOENT, "it has none of those fields");
    g_autoptr(Labels) labels = labels_with_gaps(array->labels, NULL);
    g_autoptr(Array) columns = array_fields(array, shown, error);
    g_clear_pointer(&labels->shown, g_strfreev);
    if (columns && !shown[1] && !labels->is_table &&
        columns->type->members->type->class != TYPE_COMPOUND &&
        columns->type->members->type->class != TYPE_ARRAY) {
        labels->value_name = g_strdup(*shown);
        g_autoptr(Array) variable = values_named(binding->value, *shown, error);
        return variable ? array_with_labels(variable, labels, error) : NULL;
    }
    g_autoptr(Labels) dense = labels_with_gaps(array->labels, array->labels->value_name);
    g_autoptr(Array) whole = columns ? NULL : array_with_labels(array, dense, error);
    g_autoptr(Array) rows = whole ? array_as_rows(binding->job, whole, error) : NULL;
    columns = rows ? array_fields(rows, shown, error) : columns;
    return columns ? array_with_labels(columns, labels, error) : NULL;
}

static bool mark_axis(Reducing *reducing, const char *name, GPtrArray *named, Error *error) {
    const Array *array = reducing->values;
    const Question *question = reducing->binding->question;
    int64_t rank = array->shape.rank;
    int64_t depth = question_depth(question);
    int64_t number = 0;
    if (g_ascii_string_to_signed(name, 10, -rank, MAX(rank + depth, 1) - 1, &number, NULL) &&
        rank + depth > 0) {
        number = number < 0 ? number + rank : number - depth;
        reducing->reduced |= number < 0 ? 0 : UINT64_C(1) << number;
        return true;
    }
    const Coordinate *coordinate = NULL;
    if (question_leaves_out(question, name))
        return true;
    if (!coordinate_named(array, name, &coordinate, error))
        return false;
    if (coordinate) {
        reducing->reduced |= coordinate_axes(coordinate);
        g_ptr_array_add(named, g_strdup(coordinate->name));
        return true;
    }
    g_autofree char *names = axis_names(array);
    error_set(error, CAUSE_OTHER, ENOENT, "it has no axis %s; it has %d, counted from 0%s%s", name,
              (int)(rank + depth),
              *names ? ", or named " : "; @fields= picks the columns of a table", names);
    return *names && suggest_name(array, name, error);
}

static bool is_among(const GPtrArray *names, const char *name) {
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

/* A list that a slice has narrowed has one axis, and so have the groups of several keys. It must
 * not pass for just one of those that went into it. */
static bool check_list(const Labels *labels, const GPtrArray *named, unsigned key_count,
                       Error *error) {
    uint64_t axes = 0;
    EACH_COORDINATE (each, labels)
        for (unsigned i = key_count; each->is_scattered && i < named->len; i++)
            axes |= strcmp(named->pdata[i], each->name) == 0 ? coordinate_axes(each) : 0;
    EACH_COORDINATE (each, labels)
        if (each->is_scattered && each->role == ROLE_AXIS && coordinate_axes(each) & axes &&
            !is_among(named, each->name))
            return fail(error, ENOENT,
                        "several axes or keys have become one list, so %s would be reduced too; "
                        "name it as well, or keep it with @by=%s",
                        each->name, each->name);
    return true;
}

/* Keys that have no axis get one, with their one group. */
static bool find_groups(Reducing *reducing, Labels *beside, Error *error) {
    Coordinate keys = *labels_at(reducing->keys, 0);
    if (reducing->keys->coordinates->len == 1)
        shared_ref(keys.values);
    else if (!coordinates_zip(reducing->keys, &reducing->values->shape, &keys, error))
        return false;
    g_autoptr(Array) given = keys.values;
    g_autoptr(Array) listed = keys.values =
        given->shape.rank == 0 ? array_flatten(given) : shared_ref(given);
    if (given->shape.rank == 0) {
        g_autoptr(Array) before = reducing->values;
        reducing->values = labelled_merge(before, 0, 0);
        reducing->reduced <<= 1;
        keys.axes[0] = 0;
    }
    Reduction *reduction = &reducing->reduction;
    reducing->reduced |= coordinate_axes(&keys);
    reduction->group_axis = (unsigned)__builtin_ctzll(coordinate_axes(&keys));
    keys.role = ROLE_KEY;
    labels_add(beside, &keys);
    return (reduction->groups = groups_of(reducing->binding->job, listed, reduction->key, error));
}

static int axis_in_result(const Reducing *reducing, int axis) {
    const Reduction *reduction = &reducing->reduction;
    uint64_t dropped =
        reducing->reduced & ~(reduction->groups ? UINT64_C(1) << reduction->group_axis : 0);
    return axis - __builtin_popcountll(dropped & ((UINT64_C(1) << axis) - 1));
}

static void add_keys(const Reducing *reducing, Labels *labels) {
    const Array *groups = reducing->reduction.groups->labels;
    for (unsigned i = 0; i < reducing->keys->coordinates->len; i++) {
        Coordinate key = *labels_at(reducing->keys, i);
        g_autoptr(Array) values =
            reducing->keys->coordinates->len == 1
                ? shared_ref(groups)
                : array_member(groups, &groups->type->members[i], &(Error){0});
        key.values = values;
        key.axes[0] = axis_in_result(reducing, (int)reducing->reduction.group_axis);
        key.is_key = true;
        key.is_scattered = reducing->keys->coordinates->len > 1;
        labels_add(labels, &key);
    }
}

static bool has_coordinate(const Labels *labels, const char *name) {
    EACH_COORDINATE (each, labels)
        if (each->role < ROLE_KEY && strcmp(each->name, name) == 0)
            return true;
    return false;
}

/* The keys take the place of the first axis that they group. An error bar says nothing of a sum,
 * nor does a choice by value, but places that a choice left out stay so. */
static Labels *labels_left(const Reducing *reducing) {
    Labels *labels = labels_new(NULL);
    bool lacks_keys = reducing->reduction.groups;
    uint64_t later_axes = UINT64_MAX << reducing->reduction.group_axis;
    EACH_COORDINATE (each, reducing->values->labels)
        if (each->role == ROLE_AXIS && coordinate_axes(each) >> reducing->reduction.group_axis & 1)
            later_axes = UINT64_C(1) << reducing->reduction.group_axis;
    EACH_COORDINATE (each, array_is_table(reducing->values) ? NULL : reducing->values->labels) {
        if (lacks_keys && each->role == ROLE_AXIS && coordinate_axes(each) & later_axes) {
            add_keys(reducing, labels);
            lacks_keys = false;
        }
        bool says_nothing = each->role == ROLE_AFTER || each->role == ROLE_PICK ||
                            each->role > ROLE_MASK || (each->role == ROLE_MASK && !*each->name);
        if (says_nothing || coordinate_axes(each) & reducing->reduced ||
            has_coordinate(reducing->keys, each->name))
            continue;
        Coordinate own = *each;
        own.is_key = false;
        for (unsigned axis = 0; axis < own.values->shape.rank; axis++)
            own.axes[axis] = axis_in_result(reducing, own.axes[axis]);
        labels_add(labels, &own);
    }
    if (lacks_keys)
        add_keys(reducing, labels);
    return labels;
}

/* A table's count is of its rows, so no column needs to be read for it. */
static Array *count_rows(const Reducing *reducing, Error *error) {
    g_autoptr(Array) one = array_range(0, 0, 1);
    g_autoptr(Array) scalar = array_narrow(one, 0, (Span){0, 1, 1}, false);
    g_autoptr(Array) rows = array_broadcast(scalar, (int[]){0}, &reducing->values->shape);
    g_autoptr(GArray) leaves = leaves_of(rows->type, "count", 1, error);
    Reduction reduction = reducing->reduction;
    reduction.leaves = leaves;
    return array_reduce(rows, &reduction, error);
}

/* Reduces one column or, with `column` NULL, all that are weighed alike. It ends the name of each
 * leaf with the operation's, or with no leaves sets `name`. */
static Array *reduce_weighed(Reducing *reducing, const Array *values, const char *column,
                             GArray *leaves, char **name, Error *error) {
    Binding *binding = reducing->binding;
    Reduction reduction = reducing->reduction;
    g_autoptr(Labels) beside = labels_copy(reduction.beside);
    bool weighs =
        reduction.operation == REDUCE_MEAN && !binding->asked.is_unweighted && !reducing->merges;
    if (weighs && reduction.is_partial &&
        !describe_weights(binding->job, reducing->values, column, &binding->value->schema, error))
        return NULL;
    bool is_by_area = weighs && add_weights(reducing->values, column, reducing->reduced,
                                            reduction.is_partial, beside);
    binding->hides_labels &= !is_by_area;
    for (unsigned i = 0; !reducing->merges && i < (leaves ? leaves->len : 1); i++) {
        char **own = leaves ? &g_array_index(leaves, Leaf, i).name : name;
        g_autofree char *before = *own;
        *own = g_strconcat(before, is_by_area ? "_area_" : "_",
                           operation_words[reduction.operation], NULL);
    }
    reduction.beside = beside;
    reduction.leaves = leaves;
    reduction.key = key_with_text(reduction.key, column ? column : "");
    return array_reduce(values, &reduction, error);
}

static Array *reduce_each_column(Reducing *reducing, const GArray *leaves, Error *error) {
    g_auto(Columns) columns = {0};
    Shape shape = {0};
    for (unsigned i = 0; i < leaves->len; i++) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, i);
        g_autofree char *name = g_strdup(leaf->name);
        g_autoptr(Array) values = array_leaf(reducing->values, leaf, error);
        g_autoptr(Array) result =
            values ? reduce_weighed(reducing, values, leaf->name, NULL, &name, error) : NULL;
        if (!result)
            return NULL;
        columns_add(&columns, name, result);
        shape = result->shape;
    }
    return columns_join(&columns, &shape, error);
}

/* A key that is a column of the table need not be read twice. */
static void find_key_inside(Reducing *reducing, const GArray *leaves, const Labels *masks) {
    const Coordinate *key =
        reducing->keys->coordinates->len == 1 ? labels_at(reducing->keys, 0) : NULL;
    for (unsigned i = 0;
         SHORTCUTS && key && key->sense == SENSE_NONE && !reducing->values->labels &&
         reducing->values->shape.rank == 1 && i < leaves->len;
         i++)
        if (strcmp(g_array_index(leaves, Leaf, i).name, key->name) == 0) {
            reducing->reduction.key_offset = g_array_index(leaves, Leaf, i).offset;
            reducing->reduction.beside = masks;
            return;
        }
}

/* It takes the columns that suit the operation, but for those that label the result. */
static Array *reduce_table(Reducing *reducing, const Labels *left, const Labels *masks,
                           Error *error) {
    Operation operation = reducing->reduction.operation;
    if (operation == REDUCE_COUNT)
        return count_rows(reducing, error);
    g_autoptr(GArray) leaves = leaves_of(reducing->values->type, NULL, MAX_COLUMNS, error);
    if (!leaves)
        return NULL;
    find_key_inside(reducing, leaves, masks);
    for (unsigned i = leaves->len; !reducing->merges && i-- > 0;)
        if (!operation_takes(operation, g_array_index(leaves, Leaf, i).type) ||
            has_coordinate(left, g_array_index(leaves, Leaf, i).name))
            g_array_remove_index(leaves, i);
    if (leaves->len == 0)
        return fail_null(error, ENOENT, "@%s needs numbers, and it has none",
                         operation_words[operation]);
    EACH_COORDINATE (each, reducing->values->labels)
        if (each->column && operation == REDUCE_MEAN && !reducing->merges)
            return reduce_each_column(reducing, leaves, error);
    return reduce_weighed(reducing, reducing->values, NULL, leaves, NULL, error);
}

void note_computed(Binding *binding, bool keeps_units) {
    Schema *schema = &binding->value->schema;
    schema->is_derived = schema->is_computed = true;
    schema->shows_indices = schema->is_list = binding->is_whole = false;
    schema->has_other_units |= !keeps_units;
    if (!keeps_units)
        g_clear_pointer(&schema->units, g_free);
    g_ptr_array_set_size(binding->asked.groupings, 0);
}

static bool reduce(Reducing *reducing, Error *error) {
    Binding *binding = reducing->binding;
    Reduction *reduction = &reducing->reduction;
    Schema *schema = &binding->value->schema;
    g_autoptr(Labels) keys = labels_new(NULL);
    if (reducing->keys->coordinates->len > 0 && !find_groups(reducing, keys, error))
        return false;
    const Array *values = reducing->values;
    g_autoptr(Labels) masks = labels_in_role(values->labels, ROLE_MASK);
    g_autoptr(Labels) beside = labels_copy(masks);
    EACH_COORDINATE (key, keys)
        labels_add(beside, key);
    reduction->beside = beside;
    for (unsigned axis = 0; axis < values->shape.rank; axis++)
        reduction->is_reduced[axis] = reducing->reduced >> axis & 1;
    g_autoptr(Labels) labels = labels_left(reducing);
    bool has_columns = values->type->class == TYPE_COMPOUND;
    if (!has_columns && !reducing->merges && !operation_takes(reduction->operation, values->type))
        return fail(error, ENOENT, "@%s needs numbers; @count takes any values",
                    operation_words[reduction->operation]);
    g_autofree char *own_name = g_strdup(
        values->labels && values->labels->value_name ? values->labels->value_name : schema->name);
    schema->title = schema->title ?: g_strdup(schema->name);
    g_free(schema->name);
    schema->name = g_strdup(own_name);
    g_autoptr(Array) result =
        has_columns ? reduce_table(reducing, labels, masks, error)
                    : reduce_weighed(reducing, values, own_name, NULL, &schema->name, error);
    /* One variable stays one, whichever coordinates @fields has shown beside it. */
    const Labels *given = binding->value->array->labels;
    if (result && has_columns && given && !given->is_table && given->shown &&
        result->type->member_count == 1) {
        g_autoptr(Array) record = result;
        g_free(schema->name);
        schema->name = g_strdup(record->type->members->name);
        result = array_member(record, record->type->members, error);
        has_columns = false;
    }
    labels->value_name = has_columns ? NULL : g_strdup(schema->name);
    note_computed(binding, reduction->operation != REDUCE_COUNT);
    if (!result || (!values->labels && !reduction->groups))
        return selection_take(binding->value, g_steal_pointer(&result));
    /* The groups of a stored table are one too. */
    bool stays_table =
        has_columns && (!values->labels || values->labels->is_table) && !reduction->is_partial;
    return selection_take(binding->value, array_with_labels(result, labels, error)) &&
           (!stays_table || selection_as_rows(binding->job, binding->value, error));
}

static Reducing reducing_new(Binding *binding, const Step *step, bool merges, Error *error) {
    const Question *question = binding->question;
    Reducing reducing = {binding, shown_values(binding, error), labels_new(NULL), .merges = merges,
                         .reduction = {.key = binding->value->key}};
    while (strcmp(operation_words[reducing.reduction.operation], step->word) != 0)
        reducing.reduction.operation++;
    reducing.reduction.is_partial =
        question->is_partial && step == question_step(question, question->count - 1);
    reducing.reduction.stage =
        key_with_number(key_with_number((Key){0}, (uintptr_t)step), question_depth(question));
    return reducing;
}

/* A labelled table of one variable counts that variable, as it would after @fields. */
static bool take_only_variable(Reducing *reducing, Error *error) {
    const Array *table = reducing->values;
    const Type *type = table->type;
    if (!table->labels || table->labels->is_table || type->class != TYPE_COMPOUND ||
        type->member_count != 1 || type->members->type->class == TYPE_COMPOUND ||
        type->members->type->class == TYPE_ARRAY)
        return true;
    g_autoptr(Array) before = reducing->values;
    g_autoptr(Labels) labels = labels_with_gaps(before->labels, type->members->name);
    g_autoptr(Array) variable = array_member(before, type->members, error);
    return (reducing->values = variable ? array_with_labels(variable, labels, error) : NULL);
}

static bool bind_reduction(Binding *binding, const Step *step, Error *error) {
    g_auto(Reducing) reducing = reducing_new(binding, step, false, error);
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    if (!reducing.values || !find_keys(binding, reducing.keys, named, error))
        return false;
    if (reducing.reduction.operation == REDUCE_COUNT && !take_only_variable(&reducing, error))
        return false;
    unsigned key_count = named->len;
    if (!step->items && key_count == 0)
        reducing.reduced = (UINT64_C(1) << reducing.values->shape.rank) - 1;
    for (char **item = step->items; item && *item; item++) {
        g_autofree char *name = step_unescape(*item);
        if (!mark_axis(&reducing, name, named, error))
            return false;
    }
    return check_list(reducing.values->labels, named, key_count, error) && reduce(&reducing, error);
}

/* The members lie along the first axis, or end to end along that of their groups. */
bool bind_merge(Binding *binding, const Step *step, Error *error) {
    g_auto(Reducing) reducing = reducing_new(binding, step, true, error);
    if (!reducing.values)
        return false;
    EACH_COORDINATE (each, reducing.values->labels)
        if (each->is_key)
            labels_add(reducing.keys, each);
    reducing.reduced = reducing.keys->coordinates->len == 0;
    if (!reducing.reduction.is_partial)
        g_clear_pointer(&binding->value->schema.weights, g_free);
    if (reducing.reduction.operation == REDUCE_COUNT)
        reducing.reduction.operation = REDUCE_SUM;
    return reduce(&reducing, error);
}

static bool parse_reduction(const char *text G_GNUC_UNUSED, Step *step) {
    for (char **item = step->items; item && *item; item++)
        if (!g_ascii_string_to_signed(*item, 10, INT64_MIN, INT64_MAX, NULL, NULL))
            step->basis = BASIS_INTERPRETED;
    return true;
}

static void prepare_reduction(const Step *step, ColumnChoice *choice) {
    choice->wants_weights |= strcmp(step->word, operation_words[REDUCE_MEAN]) == 0;
}

const StepKind reduce_step = {.words = operation_words,
                              .parse = parse_reduction,
                              .prepare = prepare_reduction,
                              .usage = "sum @mean @min @max @std @count (each also =AXIS)",
                              .effect = EFFECT_REDUCE,
                              .traits = COMPUTES | MIXES_ROWS | SHOWS_NAME | OPENS_OTHERS,
                              .bind = bind_reduction};
