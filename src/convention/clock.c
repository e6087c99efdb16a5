#include "clock.h"

#include "h5mount/calendar.h"
#include "h5mount/text.h"

#include <string.h>

#define MINUTE 60L
#define HOUR 3600L
#define DAY ((int64_t)SECONDS_IN_DAY)
#define MOST_EPOCH_DECIMALS 9
#define MOST_UNITS_LENGTH 256
#define DAYS_IN_SHORTEST_MONTH 28
#define YEARS_BEFORE_CALENDARS_PART 99

static const struct {
    const char *numpy;
    const char *cf; /* spellings, each between spaces */
    int64_t ticks;
    unsigned decimals;
} time_units[] = {
    {"as", "", 1, 18},
    {"fs", "", 1, 15},
    {"ps", "", 1, 12},
    {"ns", " nanoseconds nanosecond nanosecs nanosec nsecs nsec ns ", 1, 9},
    {"us", " microseconds microsecond microsecs microsec usecs usec us ", 1, 6},
    {"ms", " milliseconds millisecond millisecs millisec msecs msec ms ", 1, 3},
    {"s", " seconds second secs sec s ", 1, 0},
    {"m", " minutes minute mins min ", MINUTE, 0},
    {"h", " hours hour hrs hr h ", HOUR, 0},
    {"D", " days day d ", DAY, 0},
    {"W", " weeks week ", 7 * DAY, 0},
};

static const char *const calendars[] = {
    [CALENDAR_GREGORIAN] = " proleptic_gregorian iso8601 tai utc ",
    [CALENDAR_STANDARD] = " standard gregorian ",
    [CALENDAR_JULIAN] = " julian ",
    [CALENDAR_NO_LEAP] = " noleap no_leap 365_day 365_days 365day 365 ",
    [CALENDAR_ALL_LEAP] = " all_leap 366_day 366_days 366day 366 ",
    [CALENDAR_360_DAY] = " 360_day 360_days 360day 360 ",
};

static bool is_among(const char *word, const char *words) {
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return strcasestr(words, spaced);
}

static bool find_calendar(const char *name, Calendar *calendar) {
    for (*calendar = 0; *calendar < G_N_ELEMENTS(calendars); ++*calendar)
        if (is_among(name, calendars[*calendar]))
            return true;
    return false;
}

static bool find_fixed_unit(const char *word, Clock *clock) {
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (is_among(word, time_units[i].cf)) {
            clock->ticks_in_unit = time_units[i].ticks;
            clock->scale.decimals = time_units[i].decimals;
        }
    return clock->ticks_in_unit > 0;
}

static void count_months(Clock *clock, unsigned months) {
    clock->months_in_unit = months;
    clock->ticks_in_unit = DAY;
}

/* Months and years have one length only in some calendars. In the others people mean those of the
 * calendar, as CDO does, and not the mean lengths that UDUNITS gives them. */
static bool find_cf_unit(const char *word, Clock *clock) {
    Calendar calendar = clock->scale.calendar;
    bool is_month = is_among(word, " months month mons mon ");
    bool is_year = is_among(word, " years year yrs yr ");
    if (calendar == CALENDAR_360_DAY && (is_month || is_year))
        clock->ticks_in_unit = (is_month ? 30 : 360) * DAY;
    else if (calendar == CALENDAR_NO_LEAP &&
             (is_year || is_among(word, " common_years common_year ")))
        clock->ticks_in_unit = 365 * DAY;
    else if (calendar == CALENDAR_ALL_LEAP && is_year)
        clock->ticks_in_unit = 366 * DAY;
    else if (is_month || is_year)
        count_months(clock, is_month ? 1 : MONTHS_IN_YEAR);
    return clock->ticks_in_unit > 0 || find_fixed_unit(word, clock);
}

static int64_t number_in(const GMatchInfo *match, const char *group, int64_t fallback) {
    g_autofree char *text = g_match_info_fetch_named(match, group);
    return text && *text ? g_ascii_strtoll(text, NULL, 10) : fallback;
}

/* A fraction in the epoch may need finer ticks than the unit does. */
static void set_fraction(Clock *clock, const char *digits) {
    unsigned count = (unsigned)MIN(strlen(digits), MOST_EPOCH_DECIMALS);
    while (count > 0 && digits[count - 1] == '0')
        count--;
    g_autofree char *kept = g_strndup(digits, count);
    unsigned decimals = MAX(clock->scale.decimals, (count + 2) / 3 * 3);
    clock->ticks_in_unit *= (int64_t)ticks_in_second(decimals - clock->scale.decimals);
    clock->first_tick =
        g_ascii_strtoll(kept, NULL, 10) * (int64_t)ticks_in_second(decimals - count);
    clock->scale.decimals = decimals;
}

/* An offset with no sign must stand apart, after a time of day. Otherwise the last digits of a
 * packed date like 19700101 would be taken for one. */
static bool has_sound_offset(const GMatchInfo *match, const char *text) {
    int start = -1;
    if (!g_match_info_fetch_named_pos(match, "zonehour", &start, NULL) || start < 0)
        return true;
    bool stands_apart = text[start - 1] == ' ' && number_in(match, "hour", -1) >= 0;
    return (stands_apart || strchr("+-", text[start - 1])) &&
           number_in(match, "zonehour", 0) < DAY / HOUR &&
           number_in(match, "zoneminute", 0) < MINUTE;
}

/* The standard and Julian calendars have no year 0, yet climatologies count from it. The Gregorian
 * calendar has one, and the same leap years for a century. Past that, producers disagree by days.
 */
static void allow_year_zero(Clock *clock) {
    Calendar *calendar = &clock->scale.calendar;
    if (*calendar == CALENDAR_STANDARD || *calendar == CALENDAR_JULIAN) {
        *calendar = CALENDAR_GREGORIAN;
        clock->most_seconds = DAY * 365 * YEARS_BEFORE_CALENDARS_PART;
    }
}

/* A year needs four digits if it stands alone or before a slash: `12 UTC` is a time of day, and
 * `01/02/03` can be read in three ways. */
static bool parse_epoch(const char *text, Clock *clock) {
    static const char pattern[] =
        "^(?=[+-]?\\d+-|[+-]?\\d{4})"
        "(?<year>[+-]?\\d{1,7})(?:[-/](?<month>\\d\\d?)(?:[-/](?<day>\\d\\d?))?)?"
        "(?:(?:T|_| +)(?<hour>\\d\\d?)"
        "(?::(?<minute>\\d\\d?)(?::(?<second>\\d\\d?)(?:\\.(?<fraction>\\d*))?)?)?)?"
        " *(?<zone>Z|UTC|GMT|(?:UTC|GMT)? ?(?<sign>[+-]?)(?<zonehour>\\d\\d?)"
        "(?::?(?<zoneminute>\\d\\d))?(?: ?(?:UTC|GMT))?)?$";
    static GRegex *regex;
    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    int64_t day = 0;
    if (!g_regex_match(regex, text, 0, &match) || !has_sound_offset(match, text))
        return false;
    Date date = {number_in(match, "year", 0), (unsigned)number_in(match, "month", 1),
                 (unsigned)number_in(match, "day", 1)};
    int64_t hour = number_in(match, "hour", 0);
    int64_t minute = number_in(match, "minute", 0);
    int64_t second = number_in(match, "second", 0);
    if (date.year == 0)
        allow_year_zero(clock);
    if (clock->months_in_unit % MONTHS_IN_YEAR != 0 && date.day > DAYS_IN_SHORTEST_MONTH)
        return false;
    clock->first_date = date;
    if (!calendar_day(clock->scale.calendar, date, &day) || hour >= DAY / HOUR ||
        minute >= MINUTE || second >= MINUTE)
        return false;
    g_autofree char *zone = g_match_info_fetch_named(match, "zone");
    g_autofree char *sign = g_match_info_fetch_named(match, "sign");
    g_autofree char *fraction = g_match_info_fetch_named(match, "fraction");
    int64_t ahead =
        number_in(match, "zonehour", 0) * HOUR + number_in(match, "zoneminute", 0) * MINUTE;
    clock->scale.is_utc = zone && *zone;
    clock->scale.epoch = day * DAY + hour * HOUR + minute * MINUTE + second +
                         (sign && *sign == '-' ? ahead : -ahead);
    set_fraction(clock, fraction ? fraction : "");
    return true;
}

bool clock_of_cf(const char *units, const char *calendar, Clock *clock) {
    const char *since = strlen(units) <= MOST_UNITS_LENGTH ? strcasestr(units, " since ") : NULL;
    if (!since)
        return false;
    g_autofree char *unit = g_strstrip(g_strndup(units, (size_t)(since - units)));
    g_autofree char *epoch = g_strstrip(g_strdup(since + strlen(" since ")));
    g_autofree char *name = g_strstrip(g_strdup(calendar ? calendar : ""));
    *clock = (Clock){0};
    if (!find_calendar(*name ? name : "standard", &clock->scale.calendar) ||
        !find_cf_unit(unit, clock) || !parse_epoch(epoch, clock))
        return false;
    bool is_utc = is_among(name, " utc ");
    clock->scale.is_utc = (clock->scale.is_utc || is_utc) && !is_among(name, " tai ");
    clock->counts_leap_seconds = is_utc && !clock->months_in_unit;
    return true;
}

bool clock_of_duration(const char *units, Clock *clock) {
    *clock = (Clock){.is_duration = true};
    return find_fixed_unit(units, clock);
}

ClockResult clock_of_numpy(const char *dtype, Clock *clock, Error *error) {
    dtype += strspn(dtype, "<>=");
    *clock = (Clock){.is_duration =
                         g_str_has_prefix(dtype, "timedelta64") || g_str_has_prefix(dtype, "m8")};
    if (!clock->is_duration && !g_str_has_prefix(dtype, "datetime64") &&
        !g_str_has_prefix(dtype, "M8"))
        return CLOCK_NONE;
    const char *bracket = strchr(dtype, '[');
    const char *unit = bracket ? bracket + 1 : "ns";
    size_t digits = strspn(unit, "0123456789");
    int64_t multiple = digits > 0 ? g_ascii_strtoll(unit, NULL, 10) : 1;
    g_autofree char *name = g_strndup(unit + digits, strcspn(unit + digits, ",]"));
    clock->scale.is_utc = strchr(unit, ',');
    for (size_t i = 0; i < G_N_ELEMENTS(time_units) && multiple <= INT32_MAX; i++)
        if (strcmp(name, time_units[i].numpy) == 0) {
            clock->ticks_in_unit = time_units[i].ticks * multiple;
            clock->scale.decimals = time_units[i].decimals;
        }
    if (!clock->is_duration && multiple <= INT16_MAX &&
        (strcmp(name, "M") == 0 || strcmp(name, "Y") == 0)) {
        count_months(clock, (unsigned)multiple * (*name == 'Y' ? MONTHS_IN_YEAR : 1));
        clock->first_date = (Date){1970, 1, 1};
    }
    return (multiple > 0 && clock->ticks_in_unit > 0) ||
                   fail_on_lie(error, "%.60s counts no fixed length of time", dtype)
               ? CLOCK_PARSED
               : CLOCK_FAULTY;
}
