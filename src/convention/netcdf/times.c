/* The numbers of a netCDF variable as instants or durations. */
#include "../clock.h"
#include "group.h"
#include "variable.h"

#define MOST_TRIED_VALUES (1U << 20)

/* Bounds take each attribute that they lack from what they bound. A span of time has two ends. */
static const Subject *holder_of(Study *study, const Subject *dataset, const char *attribute) {
    const Shape *shape = &dataset->object->description.shape;
    bool may_inherit = shape->rank > 0 && shape->dims[shape->rank - 1] == 2 &&
                       !study_has(study, dataset, attribute);
    return may_inherit ? bounded_by(study, dataset) : dataset;
}

static const char *inherited(Study *study, const Subject *dataset, const char *attribute) {
    return study_text(study, holder_of(study, dataset, attribute), attribute);
}

/* The files of a series mostly repeat their units, which are slow to parse. */
static bool clock_as_before(const char *units, const char *calendar, Clock *clock) {
    static _Thread_local Key last_key;
    static _Thread_local Clock last;
    Key key = key_with_text(key_with_text((Key){0}, units), calendar ? calendar : "");
    if (key_equal(key, last_key))
        *clock = last;
    else if (!clock_of_cf(units, calendar, clock))
        return false;
    last_key = key;
    last = *clock;
    return true;
}

static bool find_clock(Study *study, const Subject *dataset, Clock *clock) {
    const char *units = inherited(study, dataset, "units");
    if (!units || study_has(study, holder_of(study, dataset, "month_lengths"), "month_lengths"))
        return false;
    /* Without this mark of xarray's, units such as `days` are those of a plain quantity. */
    const char *dtype = study_text(study, dataset, "dtype");
    if (dtype && g_str_has_prefix(dtype, "timedelta64"))
        return clock_of_duration(units, clock);
    return strcasestr(units, " since ") &&
           clock_as_before(units, inherited(study, dataset, "calendar"), clock);
}

/* Some clocks give a meaning only to some numbers, so all of them are tried. */
static bool has_meaning(Study *study, const Array *times, const Clock *clock) {
    if (!clock->months_in_unit && !clock->most_seconds)
        return true;
    if (shape_elements(&times->shape) > MOST_TRIED_VALUES)
        return false;
    g_auto(Values) values = {0};
    if (array_load(study->job, times, &values, study->error))
        return true;
    study->has_failed = is_transient(study->error);
    return false;
}

Array *with_times(Study *study, const Subject *dataset, Array *array) {
    Clock clock;
    if (!array || !type_is_number(type_resolved(array->type)) ||
        !find_clock(study, dataset, &clock))
        return study->has_failed ? NULL : array;
    Array *times = MAKE(study, array_as_times(array, &clock, study->error));
    bool is_meant = times && has_meaning(study, times, &clock);
    return study->has_failed ? NULL : is_meant ? times : array;
}
