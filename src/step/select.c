/* Applies the steps of a selection, each of which yields another array. */
#include "steps.h"

Array *steps_apply(Job *job, const Subject *subject, const char *text, SourceSet *sources,
                   Error *error) {
    g_autoptr(GArray) parsed = text ? steps_parse(text, error) : NULL;
    if (text && !parsed)
        return NULL;
    const Step *steps = parsed ? (const Step *)parsed->data : NULL;
    size_t count = parsed ? parsed->len : 0;
    ColumnChoice choice = {0};
    for (size_t i = 0; i < count; i++)
        if (steps[i].kind->prepare)
            steps[i].kind->prepare(&steps[i], &choice);
    Slab first_slice;
    if (count > 0 && steps[0].kind == &slice_step &&
        step_slab(steps, &subject->object->description.shape, &first_slice, (bool[MAX_RANK]){0},
                  &(Error){0}))
        choice.needed = &first_slice;
    Array *array = subject_open_array(job, subject, &choice, sources, error);
    for (size_t i = 0; array && i < count; i++) {
        g_autoptr(Array) before = array;
        array = steps[i].kind->apply(&(StepInput){job, subject, before}, &steps[i], error);
    }
    return array;
}
