/* Numbers as instants and durations. */
#include "../internal.h"
#include "h5mount/calendar.h"
#include "h5mount/text.h"

#include <float.h>
#include <math.h>

#define MICRO_DECIMALS 6
#define MICROS_IN_SECOND 1000000

/* The months that began just after a leap second, as the IERS announced them. */
static const Date after_leap_seconds[] = {
    {1972, 7, 1}, {1973, 1, 1}, {1974, 1, 1}, {1975, 1, 1}, {1976, 1, 1}, {1977, 1, 1},
    {1978, 1, 1}, {1979, 1, 1}, {1980, 1, 1}, {1981, 7, 1}, {1982, 7, 1}, {1983, 7, 1},
    {1985, 7, 1}, {1988, 1, 1}, {1990, 1, 1}, {1991, 1, 1}, {1992, 7, 1}, {1993, 7, 1},
    {1994, 7, 1}, {1996, 1, 1}, {1997, 7, 1}, {1999, 1, 1}, {2006, 1, 1}, {2009, 1, 1},
    {2012, 7, 1}, {2015, 7, 1}, {2017, 1, 1},
};
#define LEAP_SECONDS G_N_ELEMENTS(after_leap_seconds)

static bool ticks_of_months(const Clock *clock, __int128 count, __int128 *ticks) {
    Calendar calendar = clock->scale.calendar;
    Date first = clock->first_date;
    bool skips_zero = calendar == CALENDAR_STANDARD || calendar == CALENDAR_JULIAN;
    __int128 months = count * clock->months_in_unit + first.month - 1;
    __int128 month = (months % MONTHS_IN_YEAR + MONTHS_IN_YEAR) % MONTHS_IN_YEAR;
    __int128 year = first.year + (skips_zero && first.year < 0) + (months - month) / MONTHS_IN_YEAR;
    year -= skips_zero && year <= 0;
    int64_t first_day = 0;
    int64_t day = 0;
    bool exists =
        year > -MAX_YEAR && year < MAX_YEAR && calendar_day(calendar, first, &first_day) &&
        calendar_day(calendar, (Date){(int64_t)year, (unsigned)month + 1, first.day}, &day);
    *ticks = (__int128)(day - first_day) * clock->ticks_in_unit;
    return exists;
}

/* A float that counts seconds or more often misses a whole second by its last bit. As cftime does,
 * one microsecond beside a whole second is taken for that. */
static __int128 nearest_ticks(const Clock *clock, long double exact) {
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
    int64_t divisor;             /* for floats that count less than a microsecond; else 1 */
    bool is_float;               /* and its fractions count */
    int precision;               /* the bits of a float32 or float64; else 0 */
    int64_t leaps[LEAP_SECONDS]; /* when each begins, in seconds that elapse from the epoch */
    int64_t leaps_before_epoch;
} Reckoning;

static void place_leap_seconds(Reckoning *reckoning) {
    for (size_t i = 0; i < LEAP_SECONDS; i++) {
        int64_t day = 0;
        calendar_day(CALENDAR_GREGORIAN, after_leap_seconds[i], &day);
        reckoning->leaps[i] = day * SECONDS_IN_DAY - reckoning->clock.scale.epoch;
        reckoning->leaps_before_epoch += reckoning->leaps[i] <= 0;
    }
    for (size_t i = 0; i < LEAP_SECONDS; i++)
        reckoning->leaps[i] += (int64_t)i - reckoning->leaps_before_epoch;
}

/* Instants have no second 60, so a leap second repeats the one before it, as in POSIX. */
static __int128 without_leap_seconds(const Reckoning *reckoning, __int128 ticks) {
    __int128 second = ticks_in_second(reckoning->clock.scale.decimals);
    size_t passed = LEAP_SECONDS;
    while (passed > 0 && ticks < reckoning->leaps[passed - 1] * second)
        passed--;
    return ticks - ((int64_t)passed - reckoning->leaps_before_epoch) * second;
}

static bool ticks_of_units(const Reckoning *reckoning, long double value, __int128 *ticks) {
    const Clock *clock = &reckoning->clock;
    if (reckoning->is_float) {
        value = value * clock->ticks_in_unit / reckoning->divisor;
        *ticks = fabsl(value) < INT64_MAX ? nearest_ticks(clock, value) : 0;
        return fabsl(value) < INT64_MAX;
    }
    if (fabsl(value) > INT64_MAX || (clock->months_in_unit && truncl(value) != value))
        return false;
    int64_t count = (int64_t)value;
    if (clock->months_in_unit)
        return ticks_of_months(clock, count, ticks);
    *ticks = clock->is_timeval ? (__int128)(count >> 32) * MICROS_IN_SECOND + (int32_t)count
                               : (__int128)count * clock->ticks_in_unit;
    return true;
}

/* The first and last count of ticks that round to a stored value. False if there is none. */
static bool counts_stored_as(const Reckoning *reckoning, double value, __int128 counts[2]) {
    enum { MOST_SHIFT = 126 };
    int exponent = 0;
    int64_t mantissa = (int64_t)ldexp(frexp(fabs(value), &exponent), reckoning->precision);
    /* The ends lie halfway to each neighbour, and are counted in quarters of the last bit. */
    int shift = reckoning->precision + 2 - exponent;
    if (mantissa == 0 || shift > MOST_SHIFT)
        return false;
    bool starts_binade = (mantissa & (mantissa - 1)) == 0;
    __int128 unit = (__int128)reckoning->clock.ticks_in_unit << MAX(-shift, 0);
    __int128 low = (4 * mantissa - (starts_binade ? 1 : 2)) * unit;
    __int128 high = (4 * mantissa + 2) * unit;
    /* A tie goes to the even mantissa. */
    bool has_ends = mantissa % 2 == 0;
    low = ((low - has_ends) >> MAX(shift, 0)) / reckoning->divisor + 1;
    high = ((high - !has_ends) >> MAX(shift, 0)) / reckoning->divisor;
    counts[0] = value < 0 ? -high : low;
    counts[1] = value < 0 ? -low : high;
    return low <= high;
}

/* In microseconds, the roundest first. Each divides a day. */
#define SECONDS(count) ((int64_t)(count)*MICROS_IN_SECOND)
#define MINUTES(count) SECONDS((count)*60)
#define HOURS(count) MINUTES((count)*60)
static const int64_t round_steps[] = {
    HOURS(24),   HOURS(12),  HOURS(6),   HOURS(3),    HOURS(1),    MINUTES(30), MINUTES(15),
    MINUTES(10), MINUTES(5), MINUTES(1), SECONDS(30), SECONDS(15), SECONDS(10), SECONDS(5),
    SECONDS(1),  100000,     10000,      1000,        100,         10,
};

/* How far the roundest time is from one at `in_day`, going at most so far back or ahead. */
static int64_t way_to_roundest(int64_t in_day, int64_t most_back, int64_t most_ahead) {
    for (size_t i = 0; i < G_N_ELEMENTS(round_steps); i++) {
        int64_t back = in_day % round_steps[i];
        int64_t ahead = round_steps[i] - back;
        if (back <= most_back && (back <= ahead || ahead > most_ahead))
            return -back;
        if (ahead <= most_ahead)
            return ahead;
    }
    return 0;
}

static __int128 from_epoch(const Reckoning *reckoning, __int128 count) {
    const Clock *clock = &reckoning->clock;
    count += clock->first_tick;
    return clock->counts_leap_seconds ? without_leap_seconds(reckoning, count) : count;
}

/* A float stands for every time that rounds to it, and people store the round ones. It is the time
 * on the clock that is round, and not the count, whose epoch may be any. */
static __int128 roundest_count(const Reckoning *reckoning, double value, __int128 nearest) {
    __int128 counts[2];
    if (!counts_stored_as(reckoning, value, counts))
        return nearest;
    nearest = CLAMP(nearest, counts[0], counts[1]);
    if (counts[0] == counts[1])
        return nearest;
    __int128 epoch = (__int128)reckoning->clock.scale.epoch * MICROS_IN_SECOND;
    int64_t in_day = (int64_t)((epoch + from_epoch(reckoning, nearest)) % HOURS(24));
    return nearest + way_to_roundest(in_day < 0 ? in_day + HOURS(24) : in_day,
                                     (int64_t)(nearest - counts[0]),
                                     (int64_t)(counts[1] - nearest));
}

static bool ticks_of(const Reckoning *reckoning, long double value, __int128 *ticks) {
    const Clock *clock = &reckoning->clock;
    if (!ticks_of_units(reckoning, value, ticks))
        return false;
    if (reckoning->precision)
        *ticks = roundest_count(reckoning, (double)value, *ticks);
    *ticks = from_epoch(reckoning, *ticks);
    if (clock->most_seconds) {
        __int128 most = (__int128)clock->most_seconds * ticks_in_second(clock->scale.decimals);
        if (*ticks > most || *ticks < -most)
            return false;
    }
    return *ticks > MISSING_TICKS && *ticks <= INT64_MAX;
}

static bool to_ticks(const void *context, const Batch *batch, Error *error) {
    const Reckoning *reckoning = context;
    for (size_t i = 0; i < batch->count; i++) {
        long double value =
            datum_exact(datum_resolve(batch->from, batch->in + i * batch->from->size, NULL));
        __int128 ticks = MISSING_TICKS;
        if (!isnan(value) && value != MISSING_TICKS && !ticks_of(reckoning, value, &ticks))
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
    Reckoning reckoning = {.clock = *clock,
                           .divisor = 1,
                           .is_float = stored->class == TYPE_FLOAT && !clock->months_in_unit};
    if (!type_is_number(stored) || (reckoning.is_float && !count_in_microseconds(&reckoning)))
        return fail_null_on_lie(error, "its times are not numbers that can count their unit");
    if (reckoning.is_float)
        reckoning.precision = stored->number.kind == NUMBER_F32   ? FLT_MANT_DIG
                              : stored->number.kind == NUMBER_F64 ? DBL_MANT_DIG
                                                                  : 0;
    clock = &reckoning.clock;
    if (clock->counts_leap_seconds)
        place_leap_seconds(&reckoning);
    g_autoptr(Type) type = clock->is_duration ? type_new_duration(clock->scale.decimals)
                                              : type_new_instant(clock->scale);
    g_autoptr(Type) ticks = type_new_number(NUMBER_I64);
    if (type_equal(array->type, ticks) && clock->ticks_in_unit == 1 && clock->first_tick == 0 &&
        !clock->months_in_unit && !clock->is_timeval && !clock->counts_leap_seconds &&
        !clock->most_seconds)
        return array_retype(array, type);
    return array_convert(array, type, to_ticks, g_memdup2(&reckoning, sizeof reckoning));
}

static const Type *leaf_of(const Type *item) {
    return item->class == TYPE_ARRAY ? item->base : item;
}

static bool sequences_to_ticks(const void *reckoning, const Batch *batch, Error *error) {
    const Type *stored = leaf_of(batch->from->base);
    const Type *item = batch->to->base;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t count = 0;
        const uint8_t *in =
            heap_items(batch->heap->data, batch->in + i * batch->from->size, &count);
        g_autofree uint8_t *ticks = g_malloc(count * item->size + 1);
        Batch row = {stored, leaf_of(item), in, ticks, count * item->size / sizeof(int64_t),
                     NULL,   batch->job};
        if (!to_ticks(reckoning, &row, error))
            return false;
        uint64_t slot = heap_add(batch->heap, ticks, count, item->size);
        memcpy(batch->out + i * SLOT_BYTES, &slot, SLOT_BYTES);
    }
    return true;
}

Array *array_as_time_sequences(const Array *array, const Clock *clock, Error *error) {
    const Type *stored = array->type->base;
    g_autoptr(Type) instant = type_new_instant(clock->scale);
    g_autoptr(Type) item = stored->class == TYPE_ARRAY
                               ? type_new_array(instant, stored->dims, stored->rank, error)
                               : type_ref(instant);
    g_autoptr(Type) type = item ? type_new_sequence(item, error) : NULL;
    Reckoning reckoning = {.clock = *clock, .divisor = 1};
    return type ? array_convert(array, type, sequences_to_ticks,
                                g_memdup2(&reckoning, sizeof reckoning))
                : NULL;
}
