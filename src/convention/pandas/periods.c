/* An index of periods is stored as numbers that count them from 1970. Each is shown as pandas
 * prints it, so its text is as fine as its frequency: 2019, 2019Q1, 2019-01, 2019-01-31 06:00. */
#include "h5mount/calendar.h"
#include "pandas.h"

#define EPOCH_YEAR 1970
#define LAST_YEAR 9999
#define DAYS_IN_WEEK 7
#define WORKDAYS_IN_WEEK 5
#define EPOCH_WEEKDAY 3 /* 1970-01-01 was a Thursday, and Monday is 0. */
#define SIXTY 60

typedef enum { BY_YEAR, BY_QUARTER, BY_MONTH, BY_WEEK, BY_WORKDAY, BY_DAY, BY_CLOCK } Form;

typedef struct {
    const char *class; /* of pandas' offset */
    Form form;
    int decimals;
    int64_t count;    /* of periods in a year, or in a day */
    int64_t last_day; /* of a week */
} Frequency;

#define WEEK(day)                                                                                  \
    { PICKLE_WEEK_NAME #day, BY_WEEK, .last_day = (day) }
static const Frequency frequencies[] = {
    {"YearEnd", BY_YEAR, .count = 1},
    {"QuarterEnd", BY_QUARTER, .count = 4},
    {"MonthEnd", BY_MONTH, .count = MONTHS_IN_YEAR},
    WEEK(0),
    WEEK(1),
    WEEK(2),
    WEEK(3),
    WEEK(4),
    WEEK(5),
    WEEK(6),
    {"BusinessDay", BY_WORKDAY, .count = 1},
    {"Day", BY_DAY, .count = 1},
    {"Hour", BY_CLOCK, .count = SECONDS_IN_DAY / SIXTY / SIXTY},
    {"Minute", BY_CLOCK, .count = SECONDS_IN_DAY / SIXTY},
    {"Second", BY_CLOCK, .count = SECONDS_IN_DAY},
    {"Milli", BY_CLOCK, 3, .count = SECONDS_IN_DAY * INT64_C(1000)},
    {"Micro", BY_CLOCK, 6, .count = SECONDS_IN_DAY * INT64_C(1000000)},
    {"Nano", BY_CLOCK, 9, .count = SECONDS_IN_DAY * INT64_C(1000000000)},
};

static int64_t remainder_of(int64_t a, int64_t b) {
    return (a % b + b) % b;
}

static bool put_year(int64_t year, Buffer *out) {
    buffer_printf(out, "%04" G_GINT64_FORMAT, year);
    return year >= 1 && year <= LAST_YEAR;
}

static bool put_day(int64_t day, Buffer *out) {
    Date date = calendar_date(CALENDAR_GREGORIAN, day);
    bool fits = put_year(date.year, out);
    buffer_printf(out, "-%02u-%02u", date.month, date.day);
    return fits;
}

static void put_clock(const Frequency *frequency, int64_t tick, Buffer *out) {
    int64_t in_second = (int64_t)ticks_in_second((unsigned)frequency->decimals);
    int second = (int)(tick / in_second * (SECONDS_IN_DAY * in_second / frequency->count));
    buffer_printf(out, " %02d:%02d", second / SIXTY / SIXTY, second / SIXTY % SIXTY);
    if (frequency->count >= SECONDS_IN_DAY)
        buffer_printf(out, ":%02d", second % SIXTY);
    if (frequency->decimals > 0)
        buffer_printf(out, ".%0*d", frequency->decimals, (int)(tick % in_second));
}

/* False if its year has more than four digits, or is before the first. */
static bool put_period(const Frequency *frequency, int64_t number, Buffer *out) {
    int64_t whole = divide_down(number, MAX(frequency->count, 1));
    int64_t part = remainder_of(number, MAX(frequency->count, 1));
    if (whole < INT32_MIN || whole > INT32_MAX)
        return false;
    if (frequency->form == BY_WEEK) {
        /* Week 0 is the one that holds 1969-12-28, a Sunday. */
        int64_t last = number * DAYS_IN_WEEK + frequency->last_day - EPOCH_WEEKDAY;
        last -= frequency->last_day == DAYS_IN_WEEK - 1 ? DAYS_IN_WEEK : 0;
        bool fits = put_day(last - DAYS_IN_WEEK + 1, out);
        buffer_put_char(out, '/');
        return put_day(last, out) && fits;
    }
    if (frequency->form == BY_WORKDAY)
        whole += divide_down(number + EPOCH_WEEKDAY, WORKDAYS_IN_WEEK) *
                 (DAYS_IN_WEEK - WORKDAYS_IN_WEEK);
    bool fits =
        frequency->form <= BY_MONTH ? put_year(EPOCH_YEAR + whole, out) : put_day(whole, out);
    if (frequency->form == BY_QUARTER)
        buffer_printf(out, "Q%d", (int)part + 1);
    else if (frequency->form == BY_MONTH)
        buffer_printf(out, "-%02d", (int)part + 1);
    else if (frequency->form == BY_CLOCK)
        put_clock(frequency, part, out);
    return fits;
}

static bool to_texts(const void *frequency, const Batch *batch, Error *error) {
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < batch->count; i++, text.length = 0) {
        uint8_t *out = memset(batch->out + i * batch->to->size, 0, batch->to->size);
        int64_t number = 0;
        memcpy(&number, batch->in + i * sizeof number, sizeof number);
        if (number == MISSING_TICKS)
            continue;
        if (!put_period(frequency, number, &text))
            return fail_on_lie(error, "a period lies outside the years 1 to %d", LAST_YEAR);
        memcpy(out, &(uint64_t){heap_add(batch->heap, text.data, text.length, 1)}, SLOT_BYTES);
        out[SLOT_BYTES] = true;
    }
    return true;
}

static const Frequency *frequency_of(Study *study, Python offset) {
    if (offset.node.kind != PICKLE_OBJECT)
        return NULL;
    const char *name = study_format(study, "%.*s", (int)offset.node.count,
                                    (const char *)offset.pickle->pool + offset.node.at);
    for (size_t i = 0; g_str_has_prefix(name, "pandas.") && i < G_N_ELEMENTS(frequencies); i++)
        if (strcmp(strrchr(name, '.') + 1, frequencies[i].class) == 0)
            return &frequencies[i];
    return NULL;
}

Array *pandas_periods(Study *study, const Array *numbers, Python offset) {
    const Frequency *frequency = frequency_of(study, offset);
    if (!frequency)
        return study_refuse(study, "its index holds periods of a frequency that is not read; "
                                   "@fields= reads the other columns");
    g_autoptr(Type) string = type_new_string();
    g_autoptr(Type) type = type_new_optional(string, study->error);
    Array *integers = MAKE(study, array_as_integers(numbers, study->error));
    Array *texts = MAKE(
        study, array_convert(integers, type, to_texts, g_memdup2(frequency, sizeof *frequency)));
    if (texts)
        texts->heap_guess = SLOT_BYTES + sizeof "1970-01-01 00:00:00";
    return texts;
}
