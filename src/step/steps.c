/* The table of steps, and the grammar of a selection. */
#include "steps.h"

#define ROW(name) &(name),
static const StepKind *const kinds[] = {STEPS(ROW)};

static void step_clear(void *self) {
    g_strfreev(((Step *)self)->items);
    g_free(((Step *)self)->text);
}

static bool parse_step(const char *text, Step *step) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        step->kind = kinds[i];
        step->wish = kinds[i]->wish;
        if (step->kind->word ? strcmp(text, step->kind->word) == 0 : step->kind->parse(text, step))
            return true;
        g_clear_pointer(&step->items, g_strfreev);
    }
    return false;
}

static void *fail_on_step(const char *text, Error *error) {
    g_autoptr(GString) list = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_string_append_printf(list, " @%s", kinds[i]->word ? kinds[i]->word : kinds[i]->usage);
    return fail_null(error, ENOENT, "'@%s' is not a step; the steps are%s", text, list->str);
}

GArray *steps_parse(const char *text, Error *error) {
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    g_array_set_clear_func(steps, step_clear);
    g_auto(GStrv) texts = g_strsplit(text, "@", -1);
    for (char **each = texts; *each; each++) {
        Step step = {.key = key_with_text((Key){0}, *each), .text = g_strdup(*each)};
        bool sound = parse_step(*each, &step);
        g_array_append_val(steps, step);
        if (!sound)
            return fail_on_step(*each, error);
    }
    return steps->len > 0 ? g_steal_pointer(&steps) : fail_null(error, ENOENT, "a step is empty");
}
