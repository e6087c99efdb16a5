/* The cache of decoded blocks, which every view and handle shares. */
#include "h5mount/cache.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"
#include "stored.h"

#define MOST_PUT_OFF 8
#define SMALL_BLOCK_BYTES (4 * KIB)
#define LARGE_BLOCK_BYTES (2 * MIB)
#define LARGE_BLOCKS_IN_BUDGET 6

typedef struct {
    Shared shared;
    Memory elements;
    Buffer heap;
} Block;
DEFINE_SHARED(Block)

typedef struct {
    const Stored *stored;
    Slab slab;
    bool was_loaded;
} Wanted;

static Cache blocks = CACHE_INIT("blocks");

static void set_budget(void) {
    blocks.budget = settings.cache_size;
    blocks.most_entries =
        MIN(MAX(settings.cache_size / SMALL_BLOCK_BYTES, blocks.most_entries), UINT_MAX);
}

static void block_clear(void *self) {
    Block *block = self;
    memory_clear(&block->elements);
    buffer_clear(&block->heap);
}

static bool fill_block(Job *job, const Stored *stored, const Slab *slab, Block *block,
                       Error *error) {
    const Object *dataset = stored->dataset;
    uint64_t count = slab_elements(slab);
    Request request = {.kind = REQUEST_READ,
                       .address_count = 1,
                       .addresses = &dataset->description.address,
                       .slab = *slab,
                       .element_size = stored->element->size,
                       .encoded_type = stored->encoded_type.data,
                       .encoded_type_length = stored->encoded_type.length};
    g_autofree uint8_t *given = NULL;
    if (stored->extents && request.encoded_type_length == 0) {
        memory_allocate(&block->elements, count * request.element_size);
        return extents_read(stored->extents, slab, block->elements.data, error);
    }
    if (stored->extents) {
        request.given_length = count * dataset->description.type->size;
        request.given = given = g_malloc(request.given_length);
        if (!extents_read(stored->extents, slab, given, error))
            return false;
    }
    return pool_read(job, dataset->file, &request, &block->elements, &block->heap, error) &&
           (values_check(stored->element, block->elements.data, count, &block->heap) ||
            fail_on_reply(error));
}

static void *load_block(Job *job, void *context, Error *error) {
    Wanted *wanted = context;
    g_autoptr(Block) block = shared_new(sizeof *block, block_clear);
    wanted->was_loaded = true;
    stats.misses++;
    if (!fill_block(job, wanted->stored, &wanted->slab, block, error))
        return NULL;
    block->shared.bytes += block->elements.length + block->heap.capacity;
    return g_steal_pointer(&block);
}

static Key key_of(const Wanted *wanted) {
    return key_with_bytes(wanted->stored->key, wanted->slab.axes, wanted->slab.rank * sizeof(Span));
}

static void choose_block(Wanted *wanted, const Cut *cuts, const Slab *part) {
    wanted->slab.rank = wanted->stored->storage.shape.rank;
    for (unsigned axis = 0; axis < wanted->slab.rank; axis++) {
        Span *span = &wanted->slab.axes[axis];
        *span = cut_block(cuts[axis], part->axes[axis].start);
        span->step = span->count > 1 ? span->step : 1;
    }
}

/* A read of the whole dataset may have left a block that holds this part too. */
static Block *peek_usual_block(Wanted *wanted, const Slab *part) {
    const Storage *storage = &wanted->stored->storage;
    Wanted usual = {.stored = wanted->stored, .slab.rank = storage->shape.rank};
    for (unsigned axis = 0; axis < usual.slab.rank; axis++) {
        Cut cut = {storage->tile[axis], storage->tile[axis], {0, 1, storage->shape.dims[axis]}};
        usual.slab.axes[axis] = cut_block(cut, part->axes[axis].start);
        if (span_last(part->axes[axis]) > span_last(usual.slab.axes[axis]))
            return NULL;
    }
    Block *block = cache_peek(&blocks, key_of(&usual));
    if (block)
        wanted->slab = usual.slab;
    return block;
}

typedef struct {
    Shared shared;
    Wanted wanted;
} Forecast;

static void forecast_clear(void *self) {
    shared_unref((void *)((Forecast *)self)->wanted.stored);
}

static void load_forecast(Job *job, void *forecast, uint64_t unused G_GNUC_UNUSED) {
    Wanted *wanted = &((Forecast *)forecast)->wanted;
    Error ignored;
    if (!cache_is_loading(&blocks, key_of(wanted)))
        shared_unref(cache_get(job, &blocks, key_of(wanted), load_block, wanted, &ignored));
}

/* Read-ahead covers a few megabytes, so its threads would all wait for one large block. The first
 * of them to come to one has the next decoded meanwhile. */
static void foresee_next(const Wanted *wanted, const Access *access, const Cut *cuts,
                         const Slab *part) {
    uint64_t bytes = slab_elements(&wanted->slab) * wanted->stored->storage.element_bytes;
    if (access->job->priority != PRIORITY_BACKGROUND || bytes < LARGE_BLOCK_BYTES ||
        bytes > access->budget / LARGE_BLOCKS_IN_BUDGET)
        return;
    Slab next = *part;
    bool has_next = false;
    for (unsigned i = part->rank; i-- > 0;) {
        unsigned axis = access->order[i];
        if (axis >= wanted->slab.rank)
            continue;
        Span scope = access->scope.axes[axis];
        Span held = wanted->slab.axes[axis];
        if (part->axes[axis].start != span_clip(scope, held.start, UNLIMITED, NULL).start)
            return;
        Span rest = span_clip(scope, span_last(held) + 1, UNLIMITED, NULL);
        if (rest.count > 0 && !has_next)
            next.axes[axis] = rest;
        has_next |= rest.count > 0;
    }
    if (!has_next)
        return;
    Forecast *forecast = shared_new(sizeof *forecast, forecast_clear);
    forecast->wanted.stored = shared_ref(wanted->stored);
    choose_block(&forecast->wanted, cuts, &next);
    scheduler_add(WORK_DECODE_AHEAD, load_forecast, forecast, 0);
    shared_unref(forecast);
}

static bool read_part(const Stored *stored, const Access *access, const Cut *cuts, const Slab *part,
                      Error *error) {
    Wanted wanted = {.stored = stored};
    g_autoptr(Block) block = peek_usual_block(&wanted, part);
    if (!block)
        choose_block(&wanted, cuts, part);
    foresee_next(&wanted, access, cuts, part);
    if (!block &&
        !(block = cache_get(access->job, &blocks, key_of(&wanted), load_block, &wanted, error)))
        return false;
    stats.hits += !wanted.was_loaded;
    for (Slab *held = &wanted.slab; held->rank < part->rank; held->rank++)
        held->axes[held->rank] = (Span){0, 1, stored->array.shape.dims[held->rank]};
    if (access->out)
        access_copy(&stored->array, access, part, &wanted.slab, block->elements.data,
                    block->heap.data);
    return true;
}

static bool is_being_loaded(const Stored *stored, const Cut *cuts, const Slab *part) {
    Wanted wanted = {.stored = stored};
    choose_block(&wanted, cuts, part);
    return cache_is_loading(&blocks, key_of(&wanted));
}

bool blocks_read(const Stored *stored, const Access *access, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_budget);
    Cut cuts[MAX_RANK];
    tiling_plan(&stored->storage, access, cuts);

    /* Threads that want the same blocks share the work: each passes over what another is loading,
     * and comes back to it a little later. */
    Slab put_off[MOST_PUT_OFF];
    size_t added = 0;
    size_t taken = 0;
    uint64_t position[MAX_RANK] = {0};
    uint64_t counts[MAX_RANK];
    Slab part = access->want;
    do {
        for (unsigned axis = 0; axis < part.rank; axis++) {
            Span want = access->want.axes[axis];
            uint64_t first = want.start + position[axis] * want.step;
            if (axis < stored->storage.shape.rank)
                part.axes[axis] =
                    span_clip(want, first, span_last(cut_block(cuts[axis], first)) + 1, NULL);
            counts[axis] = part.axes[axis].count;
        }
        while (taken < added && (added - taken == MOST_PUT_OFF ||
                                 !is_being_loaded(stored, cuts, &put_off[taken % MOST_PUT_OFF])))
            if (!read_part(stored, access, cuts, &put_off[taken++ % MOST_PUT_OFF], error))
                return false;
        if (is_being_loaded(stored, cuts, &part))
            put_off[added++ % MOST_PUT_OFF] = part;
        else if (!read_part(stored, access, cuts, &part, error))
            return false;
    } while (slab_next_part(position, counts, &access->want));
    while (taken < added)
        if (!read_part(stored, access, cuts, &put_off[taken++ % MOST_PUT_OFF], error))
            return false;
    return true;
}
