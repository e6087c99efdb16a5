/* Reads some runs of indices along one axis. */
#include "h5mount/sort.h"
#include "runs.h"

#define BRIDGED_BYTES (4 * KIB) /* To read past so few is quicker than to start another read. */
#define GATHERED_BYTES MIB

void runs_append(GArray *runs, Span run) {
    Span *last = runs->len > 0 ? &g_array_index(runs, Span, runs->len - 1) : NULL;
    if (last && last->start + last->count == run.start)
        last->count += run.count;
    else
        g_array_append_val(runs, run);
}

static void runs_clear(void *self) {
    g_array_unref(((Runs *)self)->spans);
    g_free(((Runs *)self)->offsets);
}

Runs *runs_new(GArray *spans) {
    Runs *runs = shared_new(sizeof *runs, runs_clear);
    runs->spans = g_array_ref(spans);
    runs->offsets = g_new0(uint64_t, spans->len + 1);
    for (unsigned i = 0; i < spans->len; i++)
        runs->offsets[i + 1] = runs->offsets[i] + g_array_index(spans, Span, i).count;
    runs->shared.bytes += spans->len * (2 * sizeof(Span) + sizeof(uint64_t));
    return runs;
}

/* Has `part` want what `whole` does of one run, in indices of the inner array. */
static void want_run(Access *part, const Access *whole, unsigned axis, const Runs *runs,
                     size_t run) {
    access_clip(part, whole, axis, runs->offsets[run], runs->offsets[run + 1]);
    part->want.axes[axis].start += g_array_index(runs->spans, Span, run).start;
}

/* The last run that is worth reading along with `first`. A gap is never as long as a grain, so no
 * chunk is decoded for nothing. */
static size_t last_to_gather(const Array *inner, unsigned axis, const Runs *runs, size_t first,
                             Span want, uint64_t slice_bytes) {
    const Span *spans = (const Span *)runs->spans->data;
    uint64_t longest_gap =
        MIN(BRIDGED_BYTES / slice_bytes, inner->is_cached ? inner->grain[axis] - 1 : UINT64_MAX);
    size_t last = first;
    while (want.step == 1 && runs->offsets[last + 1] <= span_last(want) &&
           spans[last + 1].start > spans[last].start &&
           spans[last + 1].start - (spans[last].start + spans[last].count) <= longest_gap &&
           span_last(spans[last + 1]) - spans[first].start < GATHERED_BYTES / slice_bytes)
        last++;
    return last;
}

static bool gather(const Array *inner, unsigned axis, const Runs *runs, size_t first, size_t last,
                   const Access *access, Error *error) {
    Access cover = *access;
    want_run(&cover, access, axis, runs, last);
    uint64_t end = span_last(cover.want.axes[axis]) + 1;
    want_run(&cover, access, axis, runs, first);
    cover.want.axes[axis].count = end - cover.want.axes[axis].start;
    g_autofree uint8_t *packed = g_malloc(slab_elements(&cover.want) * inner->type->size);
    g_auto(Buffer) heap = {0};
    if (!array_read_packed(inner, &cover, packed, &heap, error))
        return false;
    Access part = *access;
    for (size_t run = first; run <= last; run++) {
        want_run(&part, access, axis, runs, run);
        access_copy(inner, &part, &part.want, &cover.want, packed, heap.data);
    }
    return true;
}

bool runs_read(const Array *inner, unsigned axis, const Runs *runs, const Access *access,
               Error *error) {
    Span want = access->want.axes[axis];
    uint64_t slice_bytes =
        slab_elements(&access->want) / want.count * (inner->type->size + inner->heap_guess);
    Access own = *access;
    own.scope.axes[axis] = (Span){0, 1, inner->shape.dims[axis]};
    Access part = own;
    for (size_t run = last_not_above(runs->offsets, runs->spans->len, want.start);
         runs->offsets[run] <= span_last(want); run++) {
        size_t last = access->out ? last_to_gather(inner, axis, runs, run, want, slice_bytes) : run;
        /* A bad value between the runs must not fail them, so they are then read one by one. */
        if (last > run && gather(inner, axis, runs, run, last, &own, error)) {
            run = last;
            continue;
        }
        if (last > run && is_transient(error))
            return false;
        for (; run <= last; run++) {
            want_run(&part, access, axis, runs, run);
            if (!array_read(inner, &part, error))
                return false;
        }
        run = last;
    }
    return true;
}

Array *taken_new(const Array *inner, unsigned axis, uint64_t length, ArrayReader *read,
                 const void *indices) {
    Taken *taken = wrapper_new(sizeof *taken, inner, inner->type, read);
    Array *result = &taken->wrapper.array;
    taken->axis = axis;
    taken->indices = array_keep(result, indices);
    result->shared.bytes += ((const Shared *)indices)->bytes;
    result->shape.dims[axis] = length;
    result->origin_rank = 0;
    result->cost = cost_in_proportion;
    return result;
}

static bool read_taken(const Array *array, const Access *access, Error *error) {
    const Taken *taken = (const Taken *)array;
    return runs_read(taken->wrapper.inner, taken->axis, taken->indices, access, error);
}

Array *array_take(const Array *array, unsigned axis, GArray *spans) {
    if (spans->len <= 1)
        return array_narrow(array, axis,
                            spans->len ? g_array_index(spans, Span, 0) : (Span){0, 1, 0}, true);
    g_autoptr(Runs) runs = runs_new(spans);
    return taken_new(array, axis, runs_length(runs), read_taken, runs);
}
