#include "condition.h"

#include <string.h>

char *step_unescape(const char *text) {
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

static void term_clear(void *self) {
    g_free(((Term *)self)->ends[0]);
    g_free(((Term *)self)->ends[1]);
}

static void condition_clear(void *self) {
    g_free(((Condition *)self)->name);
    g_array_unref(((Condition *)self)->terms);
}

static Term term_of(const char *text) {
    const char *dots = strstr(text, "..");
    g_autofree char *low = g_strndup(text, dots ? (size_t)(dots - text) : strlen(text));
    const char *high = dots ? dots + 2 : text;
    return (Term){
        {dots && !*low ? NULL : step_unescape(low), dots && !*high ? NULL : step_unescape(high)},
        dots != NULL};
}

/* Returns the value, or NULL if the part has no name and operator. An `=` is looked for first, so
 * that the name before it may hold a `<` or `>`. */
static const char *split(const char *part, Condition *condition) {
    const char *sign = strchr(part, '=') ? strchr(part, '=') : strpbrk(part, "<>");
    if (!sign)
        return NULL;
    const char *start = *sign == '=' && sign > part && strchr("!<>", sign[-1]) ? sign - 1 : sign;
    if (start == part)
        return NULL;
    bool or_equal = *sign == '=';
    condition->relation = *start == '!'   ? OPERATOR_NOT_EQUAL
                          : *start == '<' ? (or_equal ? OPERATOR_AT_MOST : OPERATOR_BELOW)
                          : *start == '>' ? (or_equal ? OPERATOR_AT_LEAST : OPERATOR_ABOVE)
                                          : OPERATOR_EQUAL;
    g_autofree char *escaped = g_strndup(part, (size_t)(start - part));
    condition->name = step_unescape(escaped);
    return sign + 1;
}

GArray *conditions_parse(char *const *parts) {
    g_autoptr(GArray) conditions = g_array_new(false, false, sizeof(Condition));
    g_array_set_clear_func(conditions, condition_clear);
    for (; *parts; parts++) {
        Condition fresh = {0};
        const char *value = split(*parts, &fresh);
        if (value) {
            fresh.terms = g_array_new(false, false, sizeof(Term));
            g_array_set_clear_func(fresh.terms, term_clear);
            g_array_append_val(conditions, fresh);
        }
        if (conditions->len == 0)
            return NULL;
        Term term = term_of(value ? value : *parts);
        g_array_append_val(g_array_index(conditions, Condition, conditions->len - 1).terms, term);
    }
    return conditions->len > 0 ? g_steal_pointer(&conditions) : NULL;
}

bool condition_is_single(const Condition *condition) {
    return condition->relation == OPERATOR_EQUAL && condition->terms->len == 1 &&
           !term_at(condition, 0)->is_range;
}
