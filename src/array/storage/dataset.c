/* Opens a dataset of any layout as an array. */
#include "../internal.h"
#include "h5mount/cache.h"
#include "h5mount/settings.h"

#define MANY_MAPPINGS 256
#define SMALL_PART_RATIO 16

/* Finding thousands of sources takes far longer than checking that they are unchanged. */
typedef struct {
    Shared shared;
    Array *array;
    SourceBundle *sources;
} Opened;
DEFINE_SHARED(Opened)

static Cache virtuals = CACHE_INIT_AS("virtuals", CACHE_COSTLY);

static void opened_clear(void *self) {
    Opened *opened = self;
    shared_unref(opened->array);
    shared_unref(opened->sources);
}

static Array *cached_virtual(Job *job, const Object *dataset, bool missing_is_fill,
                             SourceSet *sources, Error *error) {
    Key key =
        key_with_number(object_key(dataset->file, dataset->description.address), missing_is_fill);
    g_autoptr(Opened) opened = cache_peek(&virtuals, key);
    if (!opened || !source_bundle_holds(opened->sources)) {
        g_auto(SourceSet) found = {0};
        shared_unref(opened);
        opened = shared_new(sizeof *opened, opened_clear);
        opened->array = virtual_open(job, dataset, NULL, missing_is_fill, &found, error);
        opened->sources = source_bundle_new(&found);
        if (opened->array) {
            /* Its memory is counted here, once, and not again for every selection of it. */
            opened->shared.bytes += opened->array->shared.bytes + opened->sources->shared.bytes;
            opened->array->shared.bytes = sizeof(Array);
            cache_put(&virtuals, key, opened);
        }
    }
    source_set_add_bundle(sources, opened->sources);
    return shared_ref(opened->array);
}

static bool is_virtual(const Description *description) {
    return description->layout == LAYOUT_VIRTUAL && !description->is_null;
}

Array *dataset_open(Job *job, const Object *dataset, SourceSet *sources, Error *error) {
    source_set_add(sources, dataset->file);
    if (!object_check(dataset, error))
        return NULL;
    bool fills = job->mount->settings->missing_is_fill;
    Array *array = is_virtual(&dataset->description)
                       ? cached_virtual(job, dataset, fills, sources, error)
                       : stored_new(job, dataset, dataset, NULL, fills, sources, error);
    if (!source_set_check(sources, error)) {
        shared_unref(array);
        return NULL;
    }
    /* Whatever is wrong with a source, the dataset itself exists and may be read. */
    if (!array && error->code != ESTALE)
        error->code = EIO;
    return array;
}

static bool can_grow(const Description *description) {
    for (unsigned axis = 0; axis < description->shape.rank; axis++)
        if (description->max_dims[axis] == UNLIMITED)
            return true;
    return false;
}

Array *dataset_open_part(Job *job, const Object *dataset, const Slab *needed, SourceSet *sources,
                         Error *error) {
    const Description *description = &dataset->description;
    if (!needed || description->fault || !is_virtual(description) || can_grow(description) ||
        description->mapping_count < MANY_MAPPINGS ||
        slab_elements(needed) > shape_elements(&description->shape) / SMALL_PART_RATIO)
        return dataset_open(job, dataset, sources, error);
    source_set_add(sources, dataset->file);
    Array *array =
        virtual_open(job, dataset, needed, job->mount->settings->missing_is_fill, sources, error);
    if (!array && error->code != ESTALE)
        error->code = EIO;
    return array;
}

bool dataset_find_shape(Job *job, const Object *dataset, SourceSet *sources, Shape *shape,
                        Error *error) {
    const Description *description = &dataset->description;
    *shape = description->shape;
    if (!can_grow(description) || description->fault || !is_virtual(description))
        return true;
    g_autoptr(Array) array = cached_virtual(job, dataset, true, sources, error);
    if (array)
        memcpy(shape->dims, array->shape.dims, shape->rank * sizeof *shape->dims);
    return array || !is_transient(error);
}
