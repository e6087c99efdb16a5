/* The table of steps, and the grammar of a selection. */
#include "steps.h"

/* The first kind that accepts a step's text is the one that is meant. */
static const StepKind *const kinds[] = {&transpose_step,   &index_step, &decoded_step, &stored_step,
                                        &interpreted_step, &long_step,  &wide_step,    &header_step,
                                        &stats_step,       &log_step,   &fields_step,  &slice_step,
                                        &label_step};

static void step_clear(void *self) {
    g_strfreev(((Step *)self)->items);
}

static bool parse_step(const char *text, Step *step) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        step->kind = kinds[i];
        if (step->kind->word ? strcmp(text, step->kind->word) == 0 : step->kind->parse(text, step))
            return true;
        g_clear_pointer(&step->items, g_strfreev);
    }
    return false;
}

GArray *steps_parse(const char *text, Error *error) {
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    g_array_set_clear_func(steps, step_clear);
    g_auto(GStrv) texts = g_strsplit(text, "@", -1);
    for (char **each = texts; *each; each++) {
        Step step = {.key = key_with_text((Key){0}, *each)};
        bool sound = parse_step(*each, &step);
        g_array_append_val(steps, step);
        if (!sound)
            return fail_null(error, ENOENT,
                             "'@%s' is not a step; the steps are slices like @0:10,3 and @T, "
                             "choices like @NAME=a,b, @NAME=1..5, @NAME!=a and @NAME>1, "
                             "@fields=a,b, @index, @decoded, @stats, @long, @wide, "
                             "@header, @log, @stored and @interpreted",
                             *each);
    }
    return steps->len > 0 ? g_steal_pointer(&steps) : fail_null(error, ENOENT, "a step is empty");
}
