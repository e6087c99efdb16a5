/* Units of time, the numbers that they count, and the dates of a step. */
#include "convention/clock.h"
#include "fuzz.h"
#include "step/choice/criterion.h"

static void try_clock(const Clock *clock, NumberKind kind, const uint8_t *bits, const char *step) {
    Values values = {.type = type_new_number(kind)};
    buffer_put(&values.data, bits, values.type->size);
    g_autoptr(Array) numbers = array_of_values(&values);
    g_autoptr(Array) times = array_as_times(numbers, clock, &(Error){0});
    g_auto(Values) ticks = {0};
    if (!times || !array_load(&(Job){0}, times, &ticks, &(Error){0}))
        return;
    g_autofree char *part = g_strconcat("t=", step, NULL);
    g_autoptr(GArray) conditions = conditions_parse((char *[]){part, NULL});
    g_autoptr(Criterion) criterion =
        criterion_new(&g_array_index(conditions, Condition, 0), ticks.type, false, &(Error){0});
    if (criterion)
        criterion_match(criterion, ticks.data.data, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const calendars[] = {NULL, "julian", "360_day", "noleap", "utc"};
    static const char *const starts[] = {"", "days since ", "ns since 2000-", "M8["};
    if (size <= sizeof(uint64_t))
        return 0;
    g_autofree char *text =
        g_strndup((const char *)data + sizeof(uint64_t), size - sizeof(uint64_t));
    g_autofree char *units = g_strconcat(starts[data[0] % 4], text, NULL);
    Clock clock;
    if (clock_of_cf(units, calendars[data[1] % 5], &clock) ||
        clock_of_numpy(units, &clock, &(Error){0}) == CLOCK_PARSED)
        try_clock(&clock, data[2] % 2 ? NUMBER_F64 : NUMBER_I64, data,
                  data[3] % 2 ? text : "2000..");
    return 0;
}
