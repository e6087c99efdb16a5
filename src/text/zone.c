/* Zone files, as RFC 8536 has them: a list of changes, and a yearly rule for the time after it.
 * GLib's GTimeZone misreads some of those rules, such as Dublin's, whose winter is the exception.
 */
#include "h5mount/zone.h"

#include "h5mount/calendar.h"
#include "h5mount/shape.h"

#include <string.h>

#define DEFAULT_DIRECTORY "/usr/share/zoneinfo"
#define HOUR INT64_C(3600)
#define MOST_OFFSET (26 * HOUR)
#define DAYS_IN_WEEK 7
#define WEEKDAY_OF_EPOCH 4 /* Sunday is 0. */
#define FIRST_OF_MARCH 60

#define NAME_PATTERN "^[A-Za-z][\\w+-]*(/[\\w+-]+)*\\z"
#define OFFSET_PATTERN "^[-+]([01]?\\d|2[0-4])(:[0-5]\\d){0,2}\\z"
#define ABBREVIATION "(?:[A-Za-z]+|<[^>]+>)"
#define TIME "([-+]?\\d{1,3}(?::\\d\\d){0,2})"
#define CHANGE ",(?:M([1-9]|1[0-2])\\.([1-5])\\.([0-6])|(J?)(\\d{1,3}))(?:/" TIME ")?"
#define RULE_PATTERN "^\\n" ABBREVIATION TIME "(?:" ABBREVIATION TIME "?" CHANGE CHANGE ")?\\n"
enum { MONTH, WEEK, WEEKDAY, JULIAN, DAY, TIME_OF_DAY, CHANGE_PARTS };
enum { STANDARD = 1, DAYLIGHT, CHANGES, RULE_PARTS = CHANGES + 2 * CHANGE_PARTS };

typedef struct {
    unsigned month, week, weekday; /* Week 5 is the last. */
    unsigned day;                  /* of the year, if `month` is 0 */
    bool is_julian;                /* `day` counts from 1 and never counts 29 February. */
    int64_t time;                  /* on the clock before it changes */
    int64_t offset;                /* afterwards */
} YearlyChange;

struct Zone {
    Shared shared;
    size_t count;
    int64_t *changes;
    int64_t *offsets; /* before each change, and after the last */
    bool has_yearly_changes;
    YearlyChange yearly[2];
};

static void zone_clear(void *self) {
    Zone *zone = self;
    g_free(zone->changes);
    g_free(zone->offsets);
}

static Zone *zone_new(size_t count) {
    Zone *zone = shared_new(sizeof *zone, zone_clear);
    zone->count = count;
    zone->changes = g_new0(int64_t, count);
    zone->offsets = g_new0(int64_t, count + 1);
    return zone;
}

static unsigned number_in(const char *text) {
    return (unsigned)g_ascii_strtoull(text, NULL, 10);
}

/* The caller has checked that the text is like -1, 02:30 or +0:25:21. */
static int64_t seconds_in(const char *text) {
    g_auto(GStrv) parts = g_strsplit(text + strspn(text, "+-"), ":", 3);
    int64_t seconds = 0;
    for (int64_t i = 0, unit = HOUR; parts[i]; i++, unit /= 60)
        seconds += number_in(parts[i]) * unit;
    return *text == '-' ? -seconds : seconds;
}

static YearlyChange yearly_change_in(const char *const *parts, int64_t offset) {
    return (YearlyChange){.month = number_in(parts[MONTH]),
                          .week = number_in(parts[WEEK]),
                          .weekday = number_in(parts[WEEKDAY]),
                          .day = number_in(parts[DAY]),
                          .is_julian = *parts[JULIAN],
                          .time = *parts[TIME_OF_DAY] ? seconds_in(parts[TIME_OF_DAY]) : 2 * HOUR,
                          .offset = offset};
}

/* The rule is a value of POSIX's TZ between newlines. Its offsets count westwards. */
static bool read_rule(Zone *zone, const char *text) {
    g_autoptr(GRegex) pattern = g_regex_new(RULE_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return strcmp(text, "\n\n") == 0;
    g_auto(GStrv) found = g_match_info_fetch_all(match);
    const char *parts[RULE_PARTS];
    for (unsigned i = 0; i < RULE_PARTS; i++)
        parts[i] = i < g_strv_length(found) ? found[i] : "";
    int64_t standard = -seconds_in(parts[STANDARD]);
    int64_t summer = *parts[DAYLIGHT] ? -seconds_in(parts[DAYLIGHT]) : standard + HOUR;
    zone->offsets[zone->count] = standard;
    zone->has_yearly_changes = g_strv_length(found) > CHANGES;
    zone->yearly[0] = yearly_change_in(parts + CHANGES, summer);
    zone->yearly[1] = yearly_change_in(parts + CHANGES + CHANGE_PARTS, standard);
    return ABS(standard) < MOST_OFFSET && ABS(summer) < MOST_OFFSET;
}

static uint64_t big_endian(const uint8_t *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

enum { COUNTS_AT = 20, HEADER_BYTES = 44, KIND_BYTES = 6 };

/* A file has two blocks: one with times of 4 bytes, for old readers, and one with times of 8. */
typedef struct {
    uint64_t changes, kinds, length;
} ZoneBlock;

static bool measure_block(const uint8_t *bytes, size_t length, size_t time_size, ZoneBlock *block) {
    enum { UTC_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TIMES, KINDS, LETTERS, COUNTS };
    if (length < HEADER_BYTES || memcmp(bytes, "TZif", 4) != 0)
        return false;
    uint64_t counts[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = big_endian(bytes + COUNTS_AT + 4 * i, 4);
    *block =
        (ZoneBlock){counts[TIMES], counts[KINDS],
                    HEADER_BYTES + counts[TIMES] * (time_size + 1) + counts[KINDS] * KIND_BYTES +
                        counts[LETTERS] + counts[LEAP_SECONDS] * (time_size + 4) +
                        counts[STANDARD_FLAGS] + counts[UTC_FLAGS]};
    return block->length <= length;
}

/* A zero follows the bytes. */
static Zone *zone_of_file(const uint8_t *bytes, size_t length) {
    ZoneBlock old;
    ZoneBlock block;
    if (!measure_block(bytes, length, sizeof(int32_t), &old) ||
        !measure_block(bytes + old.length, length - old.length, sizeof(int64_t), &block))
        return NULL;
    const uint8_t *times = bytes + old.length + HEADER_BYTES;
    const uint8_t *kind_after = times + block.changes * sizeof(int64_t);
    const uint8_t *kinds = kind_after + block.changes;
    g_autoptr(Zone) zone = zone_new(block.changes);
    for (size_t i = 0; i < zone->count; i++) {
        zone->changes[i] = (int64_t)big_endian(times + i * sizeof(int64_t), sizeof(int64_t));
        if (i > 0 && zone->changes[i] <= zone->changes[i - 1])
            return NULL;
    }
    for (size_t i = 0; i <= zone->count; i++) {
        size_t kind = i > 0 ? kind_after[i - 1] : 0;
        if (kind >= block.kinds)
            return NULL;
        zone->offsets[i] = (int32_t)big_endian(kinds + kind * KIND_BYTES, sizeof(int32_t));
        if (ABS(zone->offsets[i]) >= MOST_OFFSET)
            return NULL;
    }
    const char *rule = (const char *)bytes + old.length + block.length;
    return read_rule(zone, rule) ? g_steal_pointer(&zone) : NULL;
}

Zone *zone_open(const char *name) {
    if (g_regex_match_simple(OFFSET_PATTERN, name, G_REGEX_RAW, 0)) {
        Zone *zone = zone_new(0);
        zone->offsets[0] = seconds_in(name);
        return zone;
    }
    /* The name comes from a data file, and must not lead out of the database. */
    if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0))
        return NULL;
    g_autofree char *path = g_build_filename(g_getenv("TZDIR") ?: DEFAULT_DIRECTORY, name, NULL);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    return g_file_get_contents(path, &bytes, &length, NULL)
               ? zone_of_file((const uint8_t *)bytes, length)
               : NULL;
}

static int64_t first_of_month(int64_t year, unsigned month) {
    Date date = month > MONTHS_IN_YEAR ? (Date){year + 1, 1, 1} : (Date){year, month, 1};
    int64_t day = 0;
    calendar_day(CALENDAR_GREGORIAN, date, &day);
    return day;
}

static int64_t day_of_change(const YearlyChange *change, int64_t year) {
    if (change->is_julian && change->day >= FIRST_OF_MARCH)
        return first_of_month(year, 3) + change->day - FIRST_OF_MARCH;
    if (change->month == 0)
        return first_of_month(year, 1) + change->day - change->is_julian;
    int64_t day = first_of_month(year, change->month) + (int64_t)(change->week - 1) * DAYS_IN_WEEK;
    int64_t ahead = (int64_t)change->weekday - WEEKDAY_OF_EPOCH - day;
    day += ahead - divide_down(ahead, DAYS_IN_WEEK) * DAYS_IN_WEEK;
    return day < first_of_month(year, change->month + 1) ? day : day - DAYS_IN_WEEK;
}

/* A change may fall some days outside its year. Of two at one instant, the later year's holds,
 * which is how a rule says that daylight time never ends. */
static ZoneSpan yearly_span_at(const Zone *zone, int64_t instant) {
    int64_t own_year = calendar_date(CALENDAR_GREGORIAN, divide_down(instant, SECONDS_IN_DAY)).year;
    ZoneSpan span = {INT64_MIN, INT64_MAX, 0};
    for (int64_t year = own_year - 2; year <= own_year + 2; year++)
        for (size_t i = 0; i < 2; i++) {
            const YearlyChange *change = &zone->yearly[i];
            int64_t at = day_of_change(change, year) * SECONDS_IN_DAY + change->time -
                         zone->yearly[1 - i].offset;
            if (at > instant)
                span.end = MIN(span.end, at);
            else if (at >= span.start)
                span = (ZoneSpan){at, span.end, change->offset};
        }
    return span;
}

ZoneSpan zone_span_at(const Zone *zone, int64_t instant) {
    size_t passed = 0;
    for (size_t most = zone->count; passed < most;) {
        size_t middle = passed + (most - passed) / 2;
        if (zone->changes[middle] <= instant)
            passed = middle + 1;
        else
            most = middle;
    }
    int64_t start = passed > 0 ? zone->changes[passed - 1] : INT64_MIN;
    if (passed < zone->count)
        return (ZoneSpan){start, zone->changes[passed], zone->offsets[passed]};
    if (!zone->has_yearly_changes)
        return (ZoneSpan){start, INT64_MAX, zone->offsets[passed]};
    ZoneSpan span = yearly_span_at(zone, instant);
    span.start = MAX(span.start, start);
    return span;
}

ZoneInstants zone_instants_of(const Zone *zone, int64_t on_clock) {
    ZoneInstants found = {.is_skipped = true};
    for (int64_t at = on_clock - MOST_OFFSET; at <= on_clock + MOST_OFFSET;) {
        ZoneSpan span = zone_span_at(zone, at);
        int64_t instant = on_clock - span.offset;
        if (instant >= span.start && instant < span.end)
            found = (ZoneInstants){found.is_skipped ? instant : found.first, instant, false};
        else if (instant >= span.end && found.is_skipped)
            found.first = found.last = span.end;
        at = span.end;
    }
    return found;
}
