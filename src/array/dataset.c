/* Opens a dataset of any layout as an array. */
#include "h5mount/cache.h"
#include "h5mount/settings.h"
#include "internal.h"

#define GAPS_TRUSTED_MICROSECONDS 400000

/* Finding thousands of sources takes far longer than checking that they are unchanged. */
typedef struct {
    Shared shared;
    Array *array;
    SourceSet sources;
    int64_t opened_at;
} Opened;
DEFINE_SHARED(Opened)

static Cache virtuals = CACHE_INIT("virtuals");

static void opened_clear(void *self) {
    Opened *opened = self;
    shared_unref(opened->array);
    source_set_clear(&opened->sources);
}

static bool still_holds(const Opened *opened) {
    bool gaps_hold = !opened->sources.has_gaps ||
                     g_get_monotonic_time() - opened->opened_at < GAPS_TRUSTED_MICROSECONDS;
    return gaps_hold && source_set_is_current(&opened->sources, false);
}

static Array *cached_virtual(Job *job, const Object *dataset, bool missing_is_fill,
                             SourceSet *sources, Error *error) {
    Key key =
        key_with_number(object_key(dataset->file, dataset->description.address), missing_is_fill);
    g_autoptr(Opened) opened = cache_peek(&virtuals, key);
    if (!opened || !still_holds(opened)) {
        shared_unref(opened);
        opened = shared_new(sizeof *opened, opened_clear);
        opened->array = virtual_open(job, dataset, missing_is_fill, &opened->sources, error);
        opened->opened_at = g_get_monotonic_time();
        source_set_finish(&opened->sources);
        if (opened->array) {
            opened->shared.bytes += opened->array->shared.bytes;
            cache_put(&virtuals, key, opened);
        }
    }
    source_set_add_all(sources, &opened->sources);
    return shared_ref(opened->array);
}

static bool is_virtual(const Description *description) {
    return description->layout == LAYOUT_VIRTUAL && !description->is_null;
}

Array *dataset_open(Job *job, const Object *dataset, SourceSet *sources, Error *error) {
    source_set_add(sources, dataset->file);
    if (!object_check(dataset, error))
        return NULL;
    bool fills = settings.missing_is_fill;
    Array *array = is_virtual(&dataset->description)
                       ? cached_virtual(job, dataset, fills, sources, error)
                       : stored_new(job, dataset, dataset, NULL, fills, sources, error);
    /* Whatever is wrong with a source, the dataset itself exists and may be read. */
    if (!array && error->code != ESTALE)
        error->code = EIO;
    return array;
}

bool dataset_find_shape(Job *job, const Object *dataset, SourceSet *sources, Shape *shape,
                        Error *error) {
    const Description *description = &dataset->description;
    *shape = description->shape;
    bool can_grow = false;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        can_grow |= description->max_dims[axis] == UNLIMITED;
    if (!can_grow || description->fault || !is_virtual(description))
        return true;
    g_autoptr(Array) array = cached_virtual(job, dataset, true, sources, error);
    if (array)
        memcpy(shape->dims, array->shape.dims, shape->rank * sizeof *shape->dims);
    return array || error->cause != CAUSE_TRANSIENT;
}

Shape dataset_shape(Job *job, const Object *dataset, SourceSet *sources) {
    Shape shape;
    Error ignored;
    dataset_find_shape(job, dataset, sources, &shape, &ignored);
    return shape;
}
