/* Dates in the calendars of the CF conventions. Pure. Days count from the date that each calendar
 * itself calls 1970-01-01, and every day has 86,400 seconds. */
#pragma once

#include "h5mount/type.h"

#define SECONDS_IN_DAY 86400
#define MONTHS_IN_YEAR 12
#define MAX_YEAR 400000000000 /* a little past what 64 bits of seconds reach */

/* As cftime numbers years: the standard and Julian calendars go from year -1 straight to year 1,
 * and the others have a year 0. */
typedef struct {
    int64_t year;
    unsigned month, day; /* both count from 1 */
} Date;

Date calendar_date(Calendar calendar, int64_t day);
/* The reverse. False if the calendar has no such date. */
bool calendar_day(Calendar calendar, Date date, int64_t *day);
