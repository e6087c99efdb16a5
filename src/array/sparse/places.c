/* The stored entries of a sparse matrix, by their places in what a selection has left of it. */
#include "../internal.h"
#include "sparse.h"

#include <stdlib.h>

/* Stored indices that follow one another, and do so in the selection too. */
typedef struct {
    uint64_t stored, count, place;
} PlacedRun;

typedef struct {
    Shared shared;
    GArray *runs[2];   /* for each axis of the selection, in the order of their stored indices */
    size_t offsets[2]; /* of its stored index in an entry */
} Places;
DEFINE_SHARED(Places)

static void places_clear(void *self) {
    g_array_unref(((Places *)self)->runs[0]);
    g_array_unref(((Places *)self)->runs[1]);
}

static int compare_runs(const void *a, const void *b) {
    const PlacedRun *first = a;
    const PlacedRun *second = b;
    return (first->stored >= second->stored + second->count) -
           (second->stored >= first->stored + first->count);
}

static bool find_runs(Job *job, const Array *picks, GArray *runs, Error *error) {
    uint64_t total = picks->shape.dims[0];
    g_autofree uint64_t *indices = g_new(uint64_t, ENTRIES_AT_ONCE);
    for (uint64_t done = 0; done < total; done += ENTRIES_AT_ONCE) {
        uint64_t count = MIN(total - done, ENTRIES_AT_ONCE);
        if (!job_check(job, error) ||
            !array_read_range(job, picks, done, count, (uint8_t *)indices, NULL, error))
            return false;
        for (uint64_t i = 0; i < count; i++) {
            PlacedRun *last = runs->len > 0 ? &g_array_index(runs, PlacedRun, runs->len - 1) : NULL;
            if (last && last->stored + last->count == indices[i])
                last->count++;
            else
                g_array_append_val(runs, ((PlacedRun){indices[i], 1, done + i}));
        }
        if (runs->len > MAX_LOADED_BYTES / sizeof(PlacedRun))
            return fail(error, EIO, "an axis is past the limit for a selection of a sparse matrix");
    }
    g_array_sort(runs, compare_runs);
    return true;
}

static bool to_places(const void *context, const Batch *batch, Error *error) {
    const Places *places = context;
    memcpy(batch->out, batch->in, batch->count * batch->to->size);
    for (size_t i = 0; i < batch->count; i++)
        for (unsigned axis = 0; axis < 2; axis++) {
            const GArray *runs = places->runs[axis];
            PlacedRun key = {.count = 1};
            memcpy(&key.stored, batch->in + i * batch->from->size + places->offsets[axis],
                   sizeof key.stored);
            const PlacedRun *run = bsearch(&key, runs->data, runs->len, sizeof key, compare_runs);
            if (!run)
                return fail_on_lie(error, "its indices have changed");
            memcpy(batch->out + i * batch->to->size + batch->to->members[axis].offset,
                   &(uint64_t){run->place + key.stored - run->stored + 1}, sizeof key.stored);
        }
    return true;
}

Array *array_as_entries(Job *job, const Array *array, Error *error) {
    const Labels *labels = array->labels;
    if (!labels || !labels->sparse || array->shape.rank != 2)
        return fail_null(error, ENOENT, "it is not a sparse matrix with both of its axes");
    const SparseParts *parts = &((const Sparse *)labels->sparse)->parts;
    g_autoptr(Array) entries = sparse_entries(job, labels, error);
    if (!entries)
        return NULL;
    g_autoptr(Places) places = shared_new(sizeof *places, places_clear);
    for (unsigned axis = 0; axis < 2; axis++)
        places->runs[axis] = g_array_sized_new(false, false, sizeof(PlacedRun), 1);
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        const Coordinate *pick = &g_array_index(labels->coordinates, Coordinate, i);
        if (pick->role != ROLE_PICK)
            continue;
        places->offsets[pick->axes[0]] =
            entries->type->members[pick->stored_axis != parts->major].offset;
        if (!find_runs(job, pick->values, places->runs[pick->axes[0]], error))
            return NULL;
    }
    Array *placed = array_convert_with(entries, entries->type, to_places, places);
    placed->shared.bytes +=
        ((size_t)places->runs[0]->len + places->runs[1]->len) * sizeof(PlacedRun);
    return placed;
}
