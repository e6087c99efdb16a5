/* Some indices of one axis: runs that are listed, or those that a mask lets through.
 *
 * A mask may match millions of scattered rows, so a filter keeps no list of them. It counts the
 * matches in each block of the mask, and finds a block's runs again when they are read:
 *
 *      mask        0 1 1 0 | 0 0 0 0 | 1 0 1 1
 *      before      0         2         2         5       row 3 is the second match of block 2 */
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/sort.h"
#include "internal.h"

#define BRIDGED_BYTES (4 * KIB) /* To read past so few is quicker than to start another read. */
#define GATHERED_BYTES MIB
#define LEAST_BLOCK (64 * KIB)
#define MOST_BLOCKS MIB

/* It never changes. */
typedef struct {
    Shared shared;
    GArray *spans;
    uint64_t *offsets; /* where each run starts in the result, and then its length */
} Runs;
DEFINE_SHARED(Runs)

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

static Runs *runs_new(GArray *spans) {
    Runs *runs = shared_new(sizeof *runs, runs_clear);
    runs->spans = g_array_ref(spans);
    runs->offsets = g_new0(uint64_t, spans->len + 1);
    for (unsigned i = 0; i < spans->len; i++)
        runs->offsets[i + 1] = runs->offsets[i] + g_array_index(spans, Span, i).count;
    runs->shared.bytes += spans->len * (2 * sizeof(Span) + sizeof(uint64_t));
    return runs;
}

/* The wanted part of one run, in indices of the inner array. `skipped` gets its place in `want`. */
static Span part_of_run(const Runs *runs, size_t run, Span want, uint64_t *skipped) {
    Span part = span_clip(want, runs->offsets[run], runs->offsets[run + 1], skipped);
    part.start += g_array_index(runs->spans, Span, run).start - runs->offsets[run];
    return part;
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
    Span want = access->want.axes[axis];
    Access cover = *access;
    uint64_t start = part_of_run(runs, first, want, NULL).start;
    cover.want.axes[axis] =
        (Span){start, 1, span_last(part_of_run(runs, last, want, NULL)) + 1 - start};
    g_autofree uint8_t *packed = g_malloc(slab_elements(&cover.want) * inner->type->size);
    g_auto(Buffer) heap = {0};
    if (!array_read_packed(inner, &cover, packed, &heap, error))
        return false;
    Access part = *access;
    for (size_t run = first; run <= last; run++) {
        uint64_t skipped = 0;
        part.want.axes[axis] = part_of_run(runs, run, want, &skipped);
        part.out = access->out + skipped * access->strides[axis];
        access_copy(inner, &part, &part.want, &cover.want, packed, heap.data);
    }
    return true;
}

static bool read_runs(const Array *inner, unsigned axis, const Runs *runs, const Access *access,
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
        if (last > run && error->cause == CAUSE_TRANSIENT)
            return false;
        for (; run <= last; run++) {
            uint64_t skipped = 0;
            part.want.axes[axis] = part_of_run(runs, run, want, &skipped);
            part.out = access->out ? access->out + skipped * access->strides[axis] : NULL;
            if (!array_read(inner, &part, error))
                return false;
        }
        run = last;
    }
    return true;
}

struct Sieve {
    Shared shared;
    Array *mask;
    Key key;
    uint64_t block_length, block_count;
    uint64_t *before; /* the matches before each block, and then all */
};

static void sieve_clear(void *self) {
    shared_unref(((Sieve *)self)->mask);
    g_free(((Sieve *)self)->before);
}

typedef struct {
    const Sieve *sieve;
    uint64_t block;
} BlockOfMask;

static void *find_runs(Job *job, void *context, Error *error) {
    const Sieve *sieve = ((const BlockOfMask *)context)->sieve;
    uint64_t first = ((const BlockOfMask *)context)->block * sieve->block_length;
    uint64_t end = MIN(first + sieve->block_length, sieve->mask->shape.dims[0]);
    g_autofree uint8_t *flags = g_malloc(LEAST_BLOCK);
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    Job own = *job;
    own.heap_limit = 0;
    for (; first < end; first += LEAST_BLOCK) {
        uint64_t count = MIN(end - first, LEAST_BLOCK);
        if (!job_check(job, error) ||
            !array_read_range(&own, sieve->mask, first, count, flags, NULL, error))
            return NULL;
        for (const uint8_t *at = flags; (at = memchr(at, 1, (size_t)(flags + count - at)));) {
            const uint8_t *stop = memchr(at, 0, (size_t)(flags + count - at));
            stop = stop ? stop : flags + count;
            runs_append(spans, (Span){first + (uint64_t)(at - flags), 1, (uint64_t)(stop - at)});
            at = stop;
        }
    }
    return runs_new(spans);
}

static Runs *runs_of_block(Job *job, const Sieve *sieve, uint64_t block, Error *error) {
    static Cache cache = CACHE_INIT_AS("matches", CACHE_BLOCKS);
    return cache_get(job, &cache, key_with_number(sieve->key, block), find_runs,
                     &(BlockOfMask){sieve, block}, error);
}

static bool count_block(Job *job, void *context, uint64_t block, Error *error) {
    Sieve *sieve = context;
    g_autoptr(Runs) runs = runs_of_block(job, sieve, block, error);
    if (runs)
        sieve->before[block + 1] = runs->offsets[runs->spans->len];
    return runs;
}

Sieve *sieve_new(Job *job, const Array *mask, Key key, Error *error) {
    uint64_t length = mask->shape.dims[0];
    g_autoptr(Sieve) sieve = shared_new(sizeof *sieve, sieve_clear);
    sieve->mask = shared_ref(mask);
    sieve->key = key_with_number(key, length);
    sieve->block_length = MAX(divide_up(length, MOST_BLOCKS), LEAST_BLOCK);
    sieve->block_count = divide_up(length, sieve->block_length);
    sieve->before = g_new0(uint64_t, sieve->block_count + 1);
    sieve->shared.bytes += sieve->block_count * sizeof *sieve->before;
    if (!scheduler_for_each(job, sieve->block_count, count_block, sieve, error))
        return NULL;
    for (uint64_t block = 0; block < sieve->block_count; block++)
        sieve->before[block + 1] += sieve->before[block];
    return g_steal_pointer(&sieve);
}

/* It has either runs or a sieve. */
typedef struct {
    Wrapper wrapper;
    unsigned axis;
    Runs *runs;
    Sieve *sieve;
} Taken;

static void taken_clear(void *self) {
    wrapper_clear(self);
    shared_unref(((Taken *)self)->runs);
    shared_unref(((Taken *)self)->sieve);
}

static bool read_taken(const Array *array, const Access *access, Error *error) {
    const Taken *taken = (const Taken *)array;
    const Sieve *sieve = taken->sieve;
    unsigned axis = taken->axis;
    if (!sieve)
        return read_runs(taken->wrapper.inner, axis, taken->runs, access, error);
    Span want = access->want.axes[axis];
    Access part = *access;
    for (size_t block = last_not_above(sieve->before, sieve->block_count, want.start);
         sieve->before[block] <= span_last(want); block++) {
        uint64_t skipped = 0;
        part.want.axes[axis] =
            span_clip(want, sieve->before[block], sieve->before[block + 1], &skipped);
        if (part.want.axes[axis].count == 0)
            continue;
        part.want.axes[axis].start -= sieve->before[block];
        part.out = access->out ? access->out + skipped * access->strides[axis] : NULL;
        g_autoptr(Runs) runs = runs_of_block(access->job, sieve, block, error);
        if (!runs)
            return false;
        if (runs->offsets[runs->spans->len] != sieve->before[block + 1] - sieve->before[block])
            return fail_as(error, CAUSE_TRANSIENT, ESTALE,
                           "the data has changed since it was counted");
        if (!read_runs(taken->wrapper.inner, axis, runs, &part, error))
            return false;
    }
    return true;
}

static Taken *taken_new(const Array *array, unsigned axis, uint64_t length) {
    Taken *taken = wrapper_new(sizeof *taken, taken_clear, array, array->type);
    Array *result = &taken->wrapper.array;
    taken->axis = axis;
    result->shape.dims[axis] = length;
    result->origin_rank = 0; /* Its indices in the dataset no longer follow from a formula. */
    result->read = read_taken;
    result->cost = cost_in_proportion;
    return taken;
}

Array *array_take(const Array *array, unsigned axis, GArray *spans) {
    if (spans->len <= 1)
        return array_narrow(array, axis,
                            spans->len ? g_array_index(spans, Span, 0) : (Span){0, 1, 0}, true);
    Runs *runs = runs_new(spans);
    Taken *taken = taken_new(array, axis, runs->offsets[spans->len]);
    taken->runs = runs;
    taken->wrapper.array.shared.bytes += runs->shared.bytes;
    return &taken->wrapper.array;
}

Array *array_sift(const Array *array, unsigned axis, const Sieve *sieve) {
    Taken *taken = taken_new(array, axis, sieve->before[sieve->block_count]);
    taken->sieve = shared_ref(sieve);
    taken->wrapper.array.shared.bytes += sieve->shared.bytes;
    return &taken->wrapper.array;
}

bool sieve_one_run(Job *job, const Sieve *sieve, Span *run, Error *error) {
    uint64_t total = sieve->before[sieve->block_count];
    *run = (Span){0, 1, 0};
    if (total == 0)
        return true;
    g_autoptr(Runs) first =
        runs_of_block(job, sieve, last_not_above(sieve->before, sieve->block_count, 0), error);
    g_autoptr(Runs) last =
        first ? runs_of_block(job, sieve,
                              last_not_above(sieve->before, sieve->block_count, total - 1), error)
              : NULL;
    if (!last)
        return false;
    uint64_t start = g_array_index(first->spans, Span, 0).start;
    bool is_one =
        span_last(g_array_index(last->spans, Span, last->spans->len - 1)) + 1 - start == total;
    *run = (Span){start, is_one, total};
    return true;
}
