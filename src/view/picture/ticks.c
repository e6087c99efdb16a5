#include "ticks.h"

#include "h5mount/calendar.h"

#include <math.h>
#include <string.h>

#define LONGEST_TEXT 100
#define SECONDS_IN_MONTH (30.5 * SECONDS_IN_DAY)
#define LATEST_SECOND 1e17

double place_within(TickRange range, double value, double from, double to) {
    /* Halves cannot overflow. */
    return from + (value / 2 - range.least / 2) / (range.most / 2 - range.least / 2) * (to - from);
}

static double round_number(double least) {
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double first_of(const double *steps, size_t count, double least) {
    for (size_t i = 0; i < count; i++)
        if (least <= steps[i])
            return steps[i];
    return 0;
}

/* `cut` is the end of the text that all the ticks share. */
static void name_instant(Tick *tick, Calendar calendar, const char *cut) {
    g_autoptr(Type) seconds = type_new_instant((TimeScale){.calendar = calendar});
    g_auto(Buffer) text = {0};
    datum_put_plain((Datum){seconds, (const uint8_t *)&(int64_t){llround(tick->value)}, NULL},
                    &text);
    g_snprintf(tick->text, sizeof tick->text, "%.*s", (int)(text.length - strlen(cut)), text.data);
}

/* Months and years differ in length, so their ticks are counted in the calendar. */
static unsigned ticks_of_months(TickRange range, double least_months, Tick *ticks) {
    static const double months[] = {1, 2, 3, 6, MONTHS_IN_YEAR};
    int64_t step = (int64_t)first_of(months, G_N_ELEMENTS(months), least_months);
    step = step > 0 ? step : MONTHS_IN_YEAR * (int64_t)round_number(least_months / MONTHS_IN_YEAR);
    Calendar calendar = range.instant->time.calendar;
    Date first = calendar_date(calendar, (int64_t)floor(range.least / SECONDS_IN_DAY));
    int64_t month =
        (int64_t)floor((double)(first.year * MONTHS_IN_YEAR + first.month - 1) / (double)step) *
        step;
    unsigned count = 0;
    for (unsigned tried = 0; tried <= MOST_TICKS && count < MOST_TICKS; tried++, month += step) {
        int64_t year = (int64_t)floor((double)month / MONTHS_IN_YEAR);
        int64_t day = 0;
        if (!calendar_day(calendar, (Date){year, (unsigned)(month - year * MONTHS_IN_YEAR) + 1, 1},
                          &day))
            continue;
        ticks[count].value = (double)day * SECONDS_IN_DAY;
        if (ticks[count].value >= range.least && ticks[count].value <= range.most)
            name_instant(&ticks[count++], calendar,
                         step < MONTHS_IN_YEAR ? "-01T00:00:00" : "-01-01T00:00:00");
    }
    return count;
}

static unsigned ticks_of_steps(TickRange range, unsigned wanted, Tick *ticks) {
    static const double times[] = {1,
                                   5,
                                   15,
                                   60,
                                   300,
                                   900,
                                   3600,
                                   10800,
                                   21600,
                                   43200,
                                   SECONDS_IN_DAY,
                                   2 * SECONDS_IN_DAY,
                                   7 * SECONDS_IN_DAY,
                                   14 * SECONDS_IN_DAY};
    double least = range.most / wanted - range.least / wanted;
    bool is_time = range.instant && MAX(fabs(range.least), fabs(range.most)) < LATEST_SECOND;
    double step = is_time ? first_of(times, G_N_ELEMENTS(times), least) : round_number(least);
    if (is_time && step == 0)
        return ticks_of_months(range, least / SECONDS_IN_MONTH, ticks);
    /* A date with a time of day is long, so fewer of those fit. */
    if (is_time && step < SECONDS_IN_DAY)
        step = first_of(times, G_N_ELEMENTS(times), 3 * least / 2);
    step = range.is_logarithmic ? MAX(step, 1) : step;
    unsigned count = 0;
    for (Tick *tick = ticks; count < MOST_TICKS; count++, tick++) {
        double value = tick->value = (ceil(range.least / step) + count) * step + 0.0;
        if (!(value <= range.most))
            break;
        if (is_time)
            name_instant(tick, range.instant->time.calendar,
                         step >= SECONDS_IN_DAY ? "T00:00:00"
                         : step >= 60           ? ":00"
                                                : "");
        else if (range.is_logarithmic)
            g_snprintf(tick->text, sizeof tick->text, "%.4g", pow(10, value));
        else
            g_snprintf(tick->text, sizeof tick->text, "%.*g",
                       (int)CLAMP(log10(fabs(value) / step + 1) + 2, 6, DBL_DIG), value);
    }
    return count;
}

/* Within two decades, round powers are not round numbers. The range is of logarithms. */
static unsigned ticks_of_few_decades(TickRange range, unsigned wanted, Tick *ticks) {
    static const double factors[] = {1, 2, 5};
    unsigned count = 0;
    if (range.most - range.least < 1)
        count = ticks_of_steps(
            (TickRange){.least = pow(10, range.least), .most = pow(10, range.most)}, wanted, ticks);
    for (unsigned i = 0; range.most - range.least >= 1 && i < 3 * G_N_ELEMENTS(factors); i++) {
        unsigned decade = i / G_N_ELEMENTS(factors);
        double value = factors[i % G_N_ELEMENTS(factors)] * pow(10, floor(range.least) + decade);
        if (log10(value) >= range.least && log10(value) <= range.most) {
            ticks[count].value = value;
            g_snprintf(ticks[count++].text, sizeof ticks->text, "%g", value);
        }
    }
    for (unsigned i = 0; i < count; i++)
        ticks[i].value = log10(ticks[i].value);
    return count;
}

unsigned ticks_within(TickRange range, unsigned wanted, Tick *ticks) {
    return (range.is_logarithmic && range.most - range.least <= 2
                ? ticks_of_few_decades
                : ticks_of_steps)(range, wanted, ticks);
}

bool tick_roundest(TickRange range, Tick *tick) {
    Tick ticks[MOST_TICKS];
    for (unsigned wanted = 1; range.least < range.most && wanted <= MOST_TICKS; wanted++)
        if (ticks_within(range, wanted, ticks) > 0) {
            *tick = ticks[0];
            return true;
        }
    return false;
}

void svg_begin(int width, int height, Buffer *out) {
    buffer_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" "
                  "xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n<rect "
                  "width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                  width, height, width, height);
}

/* Names come from files, so they are made valid, kept to one line and escaped. */
void svg_put_text(const char *attributes, double x, double y, const char *text, Buffer *out) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *start =
        g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), LONGEST_TEXT));
    g_autoptr(GString) printable = g_string_new("");
    for (const char *at = start; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(printable,
                                g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '?');
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>%s%s</text>\n", x, y, attributes, escaped,
                  strcmp(start, valid) == 0 ? "" : "…");
}

void svg_put_upright(double x, double y, const char *text, Buffer *out) {
    svg_put_text("text-anchor=\"middle\" font-size=\"14\" transform=\"rotate(-90)\"", -y, x, text,
                 out);
}

char *with_units(const char *name, const char *units) {
    return units && *units ? g_strdup_printf("%s (%s)", name, units) : g_strdup(name);
}
