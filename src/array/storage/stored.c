#include "stored.h"

#include "fetch.h"
#include "h5mount/cache.h"
#include "route.h"

#define MOST_CHUNKS_IN_STEP 4 /* With more, most of the addresses in a batch would go unused. */

static void stored_clear(void *self) {
    Stored *stored = self;
    array_clear(self);
    shared_unref(stored->dataset);
    type_unref(stored->element);
    buffer_clear(&stored->encoded_type);
    shared_unref(stored->extents);
    g_free(stored->fields);
}

static bool read_inline(const Array *array, const Access *access, Error *error G_GNUC_UNUSED) {
    Slab whole;
    slab_whole(&whole, &array->shape);
    const Description *description = &((const Stored *)array)->dataset->description;
    if (access->out)
        access_copy(array, access, &access->want, &whole, description->inline_data.data,
                    description->inline_heap.data);
    return true;
}

static bool read_blocks(const Array *array, const Access *access, Error *error) {
    return blocks_read((const Stored *)array, access, error);
}

/* Whether the consumer goes through the file from front to back, taking whole elements. */
static bool is_in_file_order(const Stored *stored, const Access *access) {
    int previous = -1;
    for (unsigned i = 0; i < access->scope.rank; i++) {
        int axis = access->order[i];
        if ((unsigned)axis >= stored->storage.shape.rank &&
            access->want.axes[axis].count < stored->array.shape.dims[axis])
            return false;
        if (access->scope.axes[axis].count == 1)
            continue;
        if (axis < previous)
            return false;
        previous = axis;
    }
    return true;
}

static bool is_packed(const Access *access, size_t size) {
    for (unsigned axis = access->want.rank; axis-- > 0; size *= access->want.axes[axis].count)
        if (access->want.axes[axis].count > 1 && access->strides[axis] != size)
            return false;
    return true;
}

/* On distant storage the box is read a little at a time, and fetching keeps ahead of it. */
static bool read_extents(const Stored *stored, const Access *access, uint8_t *out, Error *error) {
    Slab box = access->want;
    box.rank = stored->storage.shape.rank;
    if (!stored->fetches || box.rank == 0)
        return extents_read(access->job, stored->extents, &box, out, error);
    unsigned axis = 0;
    while (axis + 1 < box.rank && box.axes[axis].count == 1)
        axis++;
    Span all = box.axes[axis];
    uint64_t pace = fetch_pace(stored, &box, axis);
    for (uint64_t done = 0; done < all.count; done += pace) {
        box.axes[axis] = span_compose(all, (Span){done, 1, MIN(pace, all.count - done)});
        fetch_ahead(access->job, stored, access, &box);
        if (!job_check(access->job, error) ||
            !extents_read(access->job, stored->extents, &box, out, error))
            return false;
        out += slab_elements(&box) * stored->element->size;
    }
    return true;
}

/* The kernel's cache holds this data already, in the form that is wanted. */
static bool read_direct(const Array *array, const Access *access, Error *error) {
    const Stored *stored = (const Stored *)array;
    if (!is_in_file_order(stored, access))
        return blocks_read(stored, access, error);
    if (!access->out)
        return true;
    if (is_packed(access, array->type->size))
        return read_extents(stored, access, access->out, error);
    g_autofree uint8_t *packed = g_malloc(slab_elements(&access->want) * array->type->size);
    if (!read_extents(stored, access, packed, error))
        return false;
    access_copy(array, access, &access->want, &access->want, packed, NULL);
    return true;
}

/* After a failure a reader tries, since it can tell what is wrong, and which rows are lost. */
static bool read_plain_chunks(const Array *array, const Access *access, Error *error) {
    const Stored *stored = (const Stored *)array;
    Span rows = access->scope.axes[0];
    if (!is_in_file_order(stored, access) ||
        (rows.count > 1 && rows.step / MOST_CHUNKS_IN_STEP > stored->storage.chunk[0]))
        return blocks_read(stored, access, error);
    return read_direct(array, access, error) ||
           (job_check(access->job, error) && blocks_read(stored, access, error));
}

static uint64_t cost_in_requests(const Array *array, const Slab *box) {
    Route route;
    route_init(&route, ((const Stored *)array)->dataset, box, NULL);
    return MAX(saturating_multiply(slab_elements(box), array->type->size),
               saturating_multiply(route.length, REQUEST_BYTES / 2));
}

static void describe_storage(Stored *stored, const Description *description) {
    Storage *storage = &stored->storage;
    Array *array = &stored->array;
    storage->shape = description->shape;
    for (unsigned axis = 0; axis < storage->shape.rank; axis++)
        storage->chunk[axis] =
            description->layout == LAYOUT_CHUNKED ? description->chunk[axis] : MAX_ELEMENTS;
    storage->element_bytes = stored->element->size + MIN(description->heap_guess, MAX_HEAP_BYTES);
    storage->is_filtered = description->filter_count > 0;
    storage->is_divisible = !storage->is_filtered || stored->element->variable;
    storage_choose_tile(storage, budget_total());
    memcpy(array->grain, storage->tile, storage->shape.rank * sizeof *storage->tile);
    array->heap_guess = divide_up(storage->element_bytes - stored->element->size,
                                  stored->element->size / array->type->size);
}

Array *stored_new(Job *job, const Object *dataset, const Object *typed, const Buffer *encoded_type,
                  bool missing_is_fill, SourceSet *sources, Error *error) {
    const Description *description = &dataset->description;
    const Type *type = typed->description.type;
    if (description->is_null)
        return array_new(sizeof(Array), array_clear, type_unfold(type, &(Shape){0}),
                         &(Shape){1, {0}});
    g_autoptr(Array) array = array_new(sizeof(Stored), stored_clear, type, &description->shape);
    Stored *stored = (Stored *)array;
    array->shared.bytes += dataset->shared.bytes;
    stored->dataset = shared_ref(dataset);
    stored->element = type_ref(type);
    stored->key = object_key(dataset->file, description->address);
    describe_storage(stored, &typed->description);
    if (typed == dataset && description->inline_data.length > 0) {
        array->read = read_inline;
        array->is_resident = true;
        return g_steal_pointer(&array);
    }
    bool is_chunked = description->layout == LAYOUT_CHUNKED;
    if (is_chunked ? typed == dataset && extents_suit_chunks(dataset)
                   : description->external_count > 0 || description->data_offset != NO_OFFSET) {
        g_auto(SourceSet) own = {0};
        stored->extents = extents_new(job, dataset, missing_is_fill, &own, error);
        stored->key = key_with_key(stored->key, source_set_finish(&own));
        source_set_add_all(sources, &own);
        if (!stored->extents)
            return NULL;
    }
    if (typed != dataset) {
        buffer_put(&stored->encoded_type, encoded_type->data, encoded_type->length);
        stored->key = key_with_bytes(stored->key, encoded_type->data, encoded_type->length);
    }
    array->is_cached = !stored->extents || typed != dataset;
    array->read = array->is_cached ? read_blocks : is_chunked ? read_plain_chunks : read_direct;
    stored->fetches = (is_chunked || stored->extents) && fetch_is_worthwhile(dataset);
    /* By these a long series is cut into pieces, so that `head` reads only its start. */
    if (!array->is_cached)
        array->cost = is_chunked ? cost_in_grains : stored->fetches ? cost_in_requests : NULL;
    return g_steal_pointer(&array);
}

Array *dataset_open_addresses(Job *job, const Object *dataset, SourceSet *sources, Error *error) {
    source_set_add(sources, dataset->file);
    Array *array = object_check(dataset, error)
                       ? stored_new(job, dataset, dataset, NULL, false, sources, error)
                       : NULL;
    if (array && !dataset->description.is_null) {
        Stored *stored = (Stored *)array;
        stored->by_address = true;
        stored->key = key_with_text(stored->key, "addresses");
    }
    return array;
}

Array *dataset_open_fields(Job *job, const Object *dataset, char *const *fields, SourceSet *sources,
                           Error *error) {
    const Description *description = &dataset->description;
    if (description->fault || description->type->class != TYPE_COMPOUND ||
        !description->type->variable || description->is_null ||
        description->layout == LAYOUT_VIRTUAL)
        return NULL;
    source_set_add(sources, dataset->file);
    Stored *stored = (Stored *)stored_new(job, dataset, dataset, NULL, false, sources, error);
    if (!stored)
        return NULL;
    GString *wanted = g_string_new("\n");
    for (size_t i = 0; i < description->type->member_count; i++)
        for (char *const *field = fields; *field; field++)
            if (g_str_has_prefix(*field, description->type->members[i].name))
                g_string_append_printf(wanted, "%s\n", description->type->members[i].name);
    stored->fields = g_string_free(wanted, false);
    stored->key = key_with_text(stored->key, stored->fields);
    return &stored->array;
}
