#include "member_choice.h"

#include "condition.h"
#include "h5mount/sort.h"

#include <fnmatch.h>

static bool starts_with(const char *path, const char *pattern) {
    g_autofree char *whole = g_strconcat(pattern, "*", NULL);
    return g_str_has_prefix(path, pattern) || fnmatch(whole, path, 0) == 0;
}

/* `run2..run10` goes by natural order, and takes in all that starts with its end. A number is whole
 * there, or `run1..run3` would take `run30`. */
static bool is_within(const char *path, const char *first, const char *last) {
    size_t length = last ? strlen(last) : 0;
    bool has_end = last && g_str_has_prefix(path, last) &&
                   !(g_ascii_isdigit(last[length - 1]) && g_ascii_isdigit(path[length]));
    return (!first || compare_naturally(path, first) >= 0) &&
           (!last || has_end || compare_naturally(path, last) <= 0);
}

/* Dates like 20230115 are numbers of one width, which `202301..202303` must take by their start. */
static bool is_within_by_letters(const char *path, const char *first, const char *last) {
    size_t length = strlen(last);
    return strlen(first) == length && strncmp(path, first, length) >= 0 &&
           strncmp(path, last, length) <= 0;
}

static size_t last_digits(const char *text) {
    size_t count = 0;
    for (const char *end = text + strlen(text); end > text && g_ascii_isdigit(end[-1]); end--)
        count++;
    return count;
}

/* Whether an end of the term agrees with the directory's path up to its first wildcard. */
static bool may_reach_into(const Term *term, const char *directory) {
    g_autofree char *start = g_strconcat(directory, *directory ? "/" : "", NULL);
    for (int i = 0; i <= term->is_range; i++) {
        const char *end = term->ends[i];
        if (end && strncmp(end, start, MIN(strcspn(end, "*?[\\"), strlen(start))) == 0)
            return true;
    }
    return false;
}

static bool takes_member(const void *conditions, const char *path, bool is_directory) {
    enum { YEAR_DIGITS = 4 };
    const Condition *condition = &g_array_index((const GArray *)conditions, Condition, 0);
    for (unsigned i = 0; i < condition->terms->len; i++) {
        const Term *term = term_at(condition, i);
        char *const *ends = term->ends;
        bool is_date = term->is_range && ends[0] && ends[1] && last_digits(ends[1]) >= YEAR_DIGITS;
        if (is_directory && may_reach_into(term, path))
            return true;
        if (!term->is_range ? starts_with(path, ends[0])
                            : is_within(path, ends[0], ends[1]) ||
                                  (is_date && is_within_by_letters(path, ends[0], ends[1])))
            return true;
    }
    return false;
}

GArray *steps_take_members(GArray *steps, ColumnChoice *choice) {
    Step *first = (Step *)steps->data;
    if (steps->len == 0 || first->kind != &label_step ||
        !g_str_has_prefix(first->items[0], "file="))
        return NULL;
    GArray *conditions = conditions_parse(first->items);
    char **items = first->items;
    first->items = g_strdupv(items + g_array_index(conditions, Condition, 0).terms->len);
    g_strfreev(items);
    /* The step stays, since its text is part of the keys of all that follow. */
    if (!first->items[0])
        first->kind = &interpreted_step;
    choice->takes_member = takes_member;
    choice->member_test = conditions;
    return conditions;
}
