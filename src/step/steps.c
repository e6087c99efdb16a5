/* The table of steps, and the grammar of a selection. */
#include "h5mount/binding.h"

#include "h5mount/spelling.h"

#define ROW(name) &(name),
static const StepKind *const kinds[] = {STEPS(ROW)};

static void step_clear(void *self) {
    g_strfreev(((Step *)self)->items);
    g_free(((Step *)self)->text);
}

static bool parse_worded(const char *text, const char *const *words, Step *step) {
    size_t length = strcspn(text, "=");
    const char *items = text[length] ? text + length + 1 : NULL;
    while (*words && (strlen(*words) != length || strncmp(text, *words, length) != 0))
        words++;
    if (!*words || (items && (!*items || strpbrk(items, "=<>"))))
        return false;
    step->word = *words;
    step->items = items ? g_strsplit(items, ",", -1) : NULL;
    return true;
}

static bool parse_step(const char *text, Step *step) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const StepKind *kind = kinds[i];
        *step = (Step){kind, kind->basis, .text = step->text};
        if ((!kind->word || strcmp(text, kind->word) == 0) &&
            (!kind->words || parse_worded(text, kind->words, step)) &&
            (!kind->parse || kind->parse(text, step)))
            return true;
        g_clear_pointer(&step->items, g_strfreev);
    }
    return false;
}

/* A usage is like "by=KEY @per=month", in which only a step's own word is in small letters. */
GPtrArray *step_words(void) {
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i]->word) {
            g_ptr_array_add(words, g_strdup(kinds[i]->word));
            continue;
        }
        g_auto(GStrv) forms = g_strsplit(kinds[i]->usage, " @", -1);
        for (char **form = forms; *form; form++) {
            size_t length = strspn(*form, G_CSET_a_2_z);
            if (length > 0)
                g_ptr_array_add(words, g_strndup(*form, length + ((*form)[length] == '=')));
        }
    }
    return words;
}

void suggest_step(const char *text, Error *error) {
    g_autofree char *word = g_strndup(text, strcspn(text, "="));
    Spelling spelling = {.typed = word};
    g_autoptr(GPtrArray) words = step_words();
    for (unsigned i = 0; i < words->len; i++)
        spelling_consider(&spelling, g_strchomp(g_strdelimit(words->pdata[i], "=", ' ')));
    spelling_suggest(&spelling, "@", text + strlen(word), error);
}

static void *fail_on_step(const char *text, Error *error) {
    g_autoptr(GString) list = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_string_append_printf(list, " @%s", kinds[i]->word ? kinds[i]->word : kinds[i]->usage);
    error_set(error, CAUSE_OTHER, ENOENT, "'@%s' is not a step; the steps are%s", text, list->str);
    suggest_step(text, error);
    return NULL;
}

GArray *steps_parse(const char *text, Error *error) {
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    g_array_set_clear_func(steps, step_clear);
    g_auto(GStrv) texts = g_strsplit(text ? text : "", "@", -1);
    for (char **each = texts; *each; each++) {
        Step step = {.text = g_strdup(*each)};
        bool sound = parse_step(*each, &step);
        g_array_append_val(steps, step);
        if (!sound)
            return fail_on_step(*each, error);
    }
    return steps->len > 0 || !text ? g_steal_pointer(&steps)
                                   : fail_null(error, ENOENT, "a step is empty");
}
