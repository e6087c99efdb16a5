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
    for (const Step *any = step; any < input->end; any++)
        outlook.summarises |=
            any->kind == &reduce_step || any->kind == &histogram_step || any->kind == &stats_step;
    if (step == input->end || step->kind != &reduce_step)
        return outlook;
    outlook.names_axes = step->items;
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
