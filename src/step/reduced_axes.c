/* Which axes a reduction goes over. A choice before it needs to know too. */
#include "reducing.h"

bool runs_along_any(const Coordinate *coordinate, const bool *axes) {
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        if (axes[coordinate->axes[axis]])
            return true;
    return false;
}

bool has_own_label(const Array *array, int axis) {
    for (unsigned i = 0; i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role == ROLE_AXIS && coordinate->values->shape.rank == 1 &&
            coordinate->axes[0] == axis)
            return true;
    }
    return false;
}

/* Under @each, times that differ run along `file` too, and `time` still names only its own axis. */
static bool stands_for(const Array *array, const Coordinate *coordinate, int axis) {
    return coordinate->role != ROLE_AXIS || coordinate->values->shape.rank == 1 ||
           !has_own_label(array, axis);
}

static bool mark_axis(const Array *array, const char *item, bool *is_reduced, Error *error) {
    g_autofree char *name = step_unescape(item);
    const Coordinate *coordinate = NULL;
    int64_t rank = array->shape.rank;
    int64_t number = 0;
    if (g_ascii_string_to_signed(name, 10, -rank, MAX(rank, 1) - 1, &number, NULL) && rank > 0)
        return is_reduced[(number + rank) % rank] = true;
    if (!coordinate_named(array, name, &coordinate, error))
        return false;
    for (unsigned axis = 0; coordinate && axis < coordinate->values->shape.rank; axis++)
        is_reduced[coordinate->axes[axis]] |= stands_for(array, coordinate, coordinate->axes[axis]);
    if (coordinate)
        return true;
    g_autofree char *names = axis_names(array);
    error_set(error, CAUSE_OTHER, ENOENT, "it has no axis %s; it has %d, counted from 0%s%s", name,
              (int)rank, *names ? ", or named " : "; @fields= picks the columns of a table", names);
    Spelling spelling = {.typed = name};
    if (*names)
        consider_names_in(array, &spelling);
    return spelling_suggest(&spelling, "", "", error);
}

bool mark_named_axes(const Array *array, char *const *items, bool *is_reduced, Error *error) {
    for (; items && *items; items++)
        if (!mark_axis(array, *items, is_reduced, error))
            return false;
    return true;
}

bool check_merged_axes(const Array *array, char *const *items, uint64_t of_key, Error *error) {
    uint64_t named = of_key;
    bool is_named[MAX_RANK] = {false};
    for (; items && *items; items++) {
        g_autofree char *name = step_unescape(*items);
        const Coordinate *coordinate = NULL;
        if (!coordinate_named(array, name, &coordinate, error) || !coordinate ||
            !coordinate->merged_axes)
            continue;
        named |= coordinate->merged_axes;
        mark_axis(array, *items, is_named, error);
    }
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *other = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (other->role == ROLE_AXIS && !other->is_settled && other->merged_axes & ~named &&
            runs_along_any(other, is_named))
            return fail(
                error, ENOENT,
                "a choice has made one list of several axes, so %s would be reduced too; "
                "name it as well, keep it with @by=%s, or reduce right after choosing a range",
                other->name, other->name);
    }
    return true;
}

static bool leaves_axes_alone(const Step *step) {
    return step->kind->keeps_sieve || !step->kind->apply;
}

Outlook outlook_of(const StepInput *input) {
    const Schema *schema = &input->selection->schema;
    Outlook outlook = {0};
    g_autofree char *key = g_strdup(schema->group_key);
    bool groups_periods = schema->groups_periods;
    const Step *step = input->later;
    for (; step < input->end && leaves_axes_alone(step); step++)
        if (step->kind == &grouping_step && step->items && !key) {
            key = step_unescape(*step->items);
            groups_periods = strcmp(step->word, "per") == 0;
        }
    const StepKind *next = step < input->end ? step->kind : NULL;
    outlook.summarises = next && next->summarises;
    if (!next || !next->takes_axes)
        return outlook;
    outlook.names_axes = step->items;
    for (char **item = step->items; item && *item; item++)
        outlook.numbers_axes |=
            g_ascii_string_to_signed(*item, 10, INT64_MIN, INT64_MAX, NULL, NULL);
    /* What does not fit is left for the reduction itself to refuse. */
    mark_named_axes(input->selection->array, step->items, outlook.is_reduced, &(Error){0});
    Coordinate by = {0};
    if (!key || !find_group_key(input, key, groups_periods, &by, &(Error){0}))
        return outlook;
    for (unsigned axis = 0; outlook.names_axes && axis < by.values->shape.rank; axis++)
        outlook.is_reduced[by.axes[axis]] = true;
    outlook.has_annotation_key = by.role == ROLE_ANNOTATION;
    g_free(by.name);
    shared_unref(by.values);
    return outlook;
}
