/* The year, season, month, day or hour that an instant lies in, and the middle of a cell. */
#include "../internal.h"
#include "h5mount/calendar.h"
#include "h5mount/reduce.h"
#include "h5mount/zone.h"

#define SECONDS_IN_HOUR 3600
#define MONTHS_IN_SEASON 3

typedef struct {
    Period period;
    bool as_start;
    Zone *zone;
} Periods;

/* Where the clocks repeat a midnight, the day starts at the first. */
static int64_t start_of_date(const Periods *periods, Calendar calendar, Date date) {
    int64_t day = 0;
    if (periods->period == PERIOD_SEASON && date.month < MONTHS_IN_SEASON) {
        /* Going by the day before the year passes over a year 0 that the calendar lacks. */
        calendar_day(calendar, (Date){date.year, 1, 1}, &day);
        date = calendar_date(calendar, day - 1);
    }
    date.month -= periods->period == PERIOD_SEASON ? date.month % MONTHS_IN_SEASON : 0;
    date.day = periods->period == PERIOD_DAY ? date.day : 1;
    date.month = periods->period == PERIOD_YEAR ? 1 : date.month;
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
    memset(batch->out, batch->to->categories ? -1 : 0, batch->count * batch->to->size);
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
        int64_t result = (int64_t[]){date.year, date.month, date.day, in_day / SECONDS_IN_HOUR,
                                     [PERIOD_SEASON] = date.month % MONTHS_IN_YEAR /
                                                       MONTHS_IN_SEASON}[periods->period];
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
        if (batch->to->categories) {
            memcpy(out, &(int32_t){(int32_t)result}, sizeof(int32_t));
            continue;
        }
        memcpy(out, &result, sizeof result);
        out[sizeof result] = true;
    }
    return true;
}

static Type *type_of_seasons(Error *error) {
    static const char names[] = "DJFMAMJJASON";
    Values labels = {.type = type_new(TYPE_STRING, MONTHS_IN_SEASON),
                     .shape = {1, {MONTHS_IN_YEAR / MONTHS_IN_SEASON}}};
    labels.type->pad = PAD_NULLS;
    buffer_put(&labels.data, names, MONTHS_IN_YEAR);
    if (type_finish(labels.type, error))
        return type_new_category(&labels, error);
    values_clear(&labels);
    return NULL;
}

Array *array_periods(const Array *instants, Period period, bool as_start, Error *error) {
    TimeScale scale = type_resolved(instants->type)->time;
    g_autoptr(Zone) zone = zone_open(*scale.zone ? scale.zone : "+00:00");
    if (!zone)
        return fail_null(
            error, ENOENT,
            "the time zone of the data (%s) is not known here, and so nor are its days",
            scale.zone);
    scale.decimals = 0;
    scale.epoch = 0;
    g_autoptr(Type) base = as_start ? type_new_instant(scale) : type_new_number(NUMBER_I64);
    g_autoptr(Type) type = period == PERIOD_SEASON && !as_start ? type_of_seasons(error)
                                                                : type_new_optional(base, error);
    if (!type)
        return NULL;
    Array *periods = array_convert(instants, type, to_periods,
                                   g_memdup2(&(Periods){period, as_start, zone}, sizeof(Periods)));
    array_keep(periods, zone);
    return periods;
}

int64_t middle_of_cell(Datum cell, int64_t ticks[2]) {
    for (int side = 0; side < 2; side++)
        memcpy(&ticks[side], cell.data + cell.type->members[side].offset, sizeof *ticks);
    return ticks[0] == MISSING_TICKS || ticks[1] == MISSING_TICKS
               ? MISSING_TICKS
               : (int64_t)(((__int128)ticks[0] + ticks[1]) >> 1);
}

static bool to_middles(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        Datum cell = {batch->from, batch->in + i * batch->from->size, NULL};
        int64_t middle = middle_of_cell(cell, (int64_t[2]){0});
        memcpy(batch->out + i * sizeof middle, &middle, sizeof middle);
    }
    return true;
}

Array *array_middles(const Array *cells) {
    return array_convert(cells, cells->type->members[0].type, to_middles, NULL);
}
