/* The step that labels an array with other datasets: @with=time,channels.name:1. */
#include "condition.h"
#include "h5mount/convention.h"
#include "steps.h"

static bool parse_with(const char *text, Step *step) {
    return g_str_has_prefix(text, "with=") &&
           parse_worded(text, (const char *const[]){"with", NULL}, step);
}

static Neighbour neighbour_of(const char *item) {
    const char *colon = strrchr(item, ':');
    uint64_t axis = 0;
    bool has_axis = colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, INT_MAX, &axis, NULL);
    g_autofree char *escaped = has_axis ? g_strndup(item, (size_t)(colon - item)) : g_strdup(item);
    return (Neighbour){step_unescape(escaped), has_axis ? (int)axis : -1};
}

static Array *apply_with(const StepInput *input, const Step *step, Error *error) {
    /* After @::-1 the lengths would still fit, and every label would be wrong. */
    if (!input->is_whole)
        return fail_null(error, ENOENT, "@with labels the whole dataset, so put it first");
    size_t count = g_strv_length(step->items);
    /* Bounded by the length of a name. */
    g_autofree Neighbour *wanted = g_new(Neighbour, count);
    for (size_t i = 0; i < count; i++)
        wanted[i] = neighbour_of(step->items[i]);
    input->selection->schema.is_derived = true;
    Array *array = array_with_neighbours(input->job, input->array, input->subject, wanted, count,
                                         input->sources, error);
    for (size_t i = 0; i < count; i++)
        g_free(wanted[i].name);
    return array;
}

/* It counts as mixing rows because it goes by lengths, which differ while a writer adds to them. */
const StepKind with_step = {.parse = parse_with,
                            .usage = "with=NAME",
                            .wish = WISH_INTERPRETED,
                            .mixes_rows = true,
                            .shows_name = true,
                            .needs_all_columns = true,
                            .opens_others = true,
                            .apply = apply_with};
