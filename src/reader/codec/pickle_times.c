/* Python's dates and times, and pandas' timestamps, as text in ISO 8601. One that cannot be put so
 * stays an object, whose name says why. */
#include "h5mount/calendar.h"
#include "unpickle.h"

#define DATE_BYTES 4
#define TIME_BYTES 6
/* In a month or an hour, this marks the second of two times that read alike. */
#define FOLD_BIT 0x80
#define NANOS_IN_SECOND 1000000000
#define NANOS_IN_MICRO 1000
#define SECONDS_IN_MINUTE 60
#define SECONDS_IN_HOUR 3600
#define HOURS_IN_DAY 24
#define LAST_ORDINAL 3652059 /* 9999-12-31 */
/* NumPy's numbers for units, which go from seconds to nanoseconds in thousands. */
#define UNIT_SECONDS 7
#define UNIT_NANOS 10

typedef struct {
    int64_t seconds, nanos;
} Moment;

static void append_time(GString *text, Moment time) {
    g_string_append_printf(text, "%02d:%02d:%02d.%09d", (int)(time.seconds / SECONDS_IN_HOUR),
                           (int)(time.seconds % SECONDS_IN_HOUR / SECONDS_IN_MINUTE),
                           (int)(time.seconds % SECONDS_IN_MINUTE), (int)time.nanos);
    while (text->str[text->len - 1] == '0')
        g_string_truncate(text, text->len - 1);
    g_string_truncate(text, text->len - (time.nanos == 0));
}

static GString *date_text(int64_t ordinal) {
    GDate date = {0};
    g_date_set_julian(&date, (uint32_t)ordinal);
    GString *text = g_string_new("");
    g_string_printf(text, "%04d-%02d-%02d", g_date_get_year(&date), g_date_get_month(&date),
                    g_date_get_day(&date));
    return text;
}

/* The seconds count from the start of day 0 of Python's ordinals. */
static uint32_t add_instant(Machine *machine, Moment moment, bool is_utc) {
    int64_t ordinal = moment.seconds / SECONDS_IN_DAY;
    if (ordinal < 1 || ordinal > LAST_ORDINAL)
        return machine_add_text(machine, PICKLE_OBJECT, "time outside the years 1 to 9999");
    g_autoptr(GString) text = g_string_append_c(date_text(ordinal), 'T');
    append_time(text, (Moment){moment.seconds % SECONDS_IN_DAY, moment.nanos});
    return machine_add_text(machine, PICKLE_TEXT, g_string_append(text, is_utc ? "Z" : "")->str);
}

/* The first argument, if that is so many bytes. It is valid until a node is added. */
static const uint8_t *state_of(const Machine *machine, uint32_t arguments, size_t length) {
    const PickleNode *node = machine_node(machine, machine_item(machine, arguments, 0));
    return node->kind == PICKLE_TEXT && node->count == length ? machine->pool.data + node->at
                                                              : NULL;
}

/* 0 if there is no such date. */
static int64_t ordinal_of(const uint8_t *state) {
    GDateYear year = (GDateYear)(state[0] << 8 | state[1]);
    GDateMonth month = state[2] & ~FOLD_BIT;
    GDate date = {0};
    if (!g_date_valid_dmy(state[3], month, year))
        return 0;
    g_date_set_dmy(&date, state[3], month, year);
    return g_date_get_julian(&date);
}

static bool time_of(const uint8_t *state, Moment *time) {
    int64_t hour = state[0] & ~FOLD_BIT;
    *time = (Moment){hour * SECONDS_IN_HOUR + (int64_t)state[1] * SECONDS_IN_MINUTE + state[2],
                     (int64_t)(state[3] << 16 | state[4] << 8 | state[5]) * NANOS_IN_MICRO};
    return hour < HOURS_IN_DAY && state[1] < SECONDS_IN_MINUTE && state[2] < SECONDS_IN_MINUTE &&
           time->nanos < NANOS_IN_SECOND;
}

uint32_t machine_call_date(Machine *machine, uint32_t arguments) {
    const uint8_t *state = state_of(machine, arguments, DATE_BYTES);
    if (!state || ordinal_of(state) == 0)
        return machine_add_text(machine, PICKLE_OBJECT, "datetime.date that is malformed");
    g_autoptr(GString) text = date_text(ordinal_of(state));
    return machine_add_text(machine, PICKLE_TEXT, text->str);
}

uint32_t machine_call_time(Machine *machine, uint32_t arguments) {
    const uint8_t *state = state_of(machine, arguments, TIME_BYTES);
    uint32_t zone = machine_item(machine, arguments, 1);
    Moment time;
    int64_t offset = 0;
    if (!state || !time_of(state, &time))
        return machine_add_text(machine, PICKLE_OBJECT, "datetime.time that is malformed");
    if (zone != NODE_NONE && !machine_fixed_offset(machine, zone, &offset))
        return machine_add_text(machine, PICKLE_OBJECT, "datetime.time with no fixed offset");
    g_autoptr(GString) text = g_string_new("");
    append_time(text,
                (Moment){(time.seconds - offset + SECONDS_IN_DAY) % SECONDS_IN_DAY, time.nanos});
    g_string_append(text, zone == NODE_NONE ? "" : "Z");
    return machine_add_text(machine, PICKLE_TEXT, text->str);
}

/* It holds the time on the wall, and the sandbox has no database of zones. */
uint32_t machine_call_datetime(Machine *machine, uint32_t arguments) {
    const uint8_t *state = state_of(machine, arguments, DATE_BYTES + TIME_BYTES);
    uint32_t zone = machine_item(machine, arguments, 1);
    Moment time;
    int64_t offset = 0;
    if (!state || ordinal_of(state) == 0 || !time_of(state + DATE_BYTES, &time))
        return machine_add_text(machine, PICKLE_OBJECT, "datetime.datetime that is malformed");
    if (zone != NODE_NONE && !machine_fixed_offset(machine, zone, &offset) &&
        !machine_pytz_offset(machine, zone, &offset))
        return machine_add_text(machine, PICKLE_OBJECT, "datetime.datetime with no fixed offset");
    time.seconds += ordinal_of(state) * SECONDS_IN_DAY - offset;
    return add_instant(machine, time, zone != NODE_NONE);
}

/* Its arguments are the ticks in UTC, a frequency, a zone and, from pandas 1.5 on, a unit. */
uint32_t machine_call_timestamp(Machine *machine, uint32_t arguments) {
    int64_t ticks = 0;
    int64_t unit = UNIT_NANOS;
    if (!machine_integer(machine, machine_item(machine, arguments, 0), &ticks) ||
        (machine_item_count(machine, arguments) > 3 &&
         !machine_integer(machine, machine_item(machine, arguments, 3), &unit)) ||
        unit < UNIT_SECONDS || unit > UNIT_NANOS)
        return machine_add_text(machine, PICKLE_OBJECT, "pandas.Timestamp that is malformed");
    __int128 nanos = ticks;
    for (; unit < UNIT_NANOS; unit++)
        nanos *= NANOS_IN_MICRO;
    nanos += (__int128)PICKLE_ORDINAL_OF_1970 * SECONDS_IN_DAY * NANOS_IN_SECOND;
    Moment moment = {(int64_t)CLAMP(nanos / NANOS_IN_SECOND, 0, INT64_MAX),
                     (int64_t)(nanos % NANOS_IN_SECOND)};
    return add_instant(machine, moment, machine_item(machine, arguments, 2) != NODE_NONE);
}
