#include "h5mount/condition.h"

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
        .is_range = dots != NULL};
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
    return sign + 1 + (condition->relation == OPERATOR_EQUAL && sign[1] == '=');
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

Term term_as_range(const Condition *condition, unsigned position) {
    if (condition->relation <= OPERATOR_NOT_EQUAL)
        return *term_at(condition, position);
    Term term = {.is_range = true};
    int side = condition->relation <= OPERATOR_AT_MOST;
    term.ends[side] = term_at(condition, position)->ends[0];
    term.is_strict[side] = condition->relation == (side ? OPERATOR_BELOW : OPERATOR_ABOVE);
    return term;
}

void conditions_pair_longitudes(GArray *conditions, const char *name) {
    Condition *all = (Condition *)conditions->data;
    Condition *pair[2] = {NULL};
    for (Condition *one = all; one < all + conditions->len; one++)
        if (strcmp(one->name, name) == 0 && one->relation > OPERATOR_NOT_EQUAL &&
            one->terms->len == 1 && !term_at(one, 0)->is_range)
            pair[one->relation <= OPERATOR_AT_MOST] = one;
    if (!pair[0] || !pair[1])
        return;
    Term low = term_as_range(pair[0], 0);
    Term high = term_as_range(pair[1], 0);
    Term *both = &g_array_index(pair[0]->terms, Term, 0);
    g_free(both->ends[1]);
    *both =
        (Term){{low.ends[0], g_strdup(high.ends[1])}, true, {low.is_strict[0], high.is_strict[1]}};
    pair[0]->relation = OPERATOR_EQUAL;
    g_array_remove_index(conditions, (unsigned)(pair[1] - all));
}

bool condition_may_lack(const Condition *condition, const char *label) {
    if (condition->lacking)
        g_ptr_array_add(condition->lacking, g_strconcat(condition->name, " ", label, NULL));
    return condition->lacking;
}
