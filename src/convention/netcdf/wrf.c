/* WRF gives its times as texts like 2021-03-01_12:00:00, in a variable that nothing names. */
#include "variable.h"

#define PATTERN "0000-00-00_00:00:00"
#define MOST_TIMES (1U << 20)
#define NO_DATE EDOM /* an errno that no read gives */

static bool parse_seconds(const Buffer *text, int64_t *seconds) {
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PARTS };
    unsigned parts[PARTS] = {0};
    if (text->length != strlen(PATTERN))
        return false;
    for (size_t i = 0, part = 0; i < text->length; i++) {
        if (PATTERN[i] == '0' && g_ascii_isdigit(text->data[i]))
            parts[part] = parts[part] * 10 + (text->data[i] - '0');
        else if (PATTERN[i] == (char)text->data[i])
            part++;
        else
            return false;
    }
    int64_t day = 0;
    if (!calendar_day(CALENDAR_GREGORIAN, (Date){parts[YEAR], parts[MONTH], parts[DAY]}, &day))
        return false;
    *seconds = ((day * 24 + parts[HOUR]) * 60 + parts[MINUTE]) * 60 + parts[SECOND];
    return parts[HOUR] < 24 && parts[MINUTE] < 60 && parts[SECOND] < 60;
}

/* A record that has not been written yet is missing. */
static bool to_seconds(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < batch->count; i++) {
        text.length = 0;
        datum_put_plain(datum_resolve(batch->from, batch->in + i * batch->from->size,
                                      batch->heap ? batch->heap->data : NULL),
                        &text);
        int64_t seconds = INT64_MIN;
        if (text.length > 0 && !parse_seconds(&text, &seconds))
            return fail(error, NO_DATE, "Times holds a text that is no date");
        memcpy(batch->out + i * sizeof seconds, &seconds, sizeof seconds);
    }
    return true;
}

/* NULL unless all are dates. The static fields of WPS have the year, month and day 0. */
static Array *open_times(Study *study, const Variable *times) {
    const Array *texts = variable_open(study, times);
    if (!texts || texts->shape.rank != 1 || texts->shape.dims[0] > MOST_TIMES ||
        !type_is_string(type_resolved(texts->type)))
        return NULL;
    g_autoptr(Type) whole = type_new_number(NUMBER_I64);
    const Array *seconds = MAKE(study, array_convert(texts, whole, to_seconds, NULL));
    g_auto(Values) tried = {0};
    if (!array_load(study->job, seconds, &tried, study->error)) {
        study->has_failed = study->error->code != NO_DATE;
        return NULL;
    }
    Clock clock = {.scale.calendar = CALENDAR_GREGORIAN, .ticks_in_unit = 1};
    return MAKE(study, array_as_times(seconds, &clock, study->error));
}

/* The coordinate that stands for an axis, or NULL if some other gives that axis instants. */
static Coordinate *timeless_axis(Labels *labels, int axis) {
    Coordinate *found = NULL;
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        Coordinate *own = &g_array_index(labels->coordinates, Coordinate, i);
        if (own->values->shape.rank != 1 || own->axes[0] != axis)
            continue;
        if (type_resolved(own->values->type)->class == TYPE_INSTANT)
            return NULL;
        found = own->role == ROLE_AXIS ? own : found;
    }
    return found;
}

void add_wrf_times(Study *study, Labels *labels, const Variable *variable) {
    const Subject *dataset = variable_in(study, variable->dataset->parent, "Times");
    const Variable *times = dataset ? variable_of(study, dataset) : NULL;
    int axis = 0;
    if (!times || times->rank != 1 || !match_axes(times, variable, &axis) ||
        !is_bare_dimension(study, times->scales[0]))
        return;
    Coordinate *coordinate = timeless_axis(labels, axis);
    const Array *values = coordinate ? open_times(study, times) : NULL;
    if (!values || values->shape.dims[0] != coordinate->values->shape.dims[0])
        return;
    shared_unref(coordinate->values);
    coordinate->values = shared_ref(values);
    coordinate->sense = SENSE_TIME;
}
