/* Years here start on the first of March, so that a leap day is the last of its year and the months
 * before it have the same lengths in every calendar but that of 360 days. */
#include "h5mount/calendar.h"

#include "h5mount/shape.h"

#define MARCH_TO_JANUARY 306 /* days */
#define DAYS_IN_4_YEARS 1461
#define DAYS_IN_400_YEARS 146097
#define EPOCH_YEAR 1970
/* The standard calendar goes from the Julian 1582-10-04 to the Gregorian 1582-10-15. */
#define FIRST_GREGORIAN_DAY (-141427)
#define REFORM_YEAR 1582
#define JULIAN_LAG 13 /* The Julian 1970-01-01 came this many days after the Gregorian one. */

/* The days from March of year 0 to March of `year`. */
static int64_t days_before(Calendar calendar, int64_t year) {
    switch (calendar) {
    case CALENDAR_NO_LEAP:
        return 365 * year;
    case CALENDAR_ALL_LEAP:
        return 366 * year;
    case CALENDAR_JULIAN:
        return 365 * year + divide_down(year, 4);
    default:
        return 365 * year + divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
    }
}

static int64_t days_before_epoch(Calendar calendar) {
    return days_before(calendar, EPOCH_YEAR - 1) + MARCH_TO_JANUARY;
}

static int64_t year_holding(Calendar calendar, int64_t days) {
    switch (calendar) {
    case CALENDAR_NO_LEAP:
        return divide_down(days, 365);
    case CALENDAR_ALL_LEAP:
        return divide_down(days, 366);
    case CALENDAR_JULIAN:
        return divide_down(4 * days + 3, DAYS_IN_4_YEARS);
    default: {
        /* Dividing by the mean length of a year is at most one short. */
        int64_t year = divide_down(400 * days, DAYS_IN_400_YEARS);
        return year + (days_before(calendar, year + 1) <= days);
    }
    }
}

Date calendar_date(Calendar calendar, int64_t day) {
    if (calendar == CALENDAR_360_DAY) {
        int64_t years = divide_down(day, 360);
        unsigned rest = (unsigned)(day - 360 * years);
        return (Date){EPOCH_YEAR + years, rest / 30 + 1, rest % 30 + 1};
    }
    if (calendar == CALENDAR_STANDARD && day < FIRST_GREGORIAN_DAY)
        return calendar_date(CALENDAR_JULIAN, day - JULIAN_LAG);
    int64_t days = day + days_before_epoch(calendar);
    int64_t year = year_holding(calendar, days);
    unsigned rest = (unsigned)(days - days_before(calendar, year));
    /* From March on, every five months have 153 days. */
    unsigned month = (5 * rest + 2) / 153;
    Date date = {year + (month >= 10), (month + 2) % 12 + 1, rest - (153 * month + 2) / 5 + 1};
    date.year -= calendar == CALENDAR_JULIAN && date.year <= 0;
    return date;
}

/* The date need not exist. */
static int64_t count_days(Calendar calendar, Date date) {
    if (calendar == CALENDAR_360_DAY)
        return (date.year - EPOCH_YEAR) * 360 + (date.month - 1) * 30 + date.day - 1;
    int64_t year = date.year + (calendar == CALENDAR_JULIAN && date.year < 0) - (date.month < 3);
    int64_t day = days_before(calendar, year) + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day -
                  1 - days_before_epoch(calendar);
    if (calendar == CALENDAR_STANDARD && date.year <= REFORM_YEAR && day < FIRST_GREGORIAN_DAY)
        return count_days(CALENDAR_JULIAN, date) + JULIAN_LAG;
    return day;
}

bool calendar_day(Calendar calendar, Date date, int64_t *day) {
    if (date.year < -MAX_YEAR || date.year > MAX_YEAR || date.month - 1 >= 12 || date.day - 1 >= 31)
        return false;
    *day = count_days(calendar, date);
    Date found = calendar_date(calendar, *day);
    return found.year == date.year && found.month == date.month && found.day == date.day;
}
