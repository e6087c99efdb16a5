/* Times as people type them in a step. */
#include "typed_time.h"

#include "h5mount/calendar.h"
#include "h5mount/text.h"
#include "h5mount/zone.h"

#include <errno.h>
#include <string.h>

#define PATTERN                                                                                    \
    "^ *(-?\\d{4,11})(?:[-/](\\d\\d?)(?:[-/](\\d\\d?)(?:[T _](\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?)"  \
    "(?:\\.(\\d{1,18}))?)?)?)?)?)? *(?:(Z|UTC)|([-+])(\\d\\d?):?(\\d\\d)?)? *$"
enum {
    YEAR = 1,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    FRACTION,
    UTC,
    SIGN,
    ZONE_HOUR,
    ZONE_MINUTE,
    PARTS
};

#define DIGITS "0123456789"
#define MONTHS 12
#define MOST_DAYS 31

/* A date that the calendar lacks, like 31 February, starts and ends where the next one starts. */
static int64_t start_of_day(Calendar calendar, Date date) {
    int64_t day = 0;
    for (; date.month > MONTHS || !calendar_day(calendar, date, &day); date.day++) {
        if (date.day > MOST_DAYS)
            date = (Date){date.year, date.month + 1, 0};
        if (date.month > MONTHS)
            date = (Date){date.year + 1, 1, 0};
    }
    return day * SECONDS_IN_DAY;
}

/* `last` is the finest part that was typed. The seconds are those on the clock of its zone. */
static void find_seconds(Calendar calendar, const int64_t *numbers, int last, int64_t seconds[2]) {
    static const int64_t lengths[] = {[HOUR] = 3600, [MINUTE] = 60, [SECOND] = 1};
    Date date = {numbers[YEAR], last >= MONTH ? (unsigned)numbers[MONTH] : 1,
                 last >= DAY ? (unsigned)numbers[DAY] : 1};
    seconds[0] = start_of_day(calendar, date);
    for (int part = HOUR; part <= last; part++)
        seconds[0] += numbers[part] * lengths[part];
    date =
        (Date){date.year + (last == YEAR), date.month + (last == MONTH), date.day + (last == DAY)};
    seconds[1] = last >= HOUR ? seconds[0] + lengths[last] : start_of_day(calendar, date);
}

/* A time that the clocks skip stands for the moment at which they do. */
static bool leave_zone(const char *text, const char *name, bool names_hour, int64_t seconds[2],
                       Error *error) {
    g_autoptr(Zone) zone = zone_open(name);
    if (!zone)
        return fail(error, ENOENT,
                    "the time zone of the data (%s) is not known here; end '%s' with Z or an "
                    "offset like +01:00",
                    name, text);
    ZoneInstants start = zone_instants_of(zone, seconds[0]);
    if (names_hour && start.first != start.last)
        return fail(error, ENOENT, "'%s' comes twice in %s; end it with Z or an offset like +01:00",
                    text, name);
    ZoneInstants end = zone_instants_of(zone, seconds[1] - 1);
    seconds[0] = start.first;
    seconds[1] = end.last + !end.is_skipped;
    return true;
}

bool typed_time_ticks(const char *text, const TimeScale *scale, __int128 ticks[2], Error *error) {
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new(PATTERN, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    bool is_compact =
        strspn(text, DIGITS) == strlen("20200115") && text[8] != '-' && text[8] != '/';
    g_autofree char *dashed =
        is_compact ? g_strdup_printf("%.4s-%.2s-%s", text, text + 4, text + 6) : g_strdup(text);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) parts =
        g_regex_match(pattern, dashed, 0, &match) ? g_match_info_fetch_all(match) : NULL;
    int count = parts ? (int)g_strv_length(parts) : 0;
    int64_t numbers[PARTS] = {[MONTH] = 1, [DAY] = 1};
    int last = YEAR;
    for (int part = YEAR; part < count; part++)
        if (*parts[part]) {
            numbers[part] = g_ascii_strtoll(parts[part], NULL, 10);
            last = part <= SECOND ? part : last;
        }
    bool has_offset = count > SIGN;
    if (!parts || numbers[MONTH] < 1 || numbers[MONTH] > MONTHS || numbers[DAY] < 1 ||
        numbers[DAY] > MOST_DAYS || numbers[HOUR] > 24 || numbers[MINUTE] > 59 ||
        numbers[SECOND] > 59 || (has_offset && last < DAY) || numbers[ZONE_HOUR] > 23)
        return fail(error, ENOENT, "'%s' is not the start of a time like 2020-01-15T06:00", text);
    int64_t seconds[2];
    find_seconds(scale->calendar, numbers, last, seconds);
    if (count <= UTC && *scale->zone &&
        !leave_zone(text, scale->zone, last >= HOUR, seconds, error))
        return false;
    int64_t offset = (has_offset && *parts[SIGN] == '-' ? -60 : 60) *
                     (numbers[ZONE_HOUR] * 60 + numbers[ZONE_MINUTE]);
    __int128 in_second = ticks_in_second(scale->decimals);
    ticks[0] = ((__int128)seconds[0] - offset - scale->epoch) * in_second;
    ticks[1] = ((__int128)seconds[1] - offset - scale->epoch) * in_second - 1;
    if (count > FRACTION && *parts[FRACTION]) {
        __int128 whole = ticks_in_second((unsigned)strlen(parts[FRACTION]));
        ticks[1] = ticks[0] + ((numbers[FRACTION] + 1) * in_second + whole - 1) / whole - 1;
        ticks[0] += (numbers[FRACTION] * in_second + whole - 1) / whole;
    }
    return true;
}

bool text_reads_as_time(const char *text, __int128 ticks[2]) {
    static const TimeScale scale = {.decimals = 9};
    size_t digits = strspn(text, DIGITS);
    if (digits != strlen("2020") && digits != strlen("20200115"))
        return false;
    char ends[2][sizeof "2020-01-15"];
    if (text[4] == 'Q' && text[5] >= '1' && text[5] <= '4' && !text[6]) {
        for (int side = 0; side < 2; side++)
            g_snprintf(ends[side], sizeof *ends, "%.4s-%d", text,
                       (text[5] - '1') * 3 + 1 + 2 * side);
    } else if (strlen(text) == 2 * sizeof *ends - 1 && text[sizeof *ends - 1] == '/') {
        for (int side = 0; side < 2; side++)
            g_strlcpy(ends[side], text + side * sizeof *ends, sizeof *ends);
    } else {
        return typed_time_ticks(text, &scale, ticks, &(Error){0});
    }
    __int128 last[2];
    if (!text_reads_as_time(ends[0], ticks) || !text_reads_as_time(ends[1], last))
        return false;
    ticks[1] = last[1];
    return true;
}
