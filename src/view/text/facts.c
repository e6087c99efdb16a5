/* What user.h5.shape and its kind say of a dataset. */
#include "../content.h"
#include "h5mount/text.h"

#include <string.h>

enum { FACT_SHAPE, FACT_TYPE, FACT_LAYOUT, FACT_CHUNKS, FACT_FILTERS };
const char *const dataset_facts[] = {"shape", "type", "layout", "chunks", "filters", NULL};

const char *layout_name(const Description *description) {
    static const char *const names[] = {[LAYOUT_COMPACT] = "compact",
                                        [LAYOUT_CONTIGUOUS] = "contiguous",
                                        [LAYOUT_CHUNKED] = "chunked",
                                        [LAYOUT_VIRTUAL] = "virtual"};
    return description->external_count > 0 ? "external" : names[description->layout];
}

char *filter_name(const Filter *filter) {
    return *filter->name ? g_strdup(filter->name) : g_strdup_printf("%u", filter->id);
}

static void put_numbers(const uint64_t *numbers, unsigned count, Buffer *out) {
    for (unsigned i = 0; i < count; i++)
        buffer_printf(out, "%s%" G_GUINT64_FORMAT, i > 0 ? "," : "", numbers[i]);
}

static void put_filters(const Description *description, Buffer *out) {
    for (size_t i = 0; i < description->filter_count; i++) {
        g_autofree char *name = filter_name(&description->filters[i]);
        buffer_printf(out, "%s%s", i > 0 ? "," : "", g_strdelimit(name, ",\n", ' '));
    }
}

static bool fail_as_absent(Error *error) {
    return fail(error, ENODATA, "no such attribute");
}

bool dataset_put_fact(Job *job, const Subject *subject, const char *steps, const char *name,
                      Buffer *out, Error *error) {
    const Description *description = subject_description(subject);
    int fact = 0;
    while (dataset_facts[fact] && strcmp(name, dataset_facts[fact]) != 0)
        fact++;
    bool is_selected =
        (steps || (subject->convention && subject->kind == OBJECT_DATASET)) && fact <= FACT_TYPE;
    bool is_stored = fact == FACT_TYPE ? !!description->type : description->has_layout;
    if (!dataset_facts[fact] || !(is_stored || (is_selected && !subject->is_table)))
        return fail_as_absent(error);
    g_auto(SourceSet) sources = {.caller = job->caller};
    g_autoptr(Array) selection =
        is_selected ? steps_apply(job, subject, steps, FORM_SHOWN, &sources, error) : NULL;
    Shape shape = selection ? selection->shape : description->shape;
    if (is_selected && !selection && (is_transient(error) || !is_stored))
        return !is_transient(error) && fail_as_absent(error);
    if (fact == FACT_SHAPE && !selection &&
        !subject_find_shape(job, subject, &sources, &shape, error))
        return !is_transient(error) && fail_as_absent(error);
    if (!source_set_check(&sources, error))
        return false;
    if (fact == FACT_SHAPE)
        put_numbers(shape.dims, shape.rank, out);
    if (fact == FACT_TYPE)
        text_put_type(selection ? selection->type : description->type, out);
    if (fact == FACT_LAYOUT)
        buffer_put_text(out, layout_name(description));
    if (fact == FACT_CHUNKS && description->layout == LAYOUT_CHUNKED)
        put_numbers(description->chunk, description->shape.rank, out);
    if (fact == FACT_FILTERS)
        put_filters(description, out);
    return true;
}
