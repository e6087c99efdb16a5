/* The grammar that steps like @mean=time share. */
#include "steps.h"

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
