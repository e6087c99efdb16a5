/* The stored entries of a sparse matrix, by their places in what a selection has left of it. */
#include "../internal.h"
#include "sparse.h"

#include <stdlib.h>

/* Stored indices that follow one another, and do so in the selection too. */
typedef struct {
    uint64_t stored, count, place;
} PlacedRun;

typedef struct {
    GArray *runs[2];   /* for each axis of the selection, in the order of their stored indices */
    size_t offsets[2]; /* of its stored index in an entry */
} Places;

static int compare_runs(const void *a, const void *b) {
    const PlacedRun *first = a;
    const PlacedRun *second = b;
    return (first->stored >= second->stored + second->count) -
           (second->stored >= first->stored + first->count);
}

static bool add_place(void *context, uint64_t place, uint64_t stored, Error *error) {
    GArray *runs = context;
    PlacedRun *last = runs->len > 0 ? &g_array_index(runs, PlacedRun, runs->len - 1) : NULL;
    if (last && last->stored + last->count == stored)
        last->count++;
    else
        g_array_append_val(runs, ((PlacedRun){stored, 1, place}));
    return runs->len <= MAX_LOADED_BYTES / sizeof(PlacedRun) ||
           fail(error, EIO, "an axis is past the limit for a selection of a sparse matrix");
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
    if (!has_both_axes(array))
        return fail_null(error, ENOENT, "it is not a sparse matrix with both of its axes");
    g_autoptr(Array) entries = sparse_entries(job, labels, error);
    if (!entries)
        return NULL;
    Places *places = g_new(Places, 1);
    g_autoptr(Array) placed = array_convert(entries, entries->type, to_places, places);
    for (unsigned stored_axis = 0; stored_axis < 2; stored_axis++) {
        const Coordinate *pick = pick_of(labels, stored_axis);
        GArray *runs = places->runs[pick->axes[0]] =
            array_own_list(placed, g_array_sized_new(false, false, sizeof(PlacedRun), 1));
        places->offsets[pick->axes[0]] =
            entries->type->members[stored_axis != parts_of(labels)->major].offset;
        if (!each_pick(job, pick, (Span){0, 1, pick->values->shape.dims[0]}, add_place, runs,
                       error))
            return NULL;
        g_array_sort(runs, compare_runs);
        placed->shared.bytes += runs->len * sizeof(PlacedRun);
    }
    return g_steal_pointer(&placed);
}
