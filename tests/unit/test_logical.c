/* Calendars against a walk from day to day and against GLib, and the text of logical values. */
#include "h5mount/calendar.h"
#include "text/cell.h"

static const Calendar calendars[] = {CALENDAR_GREGORIAN, CALENDAR_STANDARD, CALENDAR_JULIAN,
                                     CALENDAR_NO_LEAP,   CALENDAR_ALL_LEAP, CALENDAR_360_DAY};

static bool is_leap(Calendar calendar, int64_t year) {
    if (calendar == CALENDAR_JULIAN || (calendar == CALENDAR_STANDARD && year <= 1582))
        return (year + (year < 0)) % 4 == 0;
    if (calendar == CALENDAR_NO_LEAP || calendar == CALENDAR_ALL_LEAP)
        return calendar == CALENDAR_ALL_LEAP;
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static Date day_after(Calendar calendar, Date date) {
    unsigned lengths[] = {31, 28 + is_leap(calendar, date.year), 31, 30, 31, 30, 31, 31, 30, 31, 30,
                          31};
    if (calendar == CALENDAR_STANDARD && date.year == 1582 && date.month == 10 && date.day == 4)
        return (Date){1582, 10, 15};
    if (date.day < (calendar == CALENDAR_360_DAY ? 30 : lengths[date.month - 1]))
        return (Date){date.year, date.month, date.day + 1};
    if (date.month < 12)
        return (Date){date.year, date.month + 1, 1};
    bool skips_zero = calendar == CALENDAR_JULIAN || calendar == CALENDAR_STANDARD;
    return (Date){date.year + 1 + (skips_zero && date.year == -1), 1, 1};
}

static void test_every_day_follows_the_one_before(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(calendars); i++) {
        int64_t day = 0;
        Date expected = {-10, 1, 1};
        g_assert_true(calendar_day(calendars[i], expected, &day));
        for (; expected.year < 2110; day++, expected = day_after(calendars[i], expected)) {
            Date date = calendar_date(calendars[i], day);
            int64_t back = 0;
            g_assert_cmpmem(&date, sizeof date, &expected, sizeof expected);
            g_assert_true(calendar_day(calendars[i], date, &back) && back == day);
            g_assert_true((day == 0) == (date.year == 1970 && date.month == 1 && date.day == 1));
        }
    }
}

static void test_dates_that_do_not_exist(void) {
    int64_t day = 0;
    g_assert_false(calendar_day(CALENDAR_STANDARD, (Date){1582, 10, 10}, &day));
    g_assert_false(calendar_day(CALENDAR_JULIAN, (Date){0, 1, 1}, &day));
    g_assert_false(calendar_day(CALENDAR_NO_LEAP, (Date){2000, 2, 29}, &day));
    g_assert_false(calendar_day(CALENDAR_360_DAY, (Date){2000, 1, 31}, &day));
    g_assert_false(calendar_day(CALENDAR_GREGORIAN, (Date){1900, 2, 29}, &day));
}

static char *text_of(const Type *type, const void *value) {
    g_auto(Buffer) text = {0};
    cell_put((Dialect){0}, type, value, NULL, false, &text);
    g_assert_cmpuint(text.length, <=, cell_width(type));
    return g_strndup(text.length > 0 ? (const char *)text.data : "", text.length);
}

static void assert_text(const Type *type, const void *value, const char *expected) {
    g_autofree char *text = text_of(type, value);
    g_assert_cmpstr(text, ==, expected);
}

static void test_instants_equal_glib(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        int64_t epoch = (int32_t)g_rand_int(random);
        int64_t second = (int64_t)(int32_t)g_rand_int(random) * 7;
        g_autoptr(Type) type =
            type_new_instant((TimeScale){.decimals = 3, .epoch = epoch, .is_utc = true});
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(epoch + second);
        g_autofree char *expected = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S.25Z");
        assert_text(type, &(int64_t){second * 1000 + 250}, expected);
    }
}

static void test_extremes_fit_their_width(void) {
    for (unsigned decimals = 0; decimals <= MAX_TICK_DECIMALS; decimals++) {
        for (size_t i = 0; i < G_N_ELEMENTS(calendars); i++) {
            g_autoptr(Type) instant = type_new_instant(
                (TimeScale){.decimals = decimals, .epoch = -62135596800, .calendar = calendars[i]});
            g_free(text_of(instant, &(int64_t){INT64_MAX}));
            g_free(text_of(instant, &(int64_t){-INT64_MAX}));
            assert_text(instant, &(int64_t){MISSING_TICKS}, "");
        }
    }
    g_autoptr(Type) duration = type_new_duration(9);
    assert_text(duration, &(int64_t){-INT64_MAX}, "-9223372036.854775807");
    assert_text(duration, &(int64_t){1500000000}, "1.5");
    assert_text(duration, &(int64_t){0}, "0");
}

static void test_categories_and_missing_values(void) {
    Error error;
    Values labels = {.type = type_new_string(), .shape = {.rank = 1, .dims = {2}}};
    const char *const texts[] = {"oak", "ash, \"white\""};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        uint64_t slot = heap_add(&labels.heap, texts[i], strlen(texts[i]), 1);
        buffer_put(&labels.data, &slot, sizeof slot);
    }
    g_autoptr(Type) category = type_new_category(&labels, &error);
    assert_text(category, &(int32_t){0}, "oak");
    assert_text(category, &(int32_t){1}, "\"ash, \"\"white\"\"\"");
    assert_text(category, &(int32_t){-1}, "");

    g_autoptr(Type) boolean = type_new_boolean();
    g_autoptr(Type) optional = type_new_optional(boolean, &error);
    assert_text(optional, (uint8_t[]){1, 1}, "TRUE");
    assert_text(optional, (uint8_t[]){1, 0}, "");
    g_assert_false(type_equal(optional, category));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/calendar/every-day", test_every_day_follows_the_one_before);
    g_test_add_func("/calendar/absent-dates", test_dates_that_do_not_exist);
    g_test_add_func("/logical/instants", test_instants_equal_glib);
    g_test_add_func("/logical/extremes", test_extremes_fit_their_width);
    g_test_add_func("/logical/categories", test_categories_and_missing_values);
    return g_test_run();
}
