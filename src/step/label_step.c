/* The step that chooses by values, like `@lat=52.4,time=2020-02` or `@status!=ok`. A name stands
 * for an axis, for another coordinate, for a column, or for the values themselves. Only on an axis
 * can a number mean the nearest place; everywhere else a condition filters. */
#include "choice.h"

/* Whether the next reduction takes some of the axes that a filter would make one, and not all, or
 * goes by numbers that would change. */
static bool needs_axes_apart(const Outlook *outlook, const Coordinate *by) {
    int first = MAX_RANK;
    int last = -1;
    for (unsigned axis = 0; axis < by->values->shape.rank; axis++) {
        first = MIN(first, by->axes[axis]);
        last = MAX(last, by->axes[axis]);
    }
    if (outlook->numbers_axes && first < last)
        return true;
    for (int axis = first; axis < last; axis++)
        if (outlook->is_reduced[axis] != outlook->is_reduced[last])
            return true;
    return false;
}

static bool negate(const void *unused G_GNUC_UNUSED, const Batch *batch,
                   Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = !batch->in[i];
    return true;
}

/* The array keeps its axes, and what the mask leaves out is missing. */
static Array *blank_others(const Array *array, const Array *mask, const int *axes, Error *error) {
    g_autoptr(Array) others = array_convert(mask, mask->type, negate, NULL);
    g_autoptr(Array) spread = array_broadcast(others, axes, &array->shape);
    g_autoptr(Array) blanked = array_mask(array, spread, error);
    return blanked && array->labels ? array_with_labels(blanked, array->labels, error)
                                    : g_steal_pointer(&blanked);
}

/* Keeps the places where a coordinate meets the condition. Its axes become one, unless a reduction
 * is to tell them apart. */
static Array *filter(const Chooser *chooser, const Coordinate *by, const Condition *condition,
                     Error *error) {
    g_autoptr(Criterion) criterion =
        criterion_new(condition, by->values->type, by->sense == SENSE_LONGITUDE, error);
    g_autoptr(Array) mask = criterion ? criterion_mask(criterion, by->values) : NULL;
    Selection *selection = chooser->selection;
    if (!mask || !selection_take(selection, shared_ref(chooser->array)))
        return NULL;
    Outlook outlook = outlook_of(chooser->input);
    TypeClass class = chooser->array->type->class;
    if (needs_axes_apart(&outlook, by) && class != TYPE_COMPOUND && class != TYPE_CATEGORY)
        return blank_others(chooser->array, mask, by->axes, error);
    if (needs_axes_apart(&outlook, by) && outlook.numbers_axes)
        return fail_null(error, ENOENT, "the choice by %s leaves a list, whose axes need names",
                         condition->name);
    return selection_filter(chooser->job, selection, mask, by->axes, chooser->key, error)
               ? shared_ref(selection->array)
               : NULL;
}

static uint64_t axes_of(const Coordinate *coordinate) {
    uint64_t set = 0;
    for (unsigned i = 0; i < coordinate->values->shape.rank; i++)
        set |= UINT64_C(1) << coordinate->axes[i];
    return set;
}

/* Under @each, one of them may be the same in all members, and so lack their axis. */
static bool have_same_axes(const Coordinate *a, const Coordinate *b) {
    uint64_t common = axes_of(a) & axes_of(b);
    return common != 0 &&
           (axes_of(a) == axes_of(b) ||
            ((axes_of(a) ^ axes_of(b)) == 1 && a->role != ROLE_AXIS && b->role != ROLE_AXIS));
}

static bool is_position(const Coordinate *coordinate) {
    return coordinate->sense == SENSE_LATITUDE || coordinate->sense == SENSE_LONGITUDE;
}

/* Whether it is a latitude with a longitude along the same axes, or the reverse. */
static bool is_half_of_place(const Labels *labels, const Coordinate *coordinate) {
    for (unsigned i = 0; is_position(coordinate) && i < labels->coordinates->len; i++) {
        const Coordinate *other = &g_array_index(labels->coordinates, Coordinate, i);
        if (is_position(other) && other->sense != coordinate->sense &&
            have_same_axes(coordinate, other))
            return true;
    }
    return false;
}

static Array *choose_by_coordinate(const Chooser *chooser, const Coordinate *coordinate,
                                   const Condition *condition, Error *error) {
    unsigned rank = coordinate->values->shape.rank;
    if (rank == 0)
        return fail_null(error, ENOENT, "%s has only one value here, so there is nothing to choose",
                         coordinate->name);
    bool may_be_axis =
        rank == 1 && condition->relation == OPERATOR_EQUAL && !coordinate->is_scattered;
    bool is_axis = may_be_axis && (coordinate->role == ROLE_AXIS || coordinate->role == ROLE_KEY);
    /* A depth that labels an axis of levels is as good as that axis. The latitudes of stations are
     * not, even if they happen to rise. */
    if (may_be_axis && coordinate->role == ROLE_BEFORE &&
        !is_half_of_place(chooser->array->labels, coordinate) &&
        !coordinate_is_monotonic(chooser->job, coordinate, &is_axis, error))
        return NULL;
    /* Genes that are listed by their symbols come in the order asked, as they do by their ids. The
     * first axis holds the rows, which keep their own. */
    is_axis |= may_be_axis && coordinate->role == ROLE_ANNOTATION && coordinate->axes[0] > 0 &&
               condition->terms->len > 1 && type_is_string(type_resolved(coordinate->values->type));
    if (coordinate->role == ROLE_AXIS && coordinate->merged_axes &&
        condition_is_single(condition) &&
        type_resolved(coordinate->values->type)->class == TYPE_FLOAT)
        return fail_null(
            error, ENOENT,
            "after a choice by value %s has no nearest; choose it first, or give a range",
            coordinate->name);
    if (rank > 1 && condition_is_single(condition) && is_position(coordinate))
        return fail_null(error, ENOENT,
                         "on this grid a place needs both in one step, as in @lat=48.85,lon=2.35; "
                         "for a band, give a range");
    return (is_axis ? choose_on_axis : filter)(chooser, coordinate, condition, error);
}

/* The rows of a sparse matrix are its stored entries. Those will do unless a summary wants zeros,
 * axes or annotations. */
static bool needs_gaps(const StepInput *input, const Type *type, const Condition *condition) {
    Outlook outlook = outlook_of(input);
    g_autoptr(Criterion) criterion =
        outlook.summarises ? criterion_new(condition, type_resolved(type), false, &(Error){0})
                           : NULL;
    /* Bounded by one element. */
    g_autofree uint8_t *zero = g_malloc0(type->size);
    return outlook.names_axes || outlook.has_annotation_key ||
           (criterion && !type->variable && criterion_match(criterion, zero, NULL) != NO_MATCH);
}

static Array *choose(const StepInput *input, Chooser chooser, const Condition *condition,
                     Error *error) {
    const Array *array = chooser.array;
    const Coordinate *coordinate = NULL;
    if (!find_coordinate(array, condition->name, BY_OWN_NAME, BY_OWN_NAME, &coordinate, error))
        return NULL;
    g_autoptr(Array) values =
        coordinate ? NULL : values_named(input, array, condition->name, error);
    if (!coordinate && !values &&
        (error->code != ENOENT ||
         !find_coordinate(array, condition->name, BY_SHORT_NAME, BY_SENSE, &coordinate, error)))
        return NULL;
    if (!values)
        return coordinate ? choose_by_coordinate(&chooser, coordinate, condition, error)
                          : fail_on_name(array, condition->name, error);
    if (array->labels && array->labels->sparse) {
        g_autoptr(Labels) labels = labels_with_gaps(array->labels, array->labels->value_name);
        g_autoptr(Array) plain = needs_gaps(input, array->type, condition)
                                     ? array_with_labels(array, labels, error)
                                     : array_as_rows(chooser.job, array, error);
        chooser.array = plain;
        return plain ? choose(input, chooser, condition, error) : NULL;
    }
    /* Rows of a table speak for themselves. Other elements need to say where they were. */
    bool is_table = array->shape.rank == 1 && array->type->class == TYPE_COMPOUND;
    g_autoptr(Array) labelled =
        is_table || array->labels ? shared_ref(array) : array_with_indices(array, error);
    Coordinate own = {.values = values};
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        own.axes[axis] = (int)axis;
    chooser.array = labelled;
    input->selection->schema.is_derived |= !is_table;
    return labelled ? filter(&chooser, &own, condition, error) : NULL;
}

static bool is_range(const Condition *condition) {
    return condition->relation != OPERATOR_EQUAL || term_at(condition, 0)->is_range;
}

/* If a latitude and a longitude name one place together, it takes both out of the conditions. */
static Array *choose_any_place(const Chooser *chooser, GArray *conditions, Error *error) {
    const Coordinate *coordinates[2] = {NULL};
    const Condition *pair[2] = {NULL};
    for (unsigned i = 0; i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        const Coordinate *found = NULL;
        if (find_coordinate(chooser->array, condition->name, BY_OWN_NAME, BY_SENSE, &found,
                            error) &&
            found && is_position(found)) {
            coordinates[found->sense == SENSE_LONGITUDE] = found;
            pair[found->sense == SENSE_LONGITUDE] = condition;
        }
    }
    if (!pair[0] || !pair[1] || !have_same_axes(coordinates[0], coordinates[1]) ||
        (is_range(pair[0]) && is_range(pair[1])))
        return shared_ref(chooser->array);
    if (!condition_is_single(pair[0]) || !condition_is_single(pair[1]))
        return fail_null(error, ENOENT,
                         "its %s and %s lie along the same axes, so give one value of each for the "
                         "nearest place, or a range of each for the places inside",
                         pair[0]->name, pair[1]->name);
    Array *array = choose_place(chooser, coordinates, pair, error);
    const Condition *all = (const Condition *)conditions->data;
    unsigned positions[] = {pair[0] - all, pair[1] - all};
    g_array_remove_index(conditions, MAX(positions[0], positions[1]));
    g_array_remove_index(conditions, MIN(positions[0], positions[1]));
    return array;
}

/* Every condition must hold, so `var=a,var=b` would leave nothing. `time=2020,time=2020-02` is
 * fine.
 */
static bool check_repeats(const GArray *conditions, Error *error) {
    for (unsigned i = 0; i < conditions->len; i++)
        for (unsigned earlier = 0; earlier < i; earlier++) {
            const Condition *a = &g_array_index(conditions, Condition, earlier);
            const Condition *b = &g_array_index(conditions, Condition, i);
            if (strcmp(a->name, b->name) == 0 && condition_is_single(a) && condition_is_single(b) &&
                !g_str_has_prefix(term_at(b, 0)->ends[0], term_at(a, 0)->ends[0]))
                return fail(error, ENOENT, "%s is chosen twice; for both, write @%s=%s,%s", a->name,
                            a->name, term_at(a, 0)->ends[0], term_at(b, 0)->ends[0]);
        }
    return true;
}

/* A table's filters stack without being counted. A coordinate must first lose what earlier ones
 * left out, or the nearest place could be among that. */
static bool count_for_labels(const StepInput *input, Error *error) {
    return !input->selection->array->labels || selection_count(input->job, input->selection, error);
}

/* A choice by value merges the axes, so the coordinates go first whatever the order typed. */
static int compare_turns(const void *a, const void *b, void *array) {
    const Coordinate *found[2] = {NULL};
    coordinate_named(array, ((const Condition *)a)->name, &found[0], &(Error){0});
    coordinate_named(array, ((const Condition *)b)->name, &found[1], &(Error){0});
    return !found[0] - !found[1];
}

static Array *apply_labels(const StepInput *input, const Step *step, Error *error) {
    Selection *selection = input->selection;
    g_autoptr(GArray) conditions = conditions_parse(step->items);
    g_autoptr(Array) whole = count_for_labels(input, error) ? shared_ref(selection->array) : NULL;
    if (!whole || !check_repeats(conditions, error) ||
        !selection_take(
            selection, choose_any_place(&(Chooser){input->job, whole, selection, input->key, input},
                                        conditions, error)))
        return NULL;
    g_array_sort_with_data(conditions, compare_turns, selection->array);
    for (unsigned i = 0; i < conditions->len; i++) {
        g_autoptr(Array) before =
            count_for_labels(input, error) ? shared_ref(selection->array) : NULL;
        if (!before)
            return NULL;
        Chooser chooser = {input->job, before, selection, key_with_number(input->key, i), input};
        if (!selection_take(
                selection, choose(input, chooser, &g_array_index(conditions, Condition, i), error)))
            return NULL;
    }
    return shared_ref(selection->array);
}

static bool parse_labels(const char *text, Step *step) {
    step->items = g_strsplit(text, ",", -1);
    for (char **item = step->items; *item; item++)
        if (g_str_has_prefix(*item, "fields="))
            return false;
    g_autoptr(GArray) conditions = conditions_parse(step->items);
    return conditions;
}

static void prepare_labels(const Step *step, ColumnChoice *choice) {
    g_autoptr(GArray) conditions = conditions_parse(step->items);
    for (unsigned i = 0; i < conditions->len; i++)
        g_ptr_array_add(choice->keys, g_strdup(g_array_index(conditions, Condition, i).name));
}

const StepKind label_step = {.parse = parse_labels,
                             .prepare = prepare_labels,
                             .usage = "NAME=A,B @NAME=LOW..HIGH @NAME!=A @NAME>A",
                             .keeps_sieve = true,
                             .wish = WISH_INTERPRETED,
                             .computes = true,
                             .needs_all_columns = true,
                             .apply = apply_labels};
