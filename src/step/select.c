/* Applies the steps of a selection, each of which yields another array. */
#include "../array/internal.h"
#include "h5mount/step.h"
#include "steps.h"

static bool read_same(const Array *array, const Access *access, Error *error) {
    const Array *inner = ((const Wrapper *)array)->inner;
    return array_read(inner, access, error);
}

static Array *for_text(const Array *inner, bool is_labelled) {
    Array *array = wrapper_new(sizeof(Wrapper), wrapper_clear, inner, inner->type);
    array->read = read_same;
    array->is_text_only = true;
    array->is_labelled |= is_labelled;
    return array;
}

static Array *apply(Job *job, const Array *array, const Step *step, const Object *dataset,
                    Error *error) {
    Slab slab;
    bool keep[MAX_RANK];
    g_autoptr(Array) decoded = NULL;
    switch (step->kind) {
    case STEP_SLICE:
        return step_slab(step, &array->shape, &slab, keep, error) ? array_slice(array, &slab, keep)
                                                                  : NULL;
    case STEP_TRANSPOSE:
        return array_transpose(array);
    case STEP_FIELDS:
        return array_fields(array, step->items, error);
    case STEP_INDEX:
        return for_text(array, true);
    default:
        decoded = array_decode(job, array, dataset, error);
        return decoded ? for_text(decoded, false) : NULL;
    }
}

/* Takes over `array`. */
static Array *apply_all(Job *job, Array *array, const GArray *steps, const Object *object,
                        Error *error) {
    for (unsigned i = 0; array && steps && i < steps->len; i++) {
        g_autoptr(Array) before = array;
        array = apply(job, before, &g_array_index(steps, Step, i), object, error);
    }
    return array;
}

static const Step *first_of_kind(const GArray *steps, StepKind kind) {
    for (unsigned i = 0; steps && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind == kind)
            return &g_array_index(steps, Step, i);
    return NULL;
}

/* Two steps are for the table to take first: which columns it has decides its length, and each is
 * decoded by its own attributes. Taken again in their turn, they change nothing. */
Array *steps_apply(Job *job, const Subject *subject, const char *text, SourceSet *sources,
                   Error *error) {
    g_autoptr(GArray) steps = text ? steps_parse(text, error) : NULL;
    if (text && !steps)
        return NULL;
    const Step *fields = first_of_kind(steps, STEP_FIELDS);
    ColumnChoice choice = {fields ? fields->items : NULL, first_of_kind(steps, STEP_DECODED)};
    return apply_all(job, subject_open_array(job, subject, &choice, sources, error), steps,
                     subject->object, error);
}
