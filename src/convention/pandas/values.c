/* pandas' names and types. */
#include "../clock.h"
#include "h5mount/cache.h"
#include "h5mount/calendar.h"
#include "pandas.h"

typedef struct {
    const Object *holder;
    const uint8_t *bytes;
    size_t length;
} PickledAttribute;

static void *load(Job *job, void *context, Error *error) {
    const PickledAttribute *attribute = context;
    return unpickle(job, attribute->holder, attribute->bytes, attribute->length, error);
}

/* As in PyTables, a string that ends with a full stop is a pickle if it can be read as one. */
Python python_attribute(Study *study, const Subject *subject, const char *name) {
    static Cache cache = CACHE_INIT("pickled attributes");
    const Values *values = study_values(study, subject, name);
    if (!values || values->type->class != TYPE_STRING || values_count(values) != 1)
        return (Python){0};
    PickledAttribute attribute = {subject->object, values->data.data, values->type->size};
    while (attribute.length > 0 && attribute.bytes[attribute.length - 1] == '\0')
        attribute.length--;
    if (attribute.length == 0 || attribute.bytes[attribute.length - 1] != '.')
        return (Python){0};
    Key key = key_with_bytes(subject->file->version, attribute.bytes, attribute.length);
    const Unpickled *unpickled = study_own(
        study, cache_get(study->job, &cache, key, load, &attribute, study->error), shared_unref);
    study->has_failed = !unpickled && is_transient(study->error);
    return unpickled ? (Python){&unpickled->pickle, unpickled->pickle.root} : (Python){0};
}

Python python_item(Python container, uint64_t position) {
    return (Python){container.pickle, pickle_item(container.pickle, container.node, position)};
}

Python python_find(Python dict, const char *key) {
    return (Python){dict.pickle, pickle_find(dict.pickle, dict.node, key)};
}

const char *python_name(Study *study, Python label) {
    if (label.node.kind == PICKLE_NONE || study->has_failed)
        return NULL;
    g_auto(Buffer) text = {0};
    bool is_tuple = label.node.kind == PICKLE_LIST;
    for (uint64_t i = 0; i < (is_tuple ? label.node.count : 1) && !study->has_failed; i++) {
        buffer_put_text(&text, i > 0 ? "." : "");
        study->has_failed = !pickle_put_text(
            label.pickle, (is_tuple ? python_item(label, i) : label).node, &text, study->error);
        if (text.length > MAX_HEADER_BYTES)
            study_refuse(study, "a name is past the limit on a header");
    }
    buffer_put_char(&text, '\0');
    return study_format(study, "%s", (const char *)text.data);
}

const char *pandas_name(Study *study, const Subject *subject, const char *attribute) {
    Python pickled = python_attribute(study, subject, attribute);
    if (pickled.pickle)
        return python_name(study, pickled);
    char **texts = study_texts(study, subject, attribute);
    return !texts ? NULL : texts[0] ? texts[0] : "";
}

const char *python_zone(Study *study, Python zone) {
    if (zone.node.kind != PICKLE_OBJECT)
        return zone.node.kind == PICKLE_NONE   ? NULL
               : zone.node.kind == PICKLE_TEXT ? python_name(study, zone)
                                               : "";
    const char *name = study_format(study, "%.*s", (int)zone.node.count,
                                    (const char *)zone.pickle->pool + zone.node.at);
    return name && g_str_has_prefix(name, PICKLE_ZONE_PREFIX) ? name + strlen(PICKLE_ZONE_PREFIX)
                                                              : "";
}

/* dateutil names a zone by its file on the writer's machine. Only a name in the database or an
 * offset is passed on. */
static void set_zone(TimeScale *scale, const char *zone) {
    static const char form[] = "^(?:dateutil/(?:.*/zoneinfo/)?)?"
                               "([A-Z][\\w+-]*(?:/[\\w+-]+)*|[+-]\\d\\d:\\d\\d)$";
    static GRegex *regex;
    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(form, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name =
        g_regex_match(regex, zone, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    scale->is_utc = true;
    if (!name || strlen(name) >= sizeof scale->zone)
        g_strlcpy(scale->zone, "unknown", sizeof scale->zone);
    else if (!g_strv_contains((const char *[]){"UTC", "Etc/UTC", "+00:00", NULL}, name))
        g_strlcpy(scale->zone, name, sizeof scale->zone);
}

Array *pandas_typed(Study *study, Array *array, const char *kind, const char *zone) {
    if (study->has_failed)
        return NULL;
    if (array->type->class == TYPE_BITFIELD || g_strcmp0(kind, "bool") == 0)
        return MAKE(study, array_as_booleans(array, study->error));
    Clock clock = {.ticks_in_unit = 1};
    if (g_strcmp0(kind, "date") == 0 && type_is_number(array->type))
        clock = (Clock){.scale.epoch = -(int64_t)PICKLE_ORDINAL_OF_1970 * SECONDS_IN_DAY,
                        .ticks_in_unit = SECONDS_IN_DAY};
    else if (g_strcmp0(kind, "datetime") != 0) {
        ClockResult result = kind ? clock_of_numpy(kind, &clock, study->error) : CLOCK_NONE;
        study->has_failed = result == CLOCK_FAULTY;
        if (result == CLOCK_NONE && !zone)
            return array;
        if (result == CLOCK_NONE)
            clock_of_numpy("datetime64", &clock, study->error);
    }
    if (zone)
        set_zone(&clock.scale, zone);
    return MAKE(study, array_as_times(array, &clock, study->error));
}

void pandas_add_column(Study *study, Columns *columns, const char *name, const Array *block,
                       uint64_t position) {
    if (!study->has_failed && (block->shape.rank == 0 || block->shape.rank > 2 ||
                               position >= (block->shape.rank == 2 ? block->shape.dims[1] : 1)))
        study_refuse(study, "column %s is not in its block", name);
    if (study->has_failed)
        return;
    /* A column of objects is read by itself, so that an error can name it and spare the others. */
    if (block->shape.rank == 2 && block->type->variable)
        columns_add(columns, name,
                    study_take(study, array_narrow(block, 1, (Span){position, 1, 1}, false)));
    else
        columns_add_part(columns, name, block, block->type, position * block->type->size);
}

ColumnPlaces *places_new(Study *study) {
    return study_own(
        study, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free),
        (GDestroyNotify)g_hash_table_unref);
}

void places_add(Study *study, ColumnPlaces *places, const char *name, ColumnPlace place) {
    if (!g_hash_table_contains(places, name))
        g_hash_table_insert(places, (char *)name, g_queue_new());
    g_queue_push_tail(g_hash_table_lookup(places, name),
                      study_own(study, g_memdup2(&place, sizeof place), g_free));
}

ColumnPlace places_take(Study *study, ColumnPlaces *places, const char *name) {
    GQueue *queue = g_hash_table_lookup(places, name);
    const ColumnPlace *place = queue ? g_queue_pop_head(queue) : NULL;
    if (!place)
        study_refuse(study, "no block holds column %s", name);
    return place ? *place : (ColumnPlace){0};
}
