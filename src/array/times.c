/* Numbers as instants and durations. */
#include "h5mount/calendar.h"
#include "h5mount/text.h"
#include "internal.h"

#include <math.h>

#define MICRO_DECIMALS 6
#define MICROS_IN_SECOND 1000000
#define MONTHS_IN_YEAR 12
#define FIRST_YEAR 1970

static bool ticks_of_months(const Clock *clock, __int128 count, __int128 *ticks) {
    __int128 months = count * clock->months_in_unit;
    __int128 month = (months % MONTHS_IN_YEAR + MONTHS_IN_YEAR) % MONTHS_IN_YEAR;
    __int128 year = FIRST_YEAR + (months - month) / MONTHS_IN_YEAR;
    int64_t day = 0;
    bool exists =
        year > -MAX_YEAR && year < MAX_YEAR &&
        calendar_day(CALENDAR_GREGORIAN, (Date){(int64_t)year, (unsigned)month + 1, 1}, &day);
    *ticks = (__int128)day * SECONDS_IN_DAY;
    return exists;
}

/* A float that counts seconds or more often misses a whole second by its last bit. As cftime does,
 * one microsecond beside a whole second is taken for that. */
static __int128 ticks_of_float(const Clock *clock, long double exact) {
    long double ticks = rintl(exact);
    if (clock->ticks_in_unit < MICROS_IN_SECOND)
        return (__int128)ticks;
    int64_t micros = ((int64_t)ticks % MICROS_IN_SECOND + MICROS_IN_SECOND) % MICROS_IN_SECOND;
    return (__int128)(micros == 1                      ? floorl(exact)
                      : micros == MICROS_IN_SECOND - 1 ? ceill(exact)
                                                       : ticks);
}

typedef struct {
    Clock clock;
    int64_t divisor; /* for floats that count less than a microsecond; else 1 */
    bool is_float;
} Reckoning;

static bool ticks_of(const Reckoning *reckoning, long double value, __int128 *ticks) {
    const Clock *clock = &reckoning->clock;
    if (reckoning->is_float) {
        value = value * clock->ticks_in_unit / reckoning->divisor;
        *ticks = fabsl(value) < INT64_MAX ? ticks_of_float(clock, value) : 0;
        return fabsl(value) < INT64_MAX;
    }
    if (fabsl(value) > INT64_MAX)
        return false;
    int64_t count = (int64_t)value;
    if (clock->months_in_unit)
        return ticks_of_months(clock, count, ticks);
    *ticks = clock->is_timeval ? (__int128)(count >> 32) * MICROS_IN_SECOND + (int32_t)count
                               : (__int128)count * clock->ticks_in_unit;
    return true;
}

static bool to_ticks(const void *context, const Batch *batch, Error *error) {
    const Reckoning *reckoning = context;
    for (size_t i = 0; i < batch->count; i++) {
        long double value =
            datum_exact(datum_resolve(batch->from, batch->in + i * batch->from->size, NULL));
        __int128 ticks = MISSING_TICKS;
        if (!isnan(value) && value != MISSING_TICKS &&
            (!ticks_of(reckoning, value, &ticks) ||
             (ticks += reckoning->clock.first_tick) <= MISSING_TICKS || ticks > INT64_MAX))
            return fail_on_lie(error, "the time %Lg is out of range", value);
        memcpy(batch->out + i * sizeof(int64_t), &(int64_t){(int64_t)ticks}, sizeof(int64_t));
    }
    return true;
}

static bool count_in_microseconds(Reckoning *reckoning) {
    Clock *clock = &reckoning->clock;
    unsigned decimals = clock->scale.decimals;
    clock->scale.decimals = MICRO_DECIMALS;
    if (decimals > MICRO_DECIMALS) {
        reckoning->divisor = (int64_t)ticks_in_second(decimals - MICRO_DECIMALS);
        clock->first_tick /= reckoning->divisor;
        return true;
    }
    int64_t factor = (int64_t)ticks_in_second(MICRO_DECIMALS - decimals);
    return !__builtin_mul_overflow(clock->ticks_in_unit, factor, &clock->ticks_in_unit) &&
           !__builtin_mul_overflow(clock->first_tick, factor, &clock->first_tick);
}

Array *array_as_times(const Array *array, const Clock *clock, Error *error) {
    const Type *stored = type_resolved(array->type);
    Reckoning reckoning = {*clock, 1, stored->class == TYPE_FLOAT};
    if (!type_is_number(stored) ||
        (reckoning.is_float && (clock->months_in_unit || !count_in_microseconds(&reckoning))))
        return fail_null_on_lie(error, "its times are not numbers that can count their unit");
    clock = &reckoning.clock;
    g_autoptr(Type) type = clock->is_duration ? type_new_duration(clock->scale.decimals)
                                              : type_new_instant(clock->scale);
    g_autoptr(Type) ticks = type_new_number(NUMBER_I64);
    if (type_equal(array->type, ticks) && clock->ticks_in_unit == 1 && clock->first_tick == 0 &&
        !clock->months_in_unit && !clock->is_timeval)
        return array_retype(array, type);
    return array_convert(array, type, to_ticks, g_memdup2(&reckoning, sizeof reckoning));
}
