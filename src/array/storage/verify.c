/* Decodes all that a dataset has stored, on all cores, and keeps none of it. */
#include "fetch.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"

#define FEW_CHUNKS 4096
#define CHUNKS_IN_REQUEST 256
/* Finding the Nth chunk takes N steps, and this many are as slow as asking for an absent chunk. */
#define STEPS_FOR_ABSENT_CHUNK 1000
#define SPARSE_RATIO 4

/* Boxes of one array, each of which is cut into tiles. */
typedef struct {
    const Array *array;
    const Stored *stored; /* NULL for a virtual dataset */
    const uint64_t *tile;
    Slab box;
    const uint64_t *corners; /* of the chunks that are the boxes; or NULL for just `box` */
    /* The first failure by number is the one to tell, whichever thread is first to meet one. */
    _Atomic uint64_t failed_at;
    pthread_mutex_t lock; /* guards `failure`, and the writing of `failed_at` */
    Error failure;
} Trial;

static uint64_t tiles_across(Span span, uint64_t tile) {
    return span_last(span) / tile - span.start / tile + 1;
}

static uint64_t tile_count(const Slab *box, const uint64_t *tile) {
    uint64_t count = slab_elements(box) > 0;
    for (unsigned axis = 0; count > 0 && axis < box->rank; axis++)
        count *= tiles_across(box->axes[axis], tile[axis]);
    return count;
}

static bool try_tile(Job *job, const Trial *trial, const Slab *box, uint64_t number, Error *error) {
    Access access;
    access_whole(job, &access, trial->array);
    access.by_grain = true;
    access.want = *box;
    for (unsigned axis = box->rank; axis-- > 0;) {
        Span span = box->axes[axis];
        uint64_t tile = trial->tile[axis];
        uint64_t start = (span.start / tile + number % tiles_across(span, tile)) * tile;
        access.want.axes[axis] = span_clip(span, start, start + tile, NULL);
        number /= tiles_across(span, tile);
    }
    if (trial->stored && trial->stored->fetches && !trial->corners)
        fetch_ahead(job, trial->stored, &access, &access.want);
    if (trial->stored)
        return blocks_try(job, trial->stored, &access.want, error);
    g_autofree uint8_t *out = g_malloc(slab_elements(&access.want) * trial->array->type->size);
    g_auto(Buffer) heap = {0};
    return array_read_packed(trial->array, &access, out, &heap, error);
}

static bool try_chunk(Job *job, const Trial *trial, uint64_t number, Error *error) {
    Slab box = trial->box;
    for (unsigned axis = 0; axis < box.rank; axis++) {
        uint64_t start = trial->corners[number * box.rank + axis];
        box.axes[axis] = span_clip(box.axes[axis], start,
                                   saturating_add(start, trial->stored->storage.chunk[axis]), NULL);
    }
    for (uint64_t i = 0; i < tile_count(&box, trial->tile); i++)
        if (!try_tile(job, trial, &box, i, error))
            return false;
    return true;
}

typedef struct {
    Trial *trial;
    uint64_t first;
} Stretch;

static bool try_one(Job *job, void *context, uint64_t number, Error *error) {
    Trial *trial = ((Stretch *)context)->trial;
    number += ((Stretch *)context)->first;
    if (number > trial->failed_at ||
        (trial->corners ? try_chunk(job, trial, number, error)
                        : try_tile(job, trial, &trial->box, number, error)))
        return true;
    LOCKED(&trial->lock);
    if (number < trial->failed_at) {
        trial->failed_at = number;
        trial->failure = *error;
    }
    return !is_transient(error);
}

static bool try_all(Job *job, Trial *trial, uint64_t count, Error *error) {
    trial->failed_at = UINT64_MAX;
    for (uint64_t first = 0; first < count && trial->failed_at == UINT64_MAX; first += FEW_CHUNKS)
        if (!scheduler_for_each(job, MIN(count - first, FEW_CHUNKS), try_one,
                                &(Stretch){trial, first}, error))
            return false;
    if (trial->failed_at != UINT64_MAX)
        *error = trial->failure;
    return trial->failed_at == UINT64_MAX;
}

static bool try_box(Job *job, Trial *trial, Error *error) {
    return try_all(job, trial, tile_count(&trial->box, trial->tile), error);
}

/* The corners of the written chunks, if to list them is quicker than to try every chunk. It fails
 * if not, and then the caller has lost nothing. */
static bool list_sparse_chunks(Job *job, const Trial *trial, GArray *corners, Error *error) {
    const Object *dataset = trial->stored->dataset;
    uint64_t possible = tile_count(&trial->box, trial->stored->storage.chunk);
    if (dataset->description.layout != LAYOUT_CHUNKED || possible <= FEW_CHUNKS)
        return fail(error, EIO, "it has few chunks");
    for (uint64_t first = 0, written = 1, count = 1; first < written;
         first += count, count = CHUNKS_IN_REQUEST) {
        Request request = {.kind = REQUEST_STORED_BYTES,
                           .address_count = 1,
                           .addresses = &dataset->description.address,
                           .slab = {1, {{first, 1, count}}}};
        g_auto(Reply) reply = {0};
        if (!pool_ask(job, dataset->file, &request, &reply, error))
            return false;
        written = wire_number(&reply.body);
        if (written > possible / SPARSE_RATIO ||
            saturating_multiply(written, written) / STEPS_FOR_ABSENT_CHUNK > possible)
            return fail(error, EIO, "most of its chunks are written");
        for (uint64_t i = first * trial->box.rank;
             i < MIN(first + count, written) * trial->box.rank; i++)
            g_array_append_vals(corners, &(uint64_t){wire_number(&reply.body)}, 1);
        if (reply.body.failed)
            return fail_on_reply(error);
    }
    return true;
}

static bool verify_stored(Job *job, Trial *trial, Error *error) {
    const Stored *stored = trial->stored = (const Stored *)trial->array;
    trial->tile = stored->storage.tile;
    slab_whole(&trial->box, &stored->storage.shape);
    uint64_t bytes = 1;
    bool is_chunked = stored->dataset->description.layout == LAYOUT_CHUNKED;
    if ((is_chunked || !stored->extents) &&
        !dataset_stored_bytes(job, stored->dataset, &bytes, error))
        return false;
    if (bytes == 0)
        return true;
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint64_t));
    if (!list_sparse_chunks(job, trial, corners, error))
        return !is_transient(error) && try_box(job, trial, error);
    trial->corners = (const uint64_t *)corners->data;
    return try_all(job, trial, corners->len / trial->box.rank, error);
}

/* A box that holds all that the mapping fills. */
static void target_of(const Mapping *mapping, const Shape *shape, Slab *box) {
    const Region *region = &mapping->target;
    slab_whole(box, shape);
    for (unsigned axis = 0; !region->all && region->box_count == 1 && axis < region->rank; axis++) {
        Pattern pattern = region->patterns[axis];
        uint64_t length =
            saturating_add(saturating_multiply(pattern.count - 1, pattern.stride), pattern.block);
        box->axes[axis] =
            span_clip(box->axes[axis], pattern.start, saturating_add(pattern.start, length), NULL);
    }
}

static bool verify_virtual(Job *job, Trial *trial, const Description *description, Error *error) {
    const Array *array = trial->array;
    uint64_t tile[MAX_RANK];
    uint64_t room = MAX(MOST_WINDOW_BYTES / (array->type->size + array->heap_guess), 1);
    for (unsigned axis = array->shape.rank; axis-- > 0;) {
        tile[axis] = MIN(room, array->shape.dims[axis]);
        room /= tile[axis];
    }
    trial->tile = tile;
    uint64_t mapped = 0;
    for (size_t i = 0; i < description->mapping_count; i++) {
        target_of(&description->mappings[i], &array->shape, &trial->box);
        mapped = saturating_add(mapped, slab_elements(&trial->box));
    }
    slab_whole(&trial->box, &array->shape);
    if (mapped >= shape_elements(&array->shape) / SPARSE_RATIO)
        return try_box(job, trial, error);
    for (size_t i = 0; i < description->mapping_count; i++) {
        target_of(&description->mappings[i], &array->shape, &trial->box);
        if (!try_box(job, trial, error))
            return false;
    }
    return true;
}

bool dataset_verify(Job *job, const Object *dataset, SourceSet *sources, Error *error) {
    g_autoptr(Array) array = dataset_open(job, dataset, sources, error);
    if (!array || array->is_resident || shape_elements(&array->shape) == 0)
        return array;
    Trial trial = {.array = array, .lock = PTHREAD_MUTEX_INITIALIZER};
    return dataset->description.layout == LAYOUT_VIRTUAL
               ? verify_virtual(job, &trial, &dataset->description, error)
               : verify_stored(job, &trial, error);
}
