/* Chooses among the members of a join, by their paths or positions. */
#include "joining.h"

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

/* A prefix ends inside a number only where that whole number reads as a date. */
static bool term_takes_member(const Term *term, const char *path, bool is_directory) {
    char *const *ends = term->ends;
    if (is_directory && may_reach_into(term, path))
        return true;
    return term->is_range ? (!ends[0] || compare_to_end(path, ends[0]) >= 0) &&
                                (!ends[1] || compare_to_end(path, ends[1]) <= 0)
                          : starts_with(path, ends[0]);
}

/* The name of a subgroup is meant whole, as a label is. */
static bool term_takes(const Condition *condition, const Term *term, const HostFile *member) {
    int order = term->is_range ? 0 : compare_naturally(member->path, term->ends[0]);
    if (condition->relation > OPERATOR_NOT_EQUAL)
        return order == 0 ? condition->relation == OPERATOR_AT_MOST ||
                                condition->relation == OPERATOR_AT_LEAST
                          : (order < 0) == (condition->relation <= OPERATOR_AT_MOST);
    if (!term->is_range && strcmp(condition->name, "file") != 0)
        return strcmp(member->path, term->ends[0]) == 0;
    return term_takes_member(term, member->path, member->is_directory);
}

static void append_copy(GArray *listing, HostFile member) {
    char **texts[] = {&member.path, &member.real_path, &member.named_in, &member.fault};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    g_array_append_val(listing, member);
}

static bool keep_members(Joining *joining, unsigned at, GArray *kept) {
    while (joining->listings->len <= at + 1)
        g_ptr_array_add(joining->listings, g_array_ref(members_left(joining)));
    g_array_unref(members_left(joining));
    joining->listings->pdata[joining->listings->len - 1] = kept;
    return true;
}

bool members_choose(Joining *joining, unsigned at, const Condition *condition, Error *error) {
    const GArray *listing = members_left(joining);
    bool is_inner = joining->question->is_member;
    const HostFile *members = (const HostFile *)listing->data;
    for (unsigned t = 0;
         !is_inner && condition->relation <= OPERATOR_NOT_EQUAL && t < condition->terms->len; t++) {
        const Term *term = term_at(condition, t);
        unsigned i = 0;
        while (i < listing->len && !term_takes(condition, term, &members[i]))
            i++;
        if (i == listing->len)
            return fail(error, ENOENT, "no member's path starts as @%s=%s says", condition->name,
                             condition->terms->len == 1 ? "" : term->ends[0] ?: term->ends[1] ?: "..");
    }
    g_autoptr(GArray) kept = host_files_new();
    for (unsigned i = 0; i < listing->len; i++) {
        bool is_taken = false;
        for (unsigned t = 0; t < condition->terms->len; t++)
            is_taken |= term_takes(condition, term_at(condition, t), &members[i]);
        if (is_taken != (condition->relation == OPERATOR_NOT_EQUAL))
            append_copy(kept, members[i]);
    }
    return kept->len > 0
               ? keep_members(joining, at, g_steal_pointer(&kept))
               : fail(error, ENOENT, "the choice by %s leaves no member", condition->name);
}

bool members_pick(Joining *joining, unsigned at, const JoinPlan *plan, const char *item,
                  bool *keeps_axis, Error *error) {
    SlicePicks picks;
    if (!step_picks(&(Step){.items = (char *[]){(char *)item, NULL}},
                    &(Shape){1, {plan->members->len}}, &picks, error))
        return false;
    Span span = picks.slab.axes[0];
    if (span.count == 0)
        return fail(error, ENOENT, "the slice %s leaves none of the %u members", item,
                    plan->members->len);
    GArray *listing = host_files_new();
    for (uint64_t i = 0; i < span.count; i++) {
        uint64_t position =
            span.start + (picks.is_reversed[0] ? span.count - 1 - i : i) * span.step;
        append_copy(listing, *g_array_index(plan->members, Participant, position).origin);
    }
    *keeps_axis = picks.keep[0];
    return keep_members(joining, at, listing);
}
