#include "criterion.h"

#include "h5mount/reduce.h"
#include "h5mount/spelling.h"
#include "typed_time.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As doubles, 349.9 and -10.1 are not quite a turn apart. On the ground this is 0.01 mm. */
#define TURN_ERROR 1e-10L
#define LABELS_IN_HINT 12

bool is_bin(const Type *type) {
    return type->class == TYPE_COMPOUND && type->member_count == 2 &&
           type_is_number(type_resolved(type->members[0].type)) &&
           type_is_number(type_resolved(type->members[1].type));
}

void edges_of(Datum datum, long double edges[2]) {
    bool has_two = datum.type && datum.type->class == TYPE_COMPOUND;
    edges[0] = datum_exact(has_two ? datum_member(datum, 0) : datum);
    edges[1] = has_two ? datum_exact(datum_member(datum, 1)) : edges[0];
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
 * value, or in an enum for itself. Returns how many labels the text could mean. */
static unsigned find_labels(const char *text, const Type *type, long double *order) {
    const Type *resolved = type_resolved(type);
    long double number = 0;
    bool is_number = (type_is_number(resolved) || resolved->class == TYPE_ENUM) &&
                     parse_number(text, type, &number, &(Error){0});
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
                return 1;
        }
    }
    if (alike > 0 || !is_number || type->categories)
        return alike;
    *order = number;
    return 1;
}

static bool text_reads_as_number(const char *text, long double *number) {
    char *end = NULL;
    *number = strtold(text, &end);
    return end > text && !end[strspn(end, " ")] && !isnan(*number) && !strpbrk(text, "xX");
}

/* The type of the instants, also where the values are cells between two. */
static const Type *instant_in(const Type *type) {
    type = type_resolved(type);
    if (type->class == TYPE_COMPOUND && type->member_count == 2 &&
        type_equal(type->members[0].type, type->members[1].type))
        type = type->members[0].type;
    return type->class == TYPE_INSTANT ? type : NULL;
}

static bool parse_end(const Criterion *criterion, const Condition *condition, bool is_range,
                      Interval *interval, int side, Error *error) {
    const char *text = interval->texts[side];
    long double *end = &interval->ends[side];
    *end = interval->typed[side] = side == 0 ? -INFINITY : INFINITY;
    if (!text || interval->is_lacking)
        return true;
    /* A time stands for a period, and what is after that is after its last tick. */
    int edge = side ^ interval->is_strict[side];
    __int128 ticks[2] = {0};
    if (criterion->comparison == BY_TEXT) {
        interval->takes_numbers &= text_reads_as_number(text, end);
        interval->takes_times &= text_reads_as_time(text, ticks);
        interval->times[side] = ticks[edge];
        return true;
    }
    if (criterion->comparison == BY_ORDER) {
        unsigned found = find_labels(text, criterion->type, end);
        interval->is_lacking = found == 0 && !is_range && condition_may_lack(condition, text);
        return found == 1 || interval->is_lacking ||
               fail_on_label(text, condition->name, criterion->type, error);
    }
    if (criterion->comparison == BY_INSTANT) {
        if (!typed_time_ticks(text, &instant_in(criterion->type)->time, ticks, error))
            return false;
        *end = (long double)ticks[edge];
        interval->typed[side] = (long double)ticks[!edge];
        return true;
    }
    if (!parse_number(text, criterion->type, &interval->typed[side], error))
        return false;
    *end = as_stored(interval->typed[side], criterion->type);
    return true;
}

static bool runs_backwards(const Criterion *criterion, const Interval *interval) {
    const long double *typed = interval->typed;
    if (interval->wraps)
        return typed[0] > typed[1] && degrees_east(typed[0], typed[1]) > HALF_TURN + TURN_ERROR;
    if (criterion->comparison == BY_TEXT && !interval->takes_numbers)
        return interval->takes_times ? interval->times[0] > interval->times[1]
                                     : strcmp(interval->texts[0], interval->texts[1]) > 0;
    /* A date that the calendar lacks has no ticks, and still has its place among the others. */
    return interval->ends[0] > interval->ends[1] &&
           (criterion->comparison != BY_INSTANT || interval->ends[0] > typed[1]);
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
    if (instant_in(type))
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
    if (type_resolved(type)->class == TYPE_SEQUENCE)
        return fail_null(error, ENOENT,
                         "%s holds a list in each row; @long first gives a row for each element",
                         condition->name);
    g_autoptr(Criterion) criterion = shared_new(sizeof *criterion, criterion_clear);
    criterion->type = type_ref(type);
    criterion->comparison = comparison_for(type);
    criterion->relation = condition->relation;
    criterion->count = condition->terms->len;
    /* Bounded by the length of a name. */
    criterion->intervals = g_new0(Interval, criterion->count);
    for (unsigned i = 0; i < criterion->count; i++) {
        Term term = term_as_range(condition, i);
        Interval *interval = &criterion->intervals[i];
        interval->takes_numbers = interval->takes_times =
            term.is_range && (term.ends[0] || term.ends[1]);
        for (int side = 0; side < 2; side++) {
            interval->texts[side] = g_strdup(term.ends[side]);
            interval->is_strict[side] = term.is_strict[side];
            if (!parse_end(criterion, condition, term.is_range, interval, side, error))
                return NULL;
        }
        interval->wraps = is_longitude && criterion->comparison == BY_NUMBER &&
                          isfinite(interval->ends[0]) && isfinite(interval->ends[1]);
        if (term.is_range && term.ends[0] && term.ends[1] && runs_backwards(criterion, interval))
            return fail_null(error, ENOENT,
                             "the range %s..%s must go from low to high, as in %s..%s%s",
                             term.ends[0], term.ends[1], term.ends[1], term.ends[0],
                             interval->wraps ? "; for the long way round, add 360 to its end" : "");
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
    if (width > FULL_TURN + TURN_ERROR)
        return true;
    width = width < 0 ? degrees_east(0, width) : width;
    long double start = value - degrees_east(interval->typed[0], value);
    long double turned =
        interval->typed[0] + FULL_TURN * rintl((start - interval->typed[0]) / FULL_TURN);
    long double end = as_stored(turned + width, criterion->type);
    bool is_start = value <= as_stored(turned, criterion->type) + TURN_ERROR ||
                    value >= as_stored(turned + FULL_TURN, criterion->type) - TURN_ERROR;
    const bool *is_strict = interval->is_strict;
    if (is_start && width == 0)
        return !is_strict[0] && !is_strict[1];
    if (is_start)
        return !is_strict[0] || (width >= FULL_TURN - TURN_ERROR && !is_strict[1]);
    return is_strict[1] ? value < end - TURN_ERROR : value <= end + TURN_ERROR;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Takes the order of a value against each end. */
static bool lies_within(const Interval *interval, int low, int high) {
    return (!interval->texts[0] || low >= interval->is_strict[0]) &&
           (!interval->texts[1] || -high >= interval->is_strict[1]);
}

static bool holds_number(const Criterion *criterion, const Interval *interval, long double number) {
    return interval->wraps
               ? holds_longitude(criterion, interval, number)
               : !interval->is_lacking && lies_within(interval, ORDER(number, interval->ends[0]),
                                                      ORDER(number, interval->ends[1]));
}

static int compare_text(const uint8_t *text, size_t length, const char *other) {
    other = other ? other : "";
    int order = length > 0 ? memcmp(text, other, MIN(length, strlen(other))) : 0;
    return order != 0 ? order : ORDER(length, strlen(other));
}

/* A period is before or after a time only if all of it is, as in pandas. */
static bool holds_text(const Criterion *criterion, const Interval *interval, const uint8_t *text,
                       size_t length) {
    if (!interval->takes_numbers && !interval->takes_times)
        return lies_within(interval, compare_text(text, length, interval->texts[0]),
                           compare_text(text, length, interval->texts[1]));
    g_autofree char *cell = g_strndup(length > 0 ? (const char *)text : "", length);
    long double number = 0;
    if (interval->takes_numbers && text_reads_as_number(cell, &number))
        return holds_number(criterion, interval, number);
    __int128 ticks[2];
    return interval->takes_times && text_reads_as_time(cell, ticks) &&
           lies_within(interval, ORDER(ticks[!interval->is_strict[0]], interval->times[0]),
                       ORDER(ticks[interval->is_strict[1]], interval->times[1]));
}

/* NaN if it is missing. `cell` gets the start and end of a cell of time. */
static long double number_of(const Criterion *criterion, const uint8_t *value, Datum datum,
                             int64_t cell[2]) {
    if (criterion->comparison == BY_ORDER && criterion->type->categories) {
        int32_t code = 0;
        memcpy(&code, value, sizeof code);
        return code;
    }
    if (criterion->comparison == BY_INSTANT) {
        int64_t ticks = 0;
        memcpy(&ticks, datum.data, sizeof ticks);
        ticks = datum.type->class == TYPE_COMPOUND ? middle_of_cell(datum, cell) : ticks;
        return ticks == MISSING_TICKS ? NAN : (long double)ticks;
    }
    long double edges[2];
    edges_of(datum, edges);
    return edges[0] == edges[1] ? edges[0] : (edges[0] + edges[1]) / 2;
}

unsigned criterion_match(const Criterion *criterion, const uint8_t *value, const uint8_t *heap) {
    Datum datum = datum_resolve(criterion->type, value, heap);
    bool by_text = criterion->comparison == BY_TEXT;
    int64_t cell[2] = {0};
    long double number = datum.type && !by_text ? number_of(criterion, value, datum, cell) : 0;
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
        const long double *ends = interval->ends;
        if (by_text ? holds_text(criterion, interval, text, length)
                    : holds_number(criterion, interval, number) ||
                          (cell[0] <= ends[0] && ends[0] <= ends[1] && ends[1] < cell[1]))
            return negates ? NO_MATCH : i;
    }
    return negates ? 0 : NO_MATCH;
}

bool criterion_takes_zero(const Criterion *criterion) {
    bool is_held = false;
    for (unsigned i = 0; i < criterion->count; i++)
        is_held |= holds_number(criterion, &criterion->intervals[i], 0);
    return criterion->comparison != BY_TEXT &&
           is_held != (criterion->relation == OPERATOR_NOT_EQUAL);
}

/* Tests one interval without a branch. `Wide` holds every `Stored` exactly. */
#define TEST_NUMBERS(Stored, Wide, is_there)                                                       \
    for (size_t i = 0; i < count; i++) {                                                           \
        Stored stored;                                                                             \
        memcpy(&stored, in + i * size, sizeof stored);                                             \
        Wide number = stored, low = (Wide)ends[0], high = (Wide)ends[1];                           \
        bool is_held = ((number > low) | (takes_low & (number == low))) &                          \
                       ((number < high) | (takes_high & (number == high)));                        \
        out[i] =                                                                                   \
            (is_held != negates) & (is_there) & (!is_optional | (in[i * size + size - 1] != 0));   \
    }                                                                                              \
    return true

/* False if the criterion or the type has no quick way. */
static bool test_numbers(const Criterion *criterion, const Batch *batch) {
    const Interval *interval = criterion->intervals;
    bool is_optional = batch->from->class == TYPE_OPTIONAL;
    const Type *type = is_optional ? batch->from->base : batch->from;
    const long double ends[] = {interval->ends[0], interval->ends[1]};
    bool takes_low = !interval->is_strict[0];
    bool takes_high = !interval->is_strict[1];
    bool negates = criterion->relation == OPERATOR_NOT_EQUAL;
    const uint8_t *in = batch->in;
    uint8_t *out = batch->out;
    size_t count = batch->count;
    size_t size = batch->from->size;
    if (criterion->count > 1 || interval->wraps)
        return false;
    if (type->class == TYPE_INSTANT) {
        TEST_NUMBERS(int64_t, long double, stored != MISSING_TICKS);
    }
    bool is_native =
        type->number.order == (G_BYTE_ORDER == G_BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE);
    switch (type_is_number(type) && is_native ? type->number.kind : NUMBER_OTHER) {
    case NUMBER_U8:
        TEST_NUMBERS(uint8_t, double, true);
    case NUMBER_I16:
        TEST_NUMBERS(int16_t, double, true);
    case NUMBER_U16:
        TEST_NUMBERS(uint16_t, double, true);
    case NUMBER_I32:
        TEST_NUMBERS(int32_t, double, true);
    case NUMBER_U32:
        TEST_NUMBERS(uint32_t, double, true);
    case NUMBER_I64:
        TEST_NUMBERS(int64_t, long double, true);
    case NUMBER_F32:
        TEST_NUMBERS(float, double, !isnan(stored));
    case NUMBER_F64:
        TEST_NUMBERS(double, double, !isnan(stored));
    default:
        return false;
    }
}

bool criterion_test(const void *criterion, const Batch *batch, Error *error G_GNUC_UNUSED) {
    if (test_numbers(criterion, batch))
        return true;
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = criterion_match(criterion, batch->in + i * batch->from->size,
                                        batch->heap->data) != NO_MATCH;
    return true;
}

Array *criterion_mask(const Criterion *criterion, const Array *values) {
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    return array_convert_with(values, byte, criterion_test, criterion);
}
