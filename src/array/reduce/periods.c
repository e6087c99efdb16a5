/* The year, month, day or hour that an instant lies in. */
#include "../internal.h"
#include "h5mount/calendar.h"
#include "h5mount/reduce.h"
#include "h5mount/zone.h"

#define SECONDS_IN_HOUR 3600

typedef struct {
    Shared shared;
    Period period;
    bool as_start;
    Zone *zone;
} Periods;
DEFINE_SHARED(Periods)

static void periods_clear(void *self) {
    g_clear_pointer(&((Periods *)self)->zone, shared_unref);
}

/* Where the clocks repeat a midnight, the day starts at the first. */
static int64_t start_of_date(const Periods *periods, Calendar calendar, Date date) {
    int64_t day = 0;
    date.day = periods->period < PERIOD_DAY ? 1 : date.day;
    date.month = periods->period < PERIOD_MONTH ? 1 : date.month;
    calendar_day(calendar, date, &day);
    return zone_instants_of(periods->zone, day * SECONDS_IN_DAY).first;
}

static bool to_periods(const void *context, const Batch *batch, Error *error) {
    const Periods *periods = context;
    const TimeScale *scale = &type_resolved(batch->from)->time;
    int64_t in_second = (int64_t)ticks_in_second(scale->decimals);
    /* Instants mostly come in order, and many to a day. */
    ZoneSpan span = {0};
    struct {
        int64_t day, start;
    } known = {.day = INT64_MIN};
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
        if (second < span.start || second >= span.end)
            span = zone_span_at(periods->zone, second);
        int64_t local = second + span.offset;
        int64_t day = divide_down(local, SECONDS_IN_DAY);
        int64_t in_day = local - day * SECONDS_IN_DAY;
        Date date = calendar_date(scale->calendar, day);
        int64_t result =
            (int64_t[]){date.year, date.month, date.day, in_day / SECONDS_IN_HOUR}[periods->period];
        if (periods->as_start && periods->period == PERIOD_HOUR) {
            result = second - in_day % SECONDS_IN_HOUR;
        } else if (periods->as_start) {
            if (day != known.day) {
                known.day = day;
                known.start = start_of_date(periods, scale->calendar, date);
            }
            result = known.start;
        }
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
    periods->zone = zone_open(*scale.zone ? scale.zone : "+00:00");
    if (!periods->zone)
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
