#include "h5mount/sieve.h"
#include "h5mount/budget.h"

#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/sort.h"
#include "runs.h"

#define BLOCK_BYTES (4 * MIB)
#define SHORTEST_BLOCK KIB
#define LONGEST_BLOCK (64 * KIB)
#define MOST_COUNTED_BLOCKS (4 * MIB)
#define PART_COST_BYTES MIB /* A part opens a file, which takes about as long as decoding this. */

struct Sieve {
    Shared shared;
    Key key;
    uint64_t block_length;
    Array *array;    /* the mask, or the parts */
    RowCount *count; /* only for parts */
    Sieve *earlier;
};

static void sieve_clear(void *self) {
    shared_unref(((Sieve *)self)->array);
    shared_unref(((Sieve *)self)->earlier);
}

static Sieve *sieve_new(const Array *array, uint64_t block_length, Key key) {
    Sieve *sieve = shared_new(sizeof *sieve, sieve_clear);
    sieve->array = shared_ref(array);
    sieve->block_length = block_length;
    sieve->key = key_with_number(key_with_number(key, array->shape.dims[0]), block_length);
    return sieve;
}

Sieve *sieve_of_mask(const Sieve *earlier, const Array *mask, uint64_t row_bytes, Key key) {
    Sieve *sieve =
        sieve_new(mask,
                  earlier ? earlier->block_length
                          : CLAMP(BLOCK_BYTES / MAX(row_bytes, 1), SHORTEST_BLOCK, LONGEST_BLOCK),
                  key);
    sieve->earlier = shared_ref(earlier);
    return sieve;
}

Sieve *sieve_of_parts(const Array *parts, RowCount *count, Key key) {
    Sieve *sieve = sieve_new(parts, ROWS_OF_PART, key);
    sieve->count = count;
    return sieve;
}

uint64_t sieve_block_length(const Sieve *sieve) {
    return sieve->block_length;
}

static uint64_t block_count(const Sieve *sieve) {
    return divide_up(sieve->array->shape.dims[0], sieve->block_length);
}

uint64_t sieve_cost(const Sieve *sieve, const Array *rows) {
    return sieve->block_length == ROWS_OF_PART ? block_count(sieve) * PART_COST_BYTES
                                               : array_whole_cost(rows);
}

static Runs *runs_of_block(Job *job, const Sieve *sieve, uint64_t block, Error *error);

/* Adds to `spans` those of the candidates at which the mask is 1. */
static bool test_rows(Job *job, const Array *mask, const Runs *candidates, GArray *spans,
                      Error *error) {
    g_autoptr(Array) tested = array_take(mask, 0, candidates->spans);
    g_autofree uint8_t *flags = g_malloc(LONGEST_BLOCK);
    size_t run = 0;
    for (uint64_t done = 0; done < runs_length(candidates); done += LONGEST_BLOCK) {
        uint64_t count = MIN(runs_length(candidates) - done, LONGEST_BLOCK);
        if (!job_check(job, error) ||
            !array_read_range(job, tested, done, count, flags, NULL, error))
            return false;
        for (const uint8_t *at = flags; (at = memchr(at, 1, (size_t)(flags + count - at)));) {
            uint64_t position = done + (uint64_t)(at - flags);
            while (candidates->offsets[run + 1] <= position)
                run++;
            size_t most = MIN(done + count, candidates->offsets[run + 1]) - position;
            const uint8_t *stop = memchr(at, 0, most);
            uint64_t length = stop ? (uint64_t)(stop - at) : most;
            runs_append(spans, (Span){g_array_index(candidates->spans, Span, run).start + position -
                                          candidates->offsets[run],
                                      1, length});
            at += length;
        }
    }
    return true;
}

typedef struct {
    const Sieve *sieve;
    uint64_t number;
} Block;

static void *find_runs(Job *job, void *context, Error *error) {
    const Block *block = context;
    const Sieve *sieve = block->sieve;
    Job own = *job;
    own.heap_limit = 0;
    uint64_t first = block->number * sieve->block_length;
    Span all = {first, 1, MIN(sieve->block_length, sieve->array->shape.dims[0] - first)};
    if (sieve->count && !sieve->count(&own, sieve->array, block->number, &all.count, error))
        return NULL;
    g_autoptr(GArray) whole = g_array_new(false, false, sizeof(Span));
    if (all.count > 0)
        runs_append(whole, all);
    g_autoptr(Runs) candidates = sieve->earlier
                                     ? runs_of_block(&own, sieve->earlier, block->number, error)
                                     : runs_new(whole);
    if (!candidates || sieve->count)
        return g_steal_pointer(&candidates);
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    return test_rows(&own, sieve->array, candidates, spans, error) ? runs_new(spans) : NULL;
}

static Runs *runs_of_block(Job *job, const Sieve *sieve, uint64_t block, Error *error) {
    static Cache cache = CACHE_INIT_AS("rows of blocks", CACHE_PIECES);
    return cache_get(job, &cache, key_with_number(sieve->key, block), find_runs,
                     &(Block){sieve, block}, error);
}

GArray *sieve_runs(Job *job, const Sieve *sieve, uint64_t first, uint64_t count, Error *error) {
    g_autoptr(Runs) runs =
        count > 0 ? runs_of_block(job, sieve, first / sieve->block_length, error) : NULL;
    if (!runs && count > 0)
        return NULL;
    GArray *spans = g_array_new(false, false, sizeof(Span));
    for (unsigned i = 0; runs && i < runs->spans->len; i++) {
        Span part = span_clip(g_array_index(runs->spans, Span, i), first, first + count, NULL);
        if (part.count > 0)
            g_array_append_val(spans, part);
    }
    return spans;
}

struct Counted {
    Shared shared;
    Sieve *sieve;
    uint64_t *before; /* the rows before each block, and then all */
    Span extent;      /* from the first row to the last */
};

static void counted_clear(void *self) {
    shared_unref(((Counted *)self)->sieve);
    budget_free(((Counted *)self)->before);
}

static bool count_block(Job *job, void *context, uint64_t block, Error *error) {
    Counted *counted = context;
    g_autoptr(Runs) runs = runs_of_block(job, counted->sieve, block, error);
    if (runs)
        counted->before[block + 1] = runs_length(runs);
    return runs;
}

static Runs *runs_holding(Job *job, const Counted *counted, uint64_t row, Error *error) {
    return runs_of_block(job, counted->sieve,
                         last_not_above(counted->before, block_count(counted->sieve), row), error);
}

static void *count_all(Job *job, void *context, Error *error) {
    const Sieve *sieve = context;
    uint64_t blocks = block_count(sieve);
    g_autoptr(Counted) counted = shared_new(sizeof *counted, counted_clear);
    counted->sieve = shared_ref(sieve);
    counted->before = budget_new(job, blocks + 1, sizeof(uint64_t), error);
    counted->shared.bytes += sieve->array->shared.bytes;
    if (!counted->before || !scheduler_for_each(job, blocks, count_block, counted, error))
        return NULL;
    for (uint64_t block = 0; block < blocks; block++)
        counted->before[block + 1] += counted->before[block];
    counted->extent = (Span){0, 1, 0};
    if (counted->before[blocks] == 0)
        return g_steal_pointer(&counted);
    g_autoptr(Runs) first = runs_holding(job, counted, 0, error);
    g_autoptr(Runs) last =
        first ? runs_holding(job, counted, counted->before[blocks] - 1, error) : NULL;
    if (!last)
        return NULL;
    if (first->spans->len == 0 || last->spans->len == 0) {
        error_set_stale(error);
        return NULL;
    }
    counted->extent.start = g_array_index(first->spans, Span, 0).start;
    counted->extent.count = span_last(g_array_index(last->spans, Span, last->spans->len - 1)) + 1 -
                            counted->extent.start;
    return g_steal_pointer(&counted);
}

Counted *sieve_count(Job *job, const Sieve *sieve, Error *error) {
    static Cache cache = CACHE_INIT_AS("counts of rows", CACHE_COSTLY);
    if (block_count(sieve) > MOST_COUNTED_BLOCKS)
        return fail_null(error, EIO,
                         "its rows are past the limit of what can be counted; read them as csv or "
                         "tsv, or slice before choosing");
    Counted *known = cache_peek(&cache, sieve->key);
    if (known || !job_afford(job, sieve_cost(sieve, sieve->array), error))
        return known;
    Job own = *job;
    own.allowance = NULL;
    return cache_get(&own, &cache, sieve->key, count_all, (void *)sieve, error);
}

static bool read_sifted(const Array *array, const Access *access, Error *error) {
    const Taken *sifted = (const Taken *)array;
    const Counted *counted = sifted->indices;
    const uint64_t *before = counted->before;
    const Sieve *sieve = counted->sieve;
    unsigned axis = sifted->axis;
    Span want = access->want.axes[axis];
    Access part = *access;
    for (size_t block = last_not_above(before, block_count(sieve), want.start);
         before[block] <= span_last(want); block++) {
        if (!access_clip(&part, access, axis, before[block], before[block + 1]))
            continue;
        g_autoptr(Runs) runs = runs_of_block(access->job, sieve, block, error);
        if (!runs)
            return false;
        if (runs_length(runs) != before[block + 1] - before[block])
            return fail_as(error, CAUSE_TRANSIENT, ESTALE,
                           "the data has changed since it was counted");
        if (!runs_read(sifted->wrapper.inner, axis, runs, &part, error))
            return false;
    }
    return true;
}

static uint64_t sifted_cost(const Array *array, const Slab *box) {
    const Counted *counted = ((const Taken *)array)->indices;
    return divide_up(sieve_cost(counted->sieve, inner_of(array)),
                     shape_elements(&array->shape) / slab_elements(box));
}

static Array *kept_rows(const Array *array, unsigned axis, const Counted *counted) {
    uint64_t total = counted->before[block_count(counted->sieve)];
    /* Rows with no gap between them are a slice, which is planned better and keeps its indices. */
    if (counted->extent.count == total)
        return array_narrow(array, axis, counted->extent, true);
    Array *sifted = taken_new(array, axis, total, read_sifted, counted);
    sifted->cost = sifted_cost;
    return sifted;
}

/* The gaps between parts are no rows that were left out, so they take no indices. */
Array *array_sift(const Array *array, unsigned axis, const Counted *counted) {
    g_autoptr(Array) rows = kept_rows(array, axis, counted);
    return counted->sieve->count ? array_renumbered(rows) : g_steal_pointer(&rows);
}
