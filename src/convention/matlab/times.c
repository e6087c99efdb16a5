/* MATLAB counts instants and durations in milliseconds, as doubles. The imaginary part of a
 * datetime holds what one double cannot.
 *
 * 64 bits of nanoseconds span too few years to serve every array. So an array has them only if one
 * of its times needs them and all of them fit, and otherwise it has microseconds. */
#include "times.h"

#include "h5mount/cache.h"

#include <math.h>

#define MICRO_DECIMALS 6
#define NANO_DECIMALS 9
#define MOST_MILLISECONDS 1e18 /* past any tick, and within an int64 */
#define SURVEYED_AT_ONCE (32 * KIB)
#define MOST_TIMES GIB

static bool fits_ticks(Nanoseconds ticks) {
    return ticks > MISSING_TICKS && ticks <= INT64_MAX;
}

/* To divide 128 bits takes many times as long as to divide 64. */
static int64_t rest_of(Nanoseconds time, int64_t unit) {
    return fits_ticks(time) ? (int64_t)time % unit : (int64_t)(time % unit);
}

/* Halves go up, so that the spacing of times is the same on both sides of the epoch. */
static Nanoseconds rounded_to(Nanoseconds time, int64_t unit) {
    Nanoseconds raised = time + unit / 2;
    int64_t rest = rest_of(raised, unit);
    return raised - (rest < 0 ? rest + unit : rest);
}

static Nanoseconds sum_of_parts(double high, double low) {
    if (!isfinite(high) || !isfinite(low))
        return NO_TIME;
    if (fabs(high) > MOST_MILLISECONDS || fabs(low) > MOST_MILLISECONDS / NANOS_IN_MILLI)
        return TOO_FAR;
    int64_t whole = (int64_t)high;
    return (Nanoseconds)whole * NANOS_IN_MILLI +
           llrint((high - (double)whole + low) * NANOS_IN_MILLI);
}

bool is_stored_as(Nanoseconds time, double milliseconds) {
    return (double)((long double)time / NANOS_IN_MILLI) == milliseconds;
}

/* The digits that a lone double cannot tell apart are none of its writer's. */
Nanoseconds nanoseconds_of(double milliseconds) {
    Nanoseconds time = sum_of_parts(milliseconds, 0);
    if (time == NO_TIME || milliseconds == trunc(milliseconds))
        return time;
    for (int64_t unit = NANOS_IN_MILLI / 10; unit > 1; unit /= 10)
        if (is_stored_as(rounded_to(time, unit), milliseconds))
            return rounded_to(time, unit);
    return time;
}

static bool is_complex(const Type *type) {
    return type->class == TYPE_COMPOUND && type->member_count == 2 &&
           type_is_number(type->members[0].type) && type_is_number(type->members[1].type);
}

static Nanoseconds time_at(const Type *type, const uint8_t *in) {
    if (type->class != TYPE_COMPOUND)
        return nanoseconds_of(datum_number((Datum){type, in, NULL}));
    const Member *parts = type->members;
    return sum_of_parts(datum_number((Datum){parts[0].type, in + parts[0].offset, NULL}),
                        datum_number((Datum){parts[1].type, in + parts[1].offset, NULL}));
}

void needs_add(Needs *needs, Nanoseconds time) {
    needs->has_nanoseconds |= time != NO_TIME && rest_of(time, NANOS_IN_MICRO) != 0;
    needs->is_far |= time != NO_TIME && !fits_ticks(time);
}

unsigned decimals_for(Needs needs) {
    return needs.has_nanoseconds && !needs.is_far ? NANO_DECIMALS : MICRO_DECIMALS;
}

bool store_ticks(Nanoseconds time, unsigned decimals, uint8_t *out, Error *error) {
    Nanoseconds ticks = time == NO_TIME ? MISSING_TICKS
                        : decimals == NANO_DECIMALS
                            ? time
                            : rounded_to(time, NANOS_IN_MICRO) / NANOS_IN_MICRO;
    memcpy(out, &(int64_t){(int64_t)ticks}, sizeof(int64_t));
    return time == NO_TIME || fits_ticks(ticks) || fail_on_lie(error, "a time is out of range");
}

Array *times_from(Study *study, const Array *array, Conversion *to_ticks, void *context,
                  const Clock *clock) {
    if (study->has_failed) {
        g_free(context);
        return NULL;
    }
    g_autoptr(Type) type = type_new_number(NUMBER_I64);
    const Array *ticks = study_take(study, array_convert(array, type, to_ticks, context));
    return MAKE(study, array_as_times(ticks, clock, study->error));
}

/* `UTC+8` is east of Greenwich, where a POSIX rule of that spelling is west. Only an offset or a
 * name as in the database is passed on. */
static void set_zone(MatlabZone *zone, const char *text) {
    static const char form[] = "^(?:(?:UTC|GMT)?([+-])([01]?\\d|2[0-3])(?::?([0-5]\\d))?"
                               "|(?!UTC|GMT[+-])[A-Z][\\w+-]*(?:/[\\w+-]+)*)$";
    enum { SIGN = 1, HOURS, MINUTES };
    static GRegex *regex;
    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(form, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL));
    TimeScale *scale = &zone->clock.scale;
    g_autoptr(GMatchInfo) match = NULL;
    bool is_known = strlen(text) < sizeof scale->zone && g_regex_match(regex, text, 0, &match);
    g_auto(GStrv) parts = is_known ? g_match_info_fetch_all(match) : NULL;
    zone->is_fixed = parts && parts[SIGN];
    if (!zone->is_fixed) {
        g_strlcpy(scale->zone, is_known ? text : "unknown", sizeof scale->zone);
        return;
    }
    int hours = (int)g_ascii_strtoll(parts[HOURS], NULL, 10);
    int minutes = parts[MINUTES] ? (int)g_ascii_strtoll(parts[MINUTES], NULL, 10) : 0;
    zone->seconds_east = (*parts[SIGN] == '-' ? -60 : 60) * (hours * 60 + minutes);
    if (zone->seconds_east != 0)
        g_snprintf(scale->zone, sizeof scale->zone, "%s%02d:%02d", parts[SIGN], hours, minutes);
}

bool is_duration(const MatlabObject *object) {
    return g_strcmp0(object->class, "duration") == 0;
}

/* A time in a zone is stored in UTC, and any other as its clock reads. */
MatlabZone zone_of(Study *study, const MatlabObject *object) {
    const char *text =
        is_duration(object) ? "" : matlab_text(study, matlab_property(study, object, "tz"));
    MatlabZone zone = {.clock = {.scale.is_utc = *text,
                                 .ticks_in_unit = 1,
                                 .is_duration = is_duration(object),
                                 .counts_leap_seconds = strcmp(text, "UTCLeapSeconds") == 0},
                       .is_fixed = true};
    if (*text && strcmp(text, "UTC") != 0 && !zone.clock.counts_leap_seconds)
        set_zone(&zone, text);
    return zone;
}

static const Subject *numbers_of(Study *study, const MatlabObject *object) {
    return matlab_property(study, object, is_duration(object) ? "millis" : "data");
}

static Array *open_milliseconds(Study *study, const Subject *dataset) {
    Array *numbers = matlab_open_numbers(study, dataset);
    return !numbers || type_is_number(numbers->type) || is_complex(numbers->type)
               ? numbers
               : study_refuse(study, "its times are not numbers");
}

Nanoseconds first_time_of(Study *study, const MatlabObject *object) {
    const Values *first = matlab_first(study, open_milliseconds(study, numbers_of(study, object)));
    return first ? time_at(first->type, first->data.data) : NO_TIME;
}

typedef struct {
    Shared shared;
    Needs needs;
} Survey;

static void *survey_times(Job *job, void *context, Error *error) {
    const Array *numbers = context;
    uint64_t total = shape_elements(&numbers->shape);
    size_t size = numbers->type->size;
    uint64_t at_once = MAX(SURVEYED_AT_ONCE * sizeof(double) / size, 1);
    g_auto(Buffer) part = {0};
    Needs needs = {0};
    for (uint64_t first = 0; first < total && !needs.is_far; first += at_once) {
        uint64_t count = MIN(total - first, at_once);
        if (!job_check(job, error) ||
            !array_read_range(job, numbers, first, count, buffer_reserve(&part, count * size), NULL,
                              error))
            return NULL;
        for (uint64_t i = 0; i < count; i++)
            needs_add(&needs, time_at(numbers->type, part.data + i * size));
    }
    Survey *survey = shared_new(sizeof *survey, NULL);
    survey->needs = needs;
    return survey;
}

static bool stored_to_ticks(const void *decimals, const Batch *batch, Error *error) {
    for (size_t i = 0; i < batch->count; i++)
        if (!store_ticks(time_at(batch->from, batch->in + i * batch->from->size),
                         *(const unsigned *)decimals, batch->out + i * sizeof(int64_t), error))
            return false;
    return true;
}

Array *matlab_open_times(Study *study, const MatlabObject *object) {
    static Cache cache = CACHE_INIT("precisions of MATLAB's times");
    Clock clock = zone_of(study, object).clock;
    const Subject *dataset = numbers_of(study, object);
    Array *numbers = open_milliseconds(study, dataset);
    uint64_t count = numbers ? shape_elements(&numbers->shape) : 0;
    if (count > MOST_TIMES)
        return study_refuse(study, "its times are past the limit of 2^30");
    Array *in_stored_order = count > 0 ? MAKE(study, array_transpose(numbers)) : NULL;
    const Survey *survey = in_stored_order
                               ? MAKE(study, cache_get(study->job, &cache, dataset->key,
                                                       survey_times, in_stored_order, study->error))
                               : NULL;
    clock.scale.decimals = decimals_for(survey ? survey->needs : (Needs){0});
    return times_from(study, numbers, stored_to_ticks,
                      g_memdup2(&clock.scale.decimals, sizeof clock.scale.decimals), &clock);
}
