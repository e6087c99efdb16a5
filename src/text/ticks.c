/* Instants and durations as text. */
#include "cell.h"
#include "h5mount/calendar.h"

#include <string.h>

#define DATE_ROOM 32
#define NEAR_EPOCH_DAYS (2500 * 360) /* An epoch this close to 1970 adds no digit to any year. */

uint64_t ticks_in_second(unsigned decimals) {
    static const uint64_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    enum { MOST = G_N_ELEMENTS(powers) - 1 };
    return decimals <= MOST ? powers[decimals] : powers[MOST] * ticks_in_second(decimals - MOST);
}

static uint8_t *write_digits(uint64_t number, unsigned least_digits, uint8_t *at) {
    unsigned count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        count++;
    count = MAX(count, least_digits);
    for (unsigned i = count; i-- > 0; number /= 10)
        at[i] = '0' + number % 10;
    return at + count;
}

static uint8_t *write_field(char before, unsigned number, uint8_t *at) {
    at[0] = before;
    at[1] = '0' + number / 10;
    at[2] = '0' + number % 10;
    return at + 3;
}

static uint8_t *write_fraction(uint64_t ticks, unsigned decimals, uint8_t *at) {
    if (ticks == 0)
        return at;
    *at++ = '.';
    at = write_digits(ticks, decimals, at);
    while (at[-1] == '0')
        at--;
    return at;
}

static uint8_t *write_duration(int64_t ticks, unsigned decimals, uint8_t *at) {
    uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
    uint64_t in_second = ticks_in_second(decimals);
    if (ticks < 0)
        *at++ = '-';
    return write_fraction(size % in_second, decimals, write_digits(size / in_second, 1, at));
}

/* Divides towards the past, and leaves the remainder in `value`. */
static int64_t take_whole(int64_t *value, int64_t unit) {
    int64_t whole = *value / unit - (*value % unit < 0);
    *value = *value % unit + (*value % unit < 0 ? unit : 0);
    return whole;
}

static uint8_t *write_date(Calendar calendar, int64_t day, uint8_t *at) {
    /* Instants mostly come in order, and many to a day. */
    static _Thread_local struct {
        Calendar calendar;
        int64_t day;
        size_t length;
        uint8_t text[DATE_ROOM];
    } last;
    if (last.length == 0 || last.day != day || last.calendar != calendar) {
        Date date = calendar_date(calendar, day);
        last.text[0] = '-';
        uint8_t *end = write_digits((uint64_t)ABS(date.year), 4, last.text + (date.year < 0));
        end = write_field('-', date.day, write_field('-', date.month, end));
        last.calendar = calendar;
        last.day = day;
        last.length = (size_t)(end - last.text);
    }
    memcpy(at, last.text, DATE_ROOM);
    return at + last.length;
}

static uint8_t *write_instant(int64_t ticks, TimeScale scale, uint8_t *at) {
    /* The days are taken out before the epoch is added, so that no sum can overflow. */
    int64_t second = take_whole(&ticks, (int64_t)ticks_in_second(scale.decimals));
    int64_t day = take_whole(&second, SECONDS_IN_DAY) + take_whole(&scale.epoch, SECONDS_IN_DAY);
    second += scale.epoch;
    day += take_whole(&second, SECONDS_IN_DAY);
    at = write_date(scale.calendar, day, at);
    at = write_field('T', (unsigned)second / 3600, at);
    at = write_field(':', (unsigned)second / 60 % 60, at);
    at = write_field(':', (unsigned)second % 60, at);
    at = write_fraction((uint64_t)ticks, scale.decimals, at);
    if (scale.is_utc)
        *at++ = 'Z';
    return at;
}

uint64_t ticks_width(const Type *type) {
    unsigned decimals = type->time.decimals;
    if (type->class == TYPE_DURATION)
        return sizeof "-9223372036854775807.";
    /* 64 bits of seconds reach years of 12 digits, and each decimal takes one of those away. */
    unsigned year_digits =
        ABS(type->time.epoch / SECONDS_IN_DAY) > NEAR_EPOCH_DAYS ? 12 : MAX(12 - (int)decimals, 4);
    return strlen("--01-01T00:00:00") + year_digits + (decimals > 0) + decimals + type->time.is_utc;
}

void put_ticks(const Type *type, const uint8_t *value, Buffer *out) {
    int64_t ticks = 0;
    memcpy(&ticks, value, sizeof ticks);
    uint8_t *start = buffer_reserve(out, 64);
    uint8_t *end = type->class == TYPE_DURATION ? write_duration(ticks, type->time.decimals, start)
                                                : write_instant(ticks, type->time, start);
    out->length += (size_t)(end - start);
}

bool ticks_since_1970(const Type *type, const uint8_t *value, int64_t *ticks) {
    memcpy(ticks, value, sizeof *ticks);
    __int128 sum = (__int128)type->time.epoch * ticks_in_second(type->time.decimals) + *ticks;
    if (type->class == TYPE_INSTANT && type->time.calendar == CALENDAR_STANDARD && sum < 0 &&
        sum == (int64_t)sum) {
        int64_t in_day = SECONDS_IN_DAY * (int64_t)ticks_in_second(type->time.decimals);
        int64_t day = take_whole(&(int64_t){(int64_t)sum}, in_day);
        int64_t named = day;
        if (!calendar_day(CALENDAR_GREGORIAN, calendar_date(CALENDAR_STANDARD, day), &named))
            return false;
        sum += (__int128)(named - day) * in_day;
    }
    *ticks = (int64_t)sum;
    return sum == *ticks && sum != MISSING_TICKS;
}
