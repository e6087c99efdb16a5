#include "criterion.h"

#include "h5mount/spelling.h"
#include "typed_time.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FULL_TURN 360
/* As doubles, 349.9 and -10.1 are not quite a turn apart. On the ground this is 0.01 mm. */
#define TURN_ERROR 1e-10L
#define LABELS_IN_HINT 12

bool is_bin(const Type *type) {
    return type->class == TYPE_COMPOUND && type->member_count == 2 &&
           type_is_number(type_resolved(type->members[0].type)) &&
           type_is_number(type_resolved(type->members[1].type));
}

void edges_of(Datum datum, long double edges[2]) {
    if (!datum.type || datum.type->class != TYPE_COMPOUND) {
        edges[0] = edges[1] = datum_exact(datum);
        return;
    }
    for (int side = 0; side < 2; side++) {
        const Member *edge = &datum.type->members[side];
        edges[side] = datum_exact(datum_resolve(edge->type, datum.data + edge->offset, NULL));
    }
}

long double degrees_east(long double from, long double longitude) {
    return longitude - from - FULL_TURN * floorl((longitude - from) / FULL_TURN);
}

/* 0.1 must equal the float32 that prints as 0.1, which is not the double of that name. */
static long double as_stored(long double number, const Type *type) {
    type = type_resolved(type);
    type = is_bin(type) ? type_resolved(type->members[0].type) : type;
    const NumberFormat *format = &type->number;
    if (type->class == TYPE_DURATION || (format->is_float && type->size >= sizeof(double)))
        return (double)number;
    if (!format->is_float || number == 0 || isinf(number))
        return number;
    int exponent = MAX(ilogbl(number), 1 - (int)format->exponent_bias) - (int)format->mantissa_bits;
    return ldexpl(rintl(ldexpl(number, -exponent)), exponent);
}

static bool parse_number(const char *text, const Type *type, long double *number, Error *error) {
    const Type *resolved = type_resolved(type);
    bool is_true = g_ascii_strcasecmp(text, "true") == 0;
    if (resolved->class == TYPE_INTEGER && (is_true || g_ascii_strcasecmp(text, "false") == 0)) {
        *number = is_true;
        return true;
    }
    char *end = NULL;
    *number = resolved->class == TYPE_FLOAT ? strtod(text, &end) : strtold(text, &end);
    return (end > text && !end[strspn(end, " ")] && !isnan(*number)) ||
           fail(error, ENOENT, "'%s' is not a number%s", text,
                isnan(*number) ? "; a missing value meets no choice, and @stats counts them" : "");
}

static uint64_t label_count(const Type *type) {
    return type->categories ? type->categories->count : type_resolved(type)->member_count;
}

/* The caller frees it. */
static char *label_at(const Type *type, uint64_t position, long double *order) {
    *order = position;
    if (type->categories)
        return values_text_at(&type->categories->labels, position);
    const Type *enumeration = type_resolved(type);
    *order = datum_exact((Datum){enumeration, enumeration->members[position].value, NULL});
    return g_strdup(enumeration->members[position].name);
}

static bool fail_on_label(const char *text, const char *name, const Type *type, Error *error) {
    g_autoptr(GString) some = g_string_new("");
    Spelling spelling = {.typed = text};
    for (uint64_t i = 0; i < label_count(type); i++) {
        g_autofree char *label = label_at(type, i, &(long double){0});
        spelling_consider(&spelling, label);
        if (i < LABELS_IN_HINT)
            g_string_append_printf(some, "%s%.24s", i > 0 ? ", " : "", label);
    }
    error_set(error, CAUSE_OTHER, ENOENT, "%s has no %s; its labels are %s%s", name, text,
              some->str, label_count(type) > LABELS_IN_HINT ? " and more" : "");
    return spelling_suggest(&spelling, "", "", error);
}

/* Letter case counts only where it tells two labels apart. A number stands for a label of equal
 * value, or in an enum for itself. */
static bool find_label(const char *text, const char *name, const Type *type, long double *order,
                       Error *error) {
    const Type *resolved = type_resolved(type);
    long double number = 0;
    bool is_number = (type_is_number(resolved) || resolved->class == TYPE_ENUM) &&
                     parse_number(text, type, &number, error);
    unsigned alike = 0;
    for (uint64_t i = 0; i < label_count(type); i++) {
        long double own = 0;
        g_autofree char *label = label_at(type, i, &own);
        if (g_ascii_strcasecmp(label, text) == 0 ||
            (is_number && type_is_number(resolved) &&
             as_stored(strtold(label, NULL), type) == as_stored(number, type))) {
            *order = own;
            alike++;
            if (strcmp(label, text) == 0)
                return true;
        }
    }
    if (alike == 0 && is_number && !type->categories)
        *order = number;
    return alike == 1 || (alike == 0 && is_number && !type->categories) ||
           fail_on_label(text, name, type, error);
}

static bool parse_end(const Criterion *criterion, const char *name, Interval *interval, int side,
                      Error *error) {
    const char *text = interval->texts[side];
    long double *end = &interval->ends[side];
    *end = interval->typed[side] = side == 0 ? -INFINITY : INFINITY;
    if (!text || criterion->comparison == BY_TEXT)
        return true;
    if (criterion->comparison == BY_ORDER)
        return find_label(text, name, criterion->type, end, error);
    if (criterion->comparison == BY_INSTANT) {
        __int128 ticks[2];
        if (!typed_time_ticks(text, &type_resolved(criterion->type)->time, ticks, error))
            return false;
        *end = (long double)ticks[side];
        interval->typed[side] = (long double)ticks[!side];
        return true;
    }
    if (!parse_number(text, criterion->type, &interval->typed[side], error))
        return false;
    *end = as_stored(interval->typed[side], criterion->type);
    return true;
}

static bool runs_backwards(const Criterion *criterion, const Interval *interval) {
    if (criterion->comparison == BY_TEXT)
        return interval->texts[0] && interval->texts[1] &&
               strcmp(interval->texts[0], interval->texts[1]) > 0;
    /* A date that the calendar lacks has no ticks, and still has its place among the others. */
    return !interval->wraps && interval->ends[0] > interval->ends[1] &&
           (criterion->comparison != BY_INSTANT || interval->ends[0] > interval->typed[1]);
}

static void criterion_clear(void *self) {
    Criterion *criterion = self;
    type_unref(criterion->type);
    for (unsigned i = 0; i < criterion->count; i++) {
        g_free(criterion->intervals[i].texts[0]);
        g_free(criterion->intervals[i].texts[1]);
    }
    g_free(criterion->intervals);
}

static Comparison comparison_for(const Type *type) {
    const Type *resolved = type_resolved(type);
    if (resolved->class == TYPE_INSTANT)
        return BY_INSTANT;
    if (type->categories ? !type->categories->is_only_for_speed : resolved->class == TYPE_ENUM)
        return BY_ORDER;
    return type_is_number(resolved) || resolved->class == TYPE_DURATION || is_bin(resolved)
               ? BY_NUMBER
               : BY_TEXT;
}

Criterion *criterion_new(const Condition *condition, const Type *type, bool is_longitude,
                         Error *error) {
    bool compares = condition->relation > OPERATOR_NOT_EQUAL;
    if (compares && (condition->terms->len > 1 || term_at(condition, 0)->is_range))
        return fail_null(
            error, ENOENT,
            "a comparison takes one value; for a list or range, write %s=", condition->name);
    g_autoptr(Criterion) criterion = shared_new(sizeof *criterion, criterion_clear);
    criterion->type = type_ref(type);
    criterion->comparison = comparison_for(type);
    criterion->relation = condition->relation;
    criterion->count = condition->terms->len;
    /* Bounded by the length of a name. */
    criterion->intervals = g_new0(Interval, criterion->count);
    for (unsigned i = 0; i < criterion->count; i++) {
        const Term *term = term_at(condition, i);
        Interval *interval = &criterion->intervals[i];
        for (int side = 0; side < 2; side++) {
            interval->texts[side] = g_strdup(term->ends[side]);
            if (!parse_end(criterion, condition->name, interval, side, error))
                return NULL;
        }
        interval->wraps = is_longitude && !compares && criterion->comparison == BY_NUMBER &&
                          isfinite(interval->ends[0]) && isfinite(interval->ends[1]);
        if (term->is_range && runs_backwards(criterion, interval))
            return fail_null(error, ENOENT,
                             "the range %s..%s must go from low to high, as in %s..%s",
                             term->ends[0], term->ends[1], term->ends[1], term->ends[0]);
    }
    return g_steal_pointer(&criterion);
}

/* The range is turned to where the value lies, and not the reverse, since only then can its ends be
 * rounded as the stored values were. */
static bool holds_longitude(const Criterion *criterion, const Interval *interval,
                            long double value) {
    if (fabsl(value) > MOST_LONGITUDE)
        return false;
    long double width = interval->typed[1] - interval->typed[0];
    if (width >= FULL_TURN)
        return true;
    width = degrees_east(0, width);
    long double start = value - degrees_east(interval->typed[0], value);
    long double turned =
        interval->typed[0] + FULL_TURN * rintl((start - interval->typed[0]) / FULL_TURN);
    return value <= as_stored(turned + width, criterion->type) + TURN_ERROR ||
           value >= as_stored(turned + FULL_TURN, criterion->type) - TURN_ERROR;
}

static int compare_text(const uint8_t *text, size_t length, const char *other) {
    int order = length > 0 ? memcmp(text, other, MIN(length, strlen(other))) : 0;
    return order != 0 ? order : (length > strlen(other)) - (length < strlen(other));
}

static long double number_of(const Criterion *criterion, const uint8_t *value, Datum datum) {
    if (criterion->comparison == BY_ORDER && criterion->type->categories) {
        int32_t code = 0;
        memcpy(&code, value, sizeof code);
        return code;
    }
    if (criterion->comparison == BY_INSTANT) {
        int64_t ticks = 0;
        memcpy(&ticks, datum.data, sizeof ticks);
        return ticks;
    }
    long double edges[2];
    edges_of(datum, edges);
    return edges[0] == edges[1] ? edges[0] : (edges[0] + edges[1]) / 2;
}

static bool meets(Operator relation, bool is_below, bool is_above) {
    switch (relation) {
    case OPERATOR_BELOW:
        return is_below;
    case OPERATOR_AT_MOST:
        return !is_above;
    case OPERATOR_ABOVE:
        return is_above;
    case OPERATOR_AT_LEAST:
        return !is_below;
    default:
        return !is_below && !is_above;
    }
}

unsigned criterion_match(const Criterion *criterion, const uint8_t *value, const uint8_t *heap) {
    Datum datum = datum_resolve(criterion->type, value, heap);
    bool by_text = criterion->comparison == BY_TEXT;
    long double number = datum.type && !by_text ? number_of(criterion, value, datum) : 0;
    if (!datum.type || isnan(number))
        return NO_MATCH;
    g_auto(Buffer) printed = {0};
    if (by_text && !type_is_string(datum.type))
        datum_put_plain(datum, &printed);
    size_t length = printed.length;
    const uint8_t *text = by_text && type_is_string(datum.type)
                              ? text_of_string(datum.type, datum.data, datum.heap, &length)
                              : printed.data;
    bool negates = criterion->relation == OPERATOR_NOT_EQUAL;
    for (unsigned i = 0; i < criterion->count; i++) {
        const Interval *interval = &criterion->intervals[i];
        char *const *texts = interval->texts;
        if (interval->wraps ? holds_longitude(criterion, interval, number)
            : by_text
                ? meets(criterion->relation, texts[0] && compare_text(text, length, texts[0]) < 0,
                        texts[1] && compare_text(text, length, texts[1]) > 0)
                : meets(criterion->relation, number < interval->ends[0],
                        interval->ends[1] < number))
            return negates ? NO_MATCH : i;
    }
    return negates ? 0 : NO_MATCH;
}

static bool test_all(const void *criterion, const Batch *batch, Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = criterion_match(criterion, batch->in + i * batch->from->size,
                                        batch->heap->data) != NO_MATCH;
    return true;
}

Array *criterion_mask(const Criterion *criterion, const Array *values) {
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    return array_convert_with(values, byte, test_all, criterion);
}
