#include "criterion.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INSTANT_START                                                                              \
    "^-?\\d{4,12}(-\\d\\d(-\\d\\d(T\\d\\d(:\\d\\d(:\\d\\d(\\.\\d{1,18})?)?)?)?)?)?$"
#define WHOLE_FRACTION "000000000000000000"

void criterion_clear(Criterion *criterion) {
    g_free(criterion->texts[0]);
    g_free(criterion->texts[1]);
    buffer_clear(&criterion->scratch);
}

char *step_unescape(const char *text) {
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

static bool is_bin(const Type *type) {
    return type->class == TYPE_COMPOUND && type->member_count == 2 &&
           type_is_number(type->members[0].type) && type_is_number(type->members[1].type);
}

static bool parse_bound(Criterion *criterion, const Type *type, unsigned side, Error *error) {
    char *text = criterion->texts[side];
    criterion->bounds[side] = side == 0 ? -INFINITY : INFINITY;
    if (!text || criterion->comparison == BY_TEXT)
        return true;
    if (criterion->comparison == BY_INSTANT) {
        text[strcspn(text, "Z")] = '\0';
        return g_regex_match_simple(INSTANT_START, g_strdelimit(text, " ", 'T'), G_REGEX_RAW, 0) ||
               fail(error, ENOENT, "'%s' is not the start of a time like 2020-01-15T06:00", text);
    }
    char *end = NULL;
    long double number = strtold(text, &end);
    criterion->bounds[side] =
        type->class == TYPE_FLOAT && type->size <= sizeof(float) ? strtof(text, NULL)
        : type->class == TYPE_FLOAT || !type_is_number(type)     ? strtod(text, NULL)
                                                                 : number;
    return (end > text && !*end && !isnan(number)) ||
           fail(error, ENOENT, "'%s' is not a number", text);
}

bool criterion_parse(const char *text, const Type *type, Criterion *criterion, Error *error) {
    type = type_resolved(type);
    const char *dots = strstr(text, "..");
    g_autofree char *low = g_strndup(text, dots ? (size_t)(dots - text) : strlen(text));
    const char *high = dots ? dots + 2 : text;
    *criterion = (Criterion){.comparison = type->class == TYPE_INSTANT ? BY_INSTANT
                                           : type_is_number(type) || type->class == TYPE_DURATION ||
                                                   is_bin(type)
                                               ? BY_NUMBER
                                               : BY_TEXT,
                             .is_range = dots,
                             .is_nearest = !dots && (type->class == TYPE_FLOAT || is_bin(type)),
                             .texts = {dots && !*low ? NULL : step_unescape(low),
                                       dots && !*high ? NULL : step_unescape(high)}};
    return parse_bound(criterion, type, 0, error) && parse_bound(criterion, type, 1, error) &&
           (criterion->bounds[0] <= criterion->bounds[1] ||
            fail(error, ENOENT, "the range %s must go from low to high", text));
}

long double criterion_number(Datum datum) {
    if (!datum.type || !is_bin(datum.type))
        return datum_exact(datum);
    const Member *edges = datum.type->members;
    return (datum_exact((Datum){edges[0].type, datum.data + edges[0].offset, NULL}) +
            datum_exact((Datum){edges[1].type, datum.data + edges[1].offset, NULL})) /
           2;
}

/* After the year, every field of an instant has a fixed width, so its text sorts as it does. */
static int compare_start(const char *instant, const char *start) {
    char *instant_rest = NULL;
    char *start_rest = NULL;
    int64_t difference =
        g_ascii_strtoll(instant, &instant_rest, 10) - g_ascii_strtoll(start, &start_rest, 10);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : strncmp(instant_rest, start_rest, strlen(start_rest));
}

bool criterion_holds(Criterion *criterion, Datum datum) {
    if (criterion->comparison == BY_NUMBER) {
        long double number = criterion_number(datum);
        return number >= criterion->bounds[0] && number <= criterion->bounds[1];
    }
    if (!datum.type)
        return false;
    Buffer *text = &criterion->scratch;
    text->length = 0;
    datum_put_plain(datum, text);
    if (criterion->comparison == BY_INSTANT) {
        text->length -= datum.type->time.is_utc;
        buffer_put_text(text, memchr(text->data, '.', text->length) ? WHOLE_FRACTION
                                                                    : "." WHOLE_FRACTION);
    }
    buffer_put_char(text, '\0');
    int (*compare)(const char *, const char *) =
        criterion->comparison == BY_INSTANT ? compare_start : strcmp;
    return (!criterion->texts[0] || compare((const char *)text->data, criterion->texts[0]) >= 0) &&
           (!criterion->texts[1] || compare((const char *)text->data, criterion->texts[1]) <= 0);
}
