/* The time zones of datetime, zoneinfo, pytz and dateutil. Each stays an object, whose name is
 * PICKLE_ZONE_PREFIX and then the zone as pandas would write it. */
#include "h5mount/calendar.h"
#include "unpickle.h"

#include <stdlib.h>
#include <string.h>

#define OFFSET_PREFIX "datetime.timedelta of "
#define SECONDS_IN_MINUTE 60
#define MINUTES_IN_HOUR 60
#define TZOFFSET_STATE_ITEMS 4 /* the keys and values of its name and its offset */

static uint32_t add_named(Machine *machine, const char *prefix, const char *name) {
    g_autofree char *whole = g_strconcat(prefix, name, NULL);
    return machine_add_text(machine, PICKLE_OBJECT, whole);
}

/* Whatever is no integer of 32 bits gives a number that is too large for an offset. */
static int64_t integer_at(const Machine *machine, uint32_t arguments, size_t position) {
    g_autofree char *text = machine_text(machine, machine_item(machine, arguments, position));
    int64_t number = 0;
    return g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &number, NULL) ? number
                                                                                   : INT32_MAX;
}

/* NODE_NONE unless it is whole minutes, and less than a day. */
static uint32_t add_offset(Machine *machine, const char *prefix, int64_t seconds) {
    if (seconds % SECONDS_IN_MINUTE != 0 || llabs(seconds) >= SECONDS_IN_DAY)
        return NODE_NONE;
    int minutes = abs((int)seconds) / SECONDS_IN_MINUTE;
    g_autofree char *offset = g_strdup_printf("%c%02d:%02d", seconds < 0 ? '-' : '+',
                                              minutes / MINUTES_IN_HOUR, minutes % MINUTES_IN_HOUR);
    return add_named(machine, prefix, offset);
}

static uint32_t zone_of_timedelta(Machine *machine, uint32_t timedelta) {
    g_autofree char *name = machine_text(machine, timedelta);
    return g_str_has_prefix(name, OFFSET_PREFIX)
               ? add_named(machine, PICKLE_ZONE_PREFIX, name + strlen(OFFSET_PREFIX))
               : NODE_NONE;
}

uint32_t machine_call_zone(Machine *machine, const char *class, uint32_t arguments) {
    static const char *const by_name[] = {"pytz._p", "zoneinfo.ZoneInfo._unpickle", NULL};
    g_autofree char *first = machine_text(machine, machine_item(machine, arguments, 0));
    g_autofree char *second = machine_text(machine, machine_item(machine, arguments, 1));
    if (g_strv_contains(by_name, class)) {
        uint32_t zone = add_named(machine, PICKLE_ZONE_PREFIX, first);
        if (zone != NODE_NONE && strcmp(class, "pytz._p") == 0)
            g_hash_table_insert(machine->arguments, GUINT_TO_POINTER(zone),
                                GUINT_TO_POINTER(arguments));
        return zone;
    }
    if (strcmp(class, "builtins.getattr") == 0 && g_str_has_suffix(first, "zoneinfo.ZoneInfo"))
        return add_named(machine, "zoneinfo.ZoneInfo.", second);
    if (strcmp(class, "pytz._UTC") == 0)
        return add_named(machine, PICKLE_ZONE_PREFIX, "UTC");
    if (strcmp(class, "pytz.FixedOffset") == 0)
        return add_offset(machine, PICKLE_ZONE_PREFIX,
                          integer_at(machine, arguments, 0) * SECONDS_IN_MINUTE);
    if (strcmp(class, "datetime.timedelta") == 0 && integer_at(machine, arguments, 2) == 0)
        return add_offset(machine, OFFSET_PREFIX,
                          integer_at(machine, arguments, 0) * SECONDS_IN_DAY +
                              integer_at(machine, arguments, 1));
    if (strcmp(class, "datetime.timezone") == 0)
        return zone_of_timedelta(machine, machine_item(machine, arguments, 0));
    if (!g_str_has_prefix(class, "dateutil."))
        return NODE_NONE;
    if (g_str_has_suffix(class, ".tzutc"))
        return add_named(machine, PICKLE_ZONE_PREFIX, "UTC");
    return g_str_has_suffix(class, ".tzfile")
               ? add_named(machine, PICKLE_ZONE_PREFIX "dateutil/", second)
               : NODE_NONE;
}

bool machine_fixed_offset(const Machine *machine, uint32_t zone, int64_t *seconds) {
    g_autofree char *name = machine_text(machine, zone);
    if (machine_node(machine, zone)->kind != PICKLE_OBJECT ||
        !g_str_has_prefix(name, PICKLE_ZONE_PREFIX))
        return false;
    const char *text = name + strlen(PICKLE_ZONE_PREFIX);
    *seconds = 0;
    if (strlen(text) != strlen("+00:00") || !strchr("+-", *text))
        return strcmp(text, "UTC") == 0;
    *seconds = g_ascii_strtoll(text + 1, NULL, 10) * MINUTES_IN_HOUR +
               g_ascii_strtoll(text + strlen("+00:"), NULL, 10);
    *seconds *= *text == '-' ? -SECONDS_IN_MINUTE : SECONDS_IN_MINUTE;
    return llabs(*seconds) < SECONDS_IN_DAY;
}

bool machine_pytz_offset(const Machine *machine, uint32_t zone, int64_t *seconds) {
    uint32_t arguments =
        GPOINTER_TO_UINT(g_hash_table_lookup(machine->arguments, GUINT_TO_POINTER(zone)));
    *seconds = integer_at(machine, arguments, 1);
    return llabs(*seconds) < SECONDS_IN_DAY;
}

void machine_build_tzoffset(Machine *machine, uint32_t object, uint32_t state) {
    for (size_t i = 0; i < MIN(machine_item_count(machine, state), TZOFFSET_STATE_ITEMS); i += 2) {
        g_autofree char *key = machine_text(machine, machine_item(machine, state, i));
        uint32_t zone = strcmp(key, "_offset") == 0
                            ? zone_of_timedelta(machine, machine_item(machine, state, i + 1))
                            : NODE_NONE;
        if (zone != NODE_NONE)
            *machine_node(machine, object) = *machine_node(machine, zone);
    }
}
