/* What may come next in the steps of a name that is being typed. */
#include "naming.h"

static void offer(GPtrArray *offers, const char *typed, size_t settled, const char *word,
                  const char *end) {
    g_autofree char *whole = g_strdup_printf("%.*s%s%s", (int)settled, typed, word, end);
    if (g_str_has_prefix(whole, typed))
        g_ptr_array_add(offers, g_steal_pointer(&whole));
}

/* A step that does not stand alone, such as @by, leaves the names as the subject has them. */
static GPtrArray *names_after(Job *job, const Subject *subject, const char *steps) {
    g_autofree char *meant = g_strconcat(interpreted_step.word, steps ? "@" : "", steps, NULL);
    g_auto(SourceSet) sources = {.caller = job->caller};
    g_auto(Selection) selection = {0};
    if (steps_select(job, subject, meant, FORM_SHOWN, false, &sources, &selection, &(Error){0}))
        return names_in(selection.array);
    return steps ? names_after(job, subject, NULL) : g_ptr_array_new();
}

static bool starts_with_word(const GPtrArray *words, const char *step) {
    size_t length = strcspn(step, "=");
    for (unsigned i = 0; i < words->len; i++)
        if (strcspn(words->pdata[i], "=") == length && strncmp(words->pdata[i], step, length) == 0)
            return true;
    return false;
}

void steps_offer(Job *job, const Subject *subject, const char *steps, const char *typed,
                 GPtrArray *offers) {
    const char *last = strrchr(typed, '@') + 1;
    size_t settled = strlen(typed);
    while (!strchr("@=,", typed[settled - 1]))
        settled--;
    g_autoptr(GPtrArray) words = step_words();
    for (unsigned i = 0; typed + settled == last && i < words->len; i++)
        offer(offers, typed, settled, words->pdata[i], "");
    bool takes_names = strchr(last, '=') && starts_with_word(words, last);
    bool takes_choice = typed + settled == last || (strchr(last, '=') && typed[settled - 1] == ',');
    if (!takes_names && !takes_choice)
        return;
    g_autoptr(GPtrArray) names = names_after(job, subject, steps);
    for (unsigned i = 0; i < names->len; i++) {
        /* With these escapes, a name from the file means nothing to a shell or a terminal. */
        g_autofree char *escaped = g_uri_escape_string(names->pdata[i], NULL, false);
        offer(offers, typed, settled, escaped, takes_names ? "" : "=");
    }
}

/* A step like @feilds=a is sound as a choice, and fails only for want of such a column. */
void steps_advise(const char *steps, Error *error) {
    g_auto(GStrv) texts = g_strsplit(steps, "@", -1);
    for (char **text = texts; *text && !g_str_has_suffix(error->text, "?"); text++) {
        g_autofree char *missed =
            g_strdup_printf("column named %.*s;", (int)strcspn(*text, "="), *text);
        if (strstr(error->text, missed))
            suggest_step(*text, error);
    }
}
