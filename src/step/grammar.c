/* What the kinds of step share in reading their text. */
#include "h5mount/binding.h"

bool parse_worded(const char *text, const char *const *words, Step *step) {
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

/* In a group the members' axis is called `name`, and @file= chooses among them all the same. */
bool question_leaves_out(const Question *question, const char *name) {
    return question->outer && (g_strv_contains((const char *const *)question->outer, name) ||
                               strcmp(name, "file") == 0);
}
