#include "member_choice.h"

#include "h5mount/sort.h"

#include <fnmatch.h>

/* Like 202301, 20230115 or 2023015, a day of the year. A time of day may follow either day. */
#define DATE_PATTERN                                                                               \
    "^(?:(?:1[89]|2[0-2])\\d\\d(?:0[1-9]|1[0-2]|[0-3]\\d\\d(?:\\d\\d){0,3})|"                      \
    "\\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\\d|3[01])(?:\\d\\d){0,3})(?!\\d)"

static bool cuts_number(const char *path, size_t length) {
    return length > 0 && length < strlen(path) && g_ascii_isdigit(path[length - 1]) &&
           g_ascii_isdigit(path[length]);
}

static bool cuts_date(const char *path, size_t length) {
    static GRegex *date;
    if (!cuts_number(path, length))
        return false;
    if (g_once_init_enter(&date))
        g_once_init_leave(&date, g_regex_new(DATE_PATTERN, G_REGEX_RAW, 0, NULL));
    while (length > 0 && g_ascii_isdigit(path[length - 1]))
        length--;
    return g_regex_match(date, path + length, 0, NULL);
}

static bool starts_with(const char *path, const char *pattern) {
    g_autofree char *start = g_strdup(path);
    for (size_t length = strlen(path) + 1; length-- > 0;) {
        start[length] = '\0';
        if ((strcmp(start, pattern) == 0 || fnmatch(pattern, start, 0) == 0) &&
            (!cuts_number(path, length) || cuts_date(path, length)))
            return true;
    }
    return false;
}

/* `run2..run10` goes by natural order, and takes in all that starts with its end. Dates are numbers
 * of one width, which `202301..202303` takes by their start. */
static int compare_to_end(const char *path, const char *end) {
    size_t length = strlen(end);
    if (cuts_date(path, length))
        return strncmp(path, end, length);
    return g_str_has_prefix(path, end) && !cuts_number(path, length) ? 0
                                                                     : compare_naturally(path, end);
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

bool term_takes_member(const Term *term, const char *path, bool is_directory) {
    char *const *ends = term->ends;
    if (is_directory && may_reach_into(term, path))
        return true;
    return term->is_range ? (!ends[0] || compare_to_end(path, ends[0]) >= 0) &&
                                (!ends[1] || compare_to_end(path, ends[1]) <= 0)
                          : starts_with(path, ends[0]);
}

static bool takes_member(const void *conditions, const char *path, bool is_directory) {
    const Condition *condition = &g_array_index((const GArray *)conditions, Condition, 0);
    for (unsigned i = 0; i < condition->terms->len; i++)
        if (term_takes_member(term_at(condition, i), path, is_directory))
            return true;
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
