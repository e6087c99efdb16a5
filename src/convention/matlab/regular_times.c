/* The row times of a regular timetable, which are stored as their start, and a rate or a step. */
#include "times.h"

#include <math.h>

#define NANOS_IN_DAY ((int64_t)SECONDS_IN_DAY * NANOS_IN_SECOND)
#define MOST_MONTHS_IN_STEP 12000

typedef struct {
    Nanoseconds origin;
    long double step; /* in nanoseconds, unless it is in `months` */
    int months;
    int seconds_east;
    unsigned decimals;
} Rhythm;

/* Each row counts from the origin, so 31 January is followed by 29 February and 31 March. */
static Nanoseconds months_later(const Rhythm *rhythm, uint64_t row) {
    Nanoseconds local = rhythm->origin + (Nanoseconds)rhythm->seconds_east * NANOS_IN_SECOND;
    int64_t first_day = (int64_t)(local / NANOS_IN_DAY - (local % NANOS_IN_DAY < 0));
    Date date = calendar_date(CALENDAR_GREGORIAN, first_day);
    __int128 months =
        (__int128)date.year * MONTHS_IN_YEAR + date.month - 1 + (__int128)row * rhythm->months;
    date.month = (unsigned)((months % MONTHS_IN_YEAR + MONTHS_IN_YEAR) % MONTHS_IN_YEAR) + 1;
    __int128 year = (months - (date.month - 1)) / MONTHS_IN_YEAR;
    if (year <= -MAX_YEAR || year >= MAX_YEAR)
        return TOO_FAR;
    date.year = (int64_t)year;
    int64_t day = 0;
    while (date.day > 0 && !calendar_day(CALENDAR_GREGORIAN, date, &day))
        date.day--;
    return rhythm->origin + (Nanoseconds)(day - first_day) * NANOS_IN_DAY;
}

static Nanoseconds time_of_row(const Rhythm *rhythm, uint64_t row) {
    if (rhythm->origin == NO_TIME || !isfinite(rhythm->step))
        return NO_TIME;
    if (rhythm->months != 0)
        return months_later(rhythm, row);
    long double elapsed = rintl(rhythm->step * row);
    return fabsl(elapsed) < (long double)TOO_FAR ? rhythm->origin + (Nanoseconds)elapsed : TOO_FAR;
}

static bool rows_to_ticks(const void *context, const Batch *batch, Error *error) {
    const Rhythm *rhythm = context;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t row = 0;
        memcpy(&row, batch->in + i * sizeof row, sizeof row);
        if (!store_ticks(time_of_row(rhythm, row), rhythm->decimals, batch->out + i * sizeof row,
                         error))
            return false;
    }
    return true;
}

/* A step such as a third of a second is no whole number of nanoseconds, and its rest adds up. */
static long double step_of(double milliseconds) {
    Nanoseconds whole = nanoseconds_of(milliseconds);
    return is_stored_as(whole, milliseconds) ? (long double)whole
                                             : (long double)milliseconds * NANOS_IN_MILLI;
}

/* Days and months are those of the clock, however many seconds they have. */
static Nanoseconds without_leap_seconds(Study *study, Nanoseconds time) {
    if (time == NO_TIME || time < 0)
        return time;
    g_auto(Values) second = {.type = type_new_number(NUMBER_I64), .shape = {1, {1}}};
    int64_t count = (int64_t)(time / NANOS_IN_SECOND);
    buffer_put(&second.data, &count, sizeof count);
    const Array *elapsed = MAKE(study, array_of_values(&second));
    Clock clock = {.ticks_in_unit = 1, .counts_leap_seconds = true};
    const Values *shown =
        study_load(study, MAKE(study, array_as_times(elapsed, &clock, study->error)));
    if (shown)
        memcpy(&count, shown->data.data, sizeof count);
    return (Nanoseconds)count * NANOS_IN_SECOND + time % NANOS_IN_SECOND;
}

static void step_by_calendar(Study *study, const Subject *parts, MatlabZone *zone, Rhythm *rhythm) {
    double months = matlab_number(study, study_child(study, parts, "months"), 0);
    double days = matlab_number(study, study_child(study, parts, "days"), 0);
    double milliseconds = matlab_number(study, study_child(study, parts, "millis"), 0);
    rhythm->step = (long double)days * NANOS_IN_DAY + step_of(milliseconds);
    if (months == 0 && days == 0)
        return;
    if (!zone->is_fixed || (months != 0 && rhythm->step != 0) ||
        (zone->clock.counts_leap_seconds && milliseconds != 0))
        study_refuse(study, "its row times step by the calendar of a time zone, or by units that "
                            "differ in kind, which is not supported");
    else if (!(fabs(months) <= MOST_MONTHS_IN_STEP) || months != trunc(months))
        study_refuse(study, "its row times have a step that is out of range");
    else
        rhythm->months = (int)months;
    if (zone->clock.counts_leap_seconds)
        rhythm->origin = without_leap_seconds(study, rhythm->origin);
    zone->clock.counts_leap_seconds = false;
}

/* The times rise or fall evenly, so the ends tell their range, and the step their precision. */
static Needs needs_of(const Rhythm *rhythm, uint64_t rows) {
    if (rows == 0)
        return (Needs){0};
    long double drift = fabsl(remainderl(rhythm->step, NANOS_IN_MICRO)) * (rows - 1);
    Needs needs = {.has_nanoseconds = rintl(drift) > 0};
    needs_add(&needs, time_of_row(rhythm, 0));
    needs_add(&needs, time_of_row(rhythm, rows - 1));
    return needs;
}

Array *matlab_open_regular_times(Study *study, const Subject *times, uint64_t rows) {
    MatlabObject origin = matlab_object(study, study_need(study, times, "origin"));
    MatlabObject step = matlab_object(study, study_need(study, times, "stepSize"));
    if (g_strcmp0(origin.class, "datetime") != 0 && !is_duration(&origin))
        return study_refuse(study, "its row times have no start");
    MatlabZone zone = zone_of(study, &origin);
    Rhythm rhythm = {.origin = first_time_of(study, &origin), .seconds_east = zone.seconds_east};
    if (g_strcmp0(step.class, "calendarDuration") == 0) {
        step_by_calendar(study, matlab_property(study, &step, "components"), &zone, &rhythm);
    } else if (matlab_number(study, study_child(study, times, "specifiedAsRate"), 0) != 0) {
        double rate = matlab_number(study, study_child(study, times, "sampleRate"), NAN);
        if (!(rate > 0 && isfinite(rate)))
            return study_refuse(study, "its row times have a rate that is not a positive number");
        rhythm.step = step_of((double)NANOS_IN_SECOND / NANOS_IN_MILLI / rate);
    } else if (is_duration(&step)) {
        rhythm.step = step_of(matlab_number(study, matlab_property(study, &step, "millis"), NAN));
    } else {
        return study_refuse(study, "its row times have no step");
    }
    rhythm.decimals = zone.clock.scale.decimals = decimals_for(needs_of(&rhythm, rows));
    return times_from(study, MAKE(study, array_range(0, 1, rows)), rows_to_ticks,
                      g_memdup2(&rhythm, sizeof rhythm), &zone.clock);
}
