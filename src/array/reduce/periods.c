/* The year, month, day or hour that an instant lies in. */
#include "../internal.h"
#include "h5mount/calendar.h"
#include "h5mount/reduce.h"

#define SECONDS_IN_HOUR 3600

typedef struct {
    Shared shared;
    Period period;
    bool as_start;
    GTimeZone *zone; /* NULL for UTC */
} Periods;
DEFINE_SHARED(Periods)

static void periods_clear(void *self) {
    g_clear_pointer(&((Periods *)self)->zone, g_time_zone_unref);
}

static int64_t offset_at(GTimeZone *zone, int64_t second) {
    return zone ? g_time_zone_get_offset(
                      zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, second))
                : 0;
}

/* Where the clocks repeat a midnight, the day starts at the first. */
static int64_t start_of_date(const Periods *periods, Calendar calendar, Date date) {
    int64_t day = 0;
    date.day = periods->period < PERIOD_DAY ? 1 : date.day;
    date.month = periods->period < PERIOD_MONTH ? 1 : date.month;
    calendar_day(calendar, date, &day);
    int64_t local = day * SECONDS_IN_DAY;
    if (!periods->zone)
        return local;
    int interval = g_time_zone_adjust_time(periods->zone, G_TIME_TYPE_DAYLIGHT, &local);
    return local - g_time_zone_get_offset(periods->zone, interval);
}

static bool to_periods(const void *context, const Batch *batch, Error *error) {
    const Periods *periods = context;
    const TimeScale *scale = &type_resolved(batch->from)->time;
    int64_t in_second = (int64_t)ticks_in_second(scale->decimals);
    memset(batch->out, 0, batch->count * batch->to->size);
    for (size_t i = 0; i < batch->count; i++) {
        Datum datum = datum_resolve(batch->from, batch->in + i * batch->from->size, NULL);
        if (!datum.type)
            continue;
        int64_t second = 0;
        memcpy(&second, datum.data, sizeof second);
        if (__builtin_add_overflow(divide_down(second, in_second), scale->epoch, &second) ||
            ABS(second) > INT64_MAX / 2)
            return fail(error, EIO, "a time is too far off to have a date");
        int64_t local = second + offset_at(periods->zone, second);
        int64_t day = divide_down(local, SECONDS_IN_DAY);
        int64_t in_day = local - day * SECONDS_IN_DAY;
        Date date = calendar_date(scale->calendar, day);
        int64_t result =
            (int64_t[]){date.year, date.month, date.day, in_day / SECONDS_IN_HOUR}[periods->period];
        if (periods->as_start)
            result = periods->period == PERIOD_HOUR ? second - in_day % SECONDS_IN_HOUR
                                                    : start_of_date(periods, scale->calendar, date);
        uint8_t *out = batch->out + i * batch->to->size;
        memcpy(out, &result, sizeof result);
        out[sizeof result] = true;
    }
    return true;
}

Array *array_periods(const Array *instants, Period period, bool as_start, Error *error) {
    TimeScale scale = type_resolved(instants->type)->time;
    g_autoptr(Periods) periods = shared_new(sizeof *periods, periods_clear);
    periods->period = period;
    periods->as_start = as_start;
    periods->zone = *scale.zone ? g_time_zone_new_identifier(scale.zone) : NULL;
    if (*scale.zone && !periods->zone)
        return fail_null(
            error, ENOENT,
            "the time zone of the data (%s) is not known here, and so nor are its days",
            scale.zone);
    scale.decimals = 0;
    scale.epoch = 0;
    g_autoptr(Type) base = as_start ? type_new_instant(scale) : type_new_number(NUMBER_I64);
    g_autoptr(Type) type = type_new_optional(base, error);
    return type ? array_convert_with(instants, type, to_periods, periods) : NULL;
}
