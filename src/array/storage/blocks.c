/* The cache of decoded blocks, which every view and handle shares. */
#include "fetch.h"
#include "h5mount/cache.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"
#include "h5mount/share.h"
#include "ring.h"

#define MOST_PUT_OFF 8
#define LARGE_BLOCK_BYTES (2 * MIB)
#define LEAST_BYTES_AHEAD (256 * KIB) /* A smaller block is soon decoded by whoever needs it. */
#define PARTS_OF_A_GLANCE 6 /* So many are made ahead for a reader that wants only the start. */
#define LARGE_BLOCKS_IN_BUDGET 6
#define COSTLY_READ_BYTES (8 * MIB)
#define LEAST_HEAP_LIMIT (2 * MIB)
#define HEAP_MARGIN 4 /* A block with this many times the expected heap is split. */

typedef struct {
    Shared shared;
    Memory elements;
    Buffer heap;
} Block;
DEFINE_SHARED(Block)

typedef struct {
    const Stored *stored;
    Ring *ring; /* or NULL */
    Slab slab;
    bool was_loaded;
} BlockLoad;

static Cache blocks = CACHE_INIT_AS("blocks", CACHE_BLOCKS);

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
                       .name = stored->fields,
                       .by_address = stored->by_address,
                       .element_size = stored->element->size,
                       .encoded_type = stored->encoded_type.data,
                       .encoded_type_length = stored->encoded_type.length};
    uint64_t expected = count * (stored->storage.element_bytes - request.element_size);
    if (count > 1 && stored->element->variable)
        request.heap_limit = CLAMP(HEAP_MARGIN * expected, LEAST_HEAP_LIMIT, MAX_HEAP_BYTES);
    g_autofree uint8_t *given = NULL;
    bool has_extents = stored->extents && dataset->description.layout != LAYOUT_CHUNKED;
    if (has_extents && request.encoded_type_length == 0) {
        memory_allocate(&block->elements, count * request.element_size);
        return extents_read(job, stored->extents, slab, block->elements.data, error);
    }
    if (has_extents) {
        request.given_length = count * dataset->description.type->size;
        request.given = given = g_malloc(request.given_length);
        if (!extents_read(job, stored->extents, slab, given, error))
            return false;
    }
    return pool_read(job, dataset->file, &request, &block->elements, &block->heap, error) &&
           (values_check(stored->element, block->elements.data, count, &block->heap) ||
            fail_on_reply(error));
}

/* The block itself, and a reader's two copies of the chunk: before a filter and after it. */
static uint64_t bytes_to_load(const Storage *storage, const Slab *slab) {
    uint64_t chunk = storage->is_filtered ? storage->element_bytes : 0;
    for (unsigned axis = 0; axis < storage->shape.rank; axis++)
        chunk = saturating_multiply(chunk, MIN(storage->chunk[axis], storage->shape.dims[axis]));
    return slab_elements(slab) * storage->element_bytes + 2 * MIN(chunk, MAX_CHUNK_BYTES);
}

static Key key_of(const BlockLoad *load) {
    return key_with_bytes(load->stored->key, load->slab.axes, load->slab.rank * sizeof(Span));
}

static void *load_block(Job *job, void *context, Error *error) {
    BlockLoad *load = context;
    g_autoptr(Block) block = shared_new(sizeof *block, block_clear);
    load->was_loaded = true;
    stats.misses++;
    uint64_t bytes = bytes_to_load(&load->stored->storage, &load->slab);
    if (!job_check(job, error) || !budget_reserve(job, bytes, error))
        return NULL;

    bool is_filled = fill_block(job, load->stored, &load->slab, block, error);
    budget_release(bytes);
    if (!is_filled)
        return NULL;
    block->shared.bytes += block->elements.length + block->heap.capacity;
    if (load->ring)
        ring_add(load->ring, &blocks, key_of(load), &load->slab, block->shared.bytes);
    return g_steal_pointer(&block);
}

static void choose_block(BlockLoad *load, const Cut *cuts, const Slab *part) {
    load->slab.rank = load->stored->storage.shape.rank;
    for (unsigned axis = 0; axis < load->slab.rank; axis++) {
        Span *span = &load->slab.axes[axis];
        *span = cut_block(cuts[axis], part->axes[axis].start);
        span->step = span->count > 1 ? span->step : 1;
    }
}

/* A read of the whole dataset may have left a block that holds this part too. */
static Block *peek_usual_block(BlockLoad *load, const Slab *part) {
    const Storage *storage = &load->stored->storage;
    BlockLoad usual = {.stored = load->stored, .slab.rank = storage->shape.rank};
    for (unsigned axis = 0; axis < usual.slab.rank; axis++) {
        Cut cut = {storage->tile[axis], storage->tile[axis], {0, 1, storage->shape.dims[axis]}};
        usual.slab.axes[axis] = cut_block(cut, part->axes[axis].start);
        if (span_last(part->axes[axis]) > span_last(usual.slab.axes[axis]))
            return NULL;
    }
    Block *block = cache_peek(&blocks, key_of(&usual));
    if (block)
        load->slab = usual.slab;
    return block;
}

/* Fetching comes before the load, so that no other thread which wants the block waits for it. */
static Block *get_block(Job *job, BlockLoad *load, const Access *access, Error *error) {
    Key key = key_of(load);
    if (load->stored->fetches && !cache_is_loading(&blocks, key)) {
        Block *block = cache_peek(&blocks, key);
        if (block)
            return block;
        fetch_ahead(job, load->stored, access, &load->slab);
    }
    return cache_get(job, &blocks, key, load_block, load, error);
}

typedef struct {
    Shared shared;
    BlockLoad load;
    Access access; /* only its boxes and order */
    Share *share;  /* of the pass, on whose behalf the block is fetched */
} LoadAhead;

static void load_ahead_clear(void *self) {
    shared_unref((void *)((LoadAhead *)self)->load.stored);
    shared_unref(((LoadAhead *)self)->load.ring);
    shared_unref(((LoadAhead *)self)->share);
}

static void load_ahead(Job *job, void *ahead, uint64_t unused G_GNUC_UNUSED) {
    BlockLoad *load = &((LoadAhead *)ahead)->load;
    Error ignored;
    job->share = ((LoadAhead *)ahead)->share;
    if (!cache_is_loading(&blocks, key_of(load)) &&
        !(load->ring && ring_has_passed(load->ring, &load->slab)))
        shared_unref(get_block(job, load, &((LoadAhead *)ahead)->access, &ignored));
}

/* The threads that read ahead would all wait for one block, while a single core decoded it. So the
 * first of them to come to a block has the next decoded meanwhile. */
static void queue_next_block(const BlockLoad *load, const Access *access, const Cut *cuts,
                             const Slab *part, uint64_t least_bytes) {
    uint64_t bytes = slab_elements(&load->slab) * load->stored->storage.element_bytes;
    if (access->job->priority != PRIORITY_BACKGROUND || bytes < least_bytes ||
        bytes > access->budget / LARGE_BLOCKS_IN_BUDGET)
        return;
    Slab next = *part;
    bool has_next = false;
    bool is_shared = bytes >= LARGE_BLOCK_BYTES; /* Other reads of the pass will wait for it. */
    for (unsigned i = part->rank; i-- > 0;) {
        unsigned axis = access->order[i];
        if (axis >= load->slab.rank)
            continue;
        Span scope = access->scope.axes[axis];
        Span held = load->slab.axes[axis];
        if (part->axes[axis].start != span_clip(scope, held.start, UNLIMITED, NULL).start)
            return;
        Span rest = span_clip(scope, span_last(held) + 1, UNLIMITED, NULL);
        if (rest.count > 0 && !has_next)
            next.axes[axis] = rest;
        has_next |= rest.count > 0;
        is_shared |=
            span_clip(scope, span_last(part->axes[axis]) + 1, span_last(held) + 1, NULL).count > 0;
    }
    if (!has_next || !is_shared)
        return;
    LoadAhead *ahead = shared_new(sizeof *ahead, load_ahead_clear);
    ahead->load.stored = shared_ref(load->stored);
    ahead->load.ring = shared_ref(load->ring);
    ahead->access = *access;
    ahead->share = shared_ref(access->job->share);
    choose_block(&ahead->load, cuts, &next);
    scheduler_add(access->job, WORK_DECODE_AHEAD, load_ahead, ahead, 0);
    shared_unref(ahead);
}

/* One read, as it is planned. */
typedef struct {
    const Stored *stored;
    Access access; /* with the budget that was granted */
    Cut cuts[MAX_RANK];
    Ring *ring;
    bool pins;        /* the pass uses one block at a time, and keeps it between reads */
    bool fills_share; /* two of its bands may not fit the cache */
} ReadPlan;

static bool copy_from_block(const ReadPlan *plan, const Slab *part, Slab held, const Block *block,
                            Error *error) {
    const Access *access = &plan->access;
    const Array *array = &plan->stored->array;
    if (!access->out)
        return true;
    for (; held.rank < part->rank; held.rank++)
        held.axes[held.rank] = (Span){0, 1, array->shape.dims[held.rank]};
    access_copy(array, access, part, &held, block->elements.data, block->heap.data);
    return access_check_heap(access, error);
}

/* Finds an axis and an index at which to cut a block that failed, if a half of it may not fail. */
static bool find_cut(const Storage *storage, const Slab *block, ErrorCause cause, unsigned *axis,
                     uint64_t *at) {
    if (cause != CAUSE_TOO_LARGE && cause != CAUSE_BAD_CHUNK)
        return false;
    for (*axis = 0; *axis < block->rank; (*axis)++) {
        uint64_t unit = cause == CAUSE_BAD_CHUNK ? storage->chunk[*axis] : 1;
        uint64_t first = block->axes[*axis].start / unit;
        uint64_t last = span_last(block->axes[*axis]) / unit;
        *at = (first + last + 1) / 2 * unit;
        if (first < last)
            return true;
    }
    return false;
}

static bool fail_for_good(const Storage *storage, const Slab *block, Error *error) {
    if (error->cause == CAUSE_BAD_CHUNK && block->rank > 0) {
        uint64_t first = block->axes[0].start / storage->chunk[0] * storage->chunk[0];
        uint64_t end = MIN(first + storage->chunk[0], storage->shape.dims[0]);
        size_t used = strlen(error->text);
        g_snprintf(error->text + used, sizeof error->text - used,
                   "; rows %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT " are lost", first,
                   end - 1);
    }
    if (error->cause == CAUSE_BAD_CHUNK || error->cause == CAUSE_TOO_LARGE)
        error->cause = CAUSE_OTHER;
    return false;
}

/* `block` has failed with `error`. Its halves are blocks in their own right, and are cached. */
static bool read_from_halves(const ReadPlan *plan, const Slab *part, const Slab *block,
                             Error *error) {
    unsigned axis = 0;
    uint64_t at = 0;
    if (!find_cut(&plan->stored->storage, block, error->cause, &axis, &at))
        return fail_for_good(&plan->stored->storage, block, error);
    const uint64_t edges[] = {0, at, UNLIMITED};
    for (unsigned half = 0; half < 2; half++) {
        BlockLoad load = {.stored = plan->stored, .slab = *block};
        Slab within = *part;
        load.slab.axes[axis] = span_clip(block->axes[axis], edges[half], edges[half + 1], NULL);
        within.axes[axis] = span_clip(part->axes[axis], edges[half], edges[half + 1], NULL);
        if (within.axes[axis].count == 0)
            continue;
        g_autoptr(Block) loaded =
            cache_get(plan->access.job, &blocks, key_of(&load), load_block, &load, error);
        if (!(loaded ? copy_from_block(plan, &within, load.slab, loaded, error)
                     : read_from_halves(plan, &within, &load.slab, error)))
            return false;
    }
    return true;
}

bool blocks_try(Job *job, const Stored *stored, const Slab *slab, Error *error) {
    g_autoptr(Block) block = load_block(job, &(BlockLoad){.stored = stored, .slab = *slab}, error);
    if (block)
        return true;
    unsigned axis = 0;
    uint64_t at = 0;
    if (!find_cut(&stored->storage, slab, error->cause, &axis, &at))
        return fail_for_good(&stored->storage, slab, error);
    Slab halves[] = {*slab, *slab};
    halves[0].axes[axis] = span_clip(slab->axes[axis], 0, at, NULL);
    halves[1].axes[axis] = span_clip(slab->axes[axis], at, UNLIMITED, NULL);
    return blocks_try(job, stored, &halves[0], error) && blocks_try(job, stored, &halves[1], error);
}

static bool read_part(const ReadPlan *plan, const Slab *part, Error *error) {
    const Stored *stored = plan->stored;
    const Access *access = &plan->access;
    const Cut *cuts = plan->cuts;
    if (plan->fills_share &&
        !share_reach_band(access->job, tiling_band(&stored->storage, access, cuts, part),
                          !access->out, error))
        return false;
    BlockLoad load = {.stored = stored, .ring = plan->ring};
    g_autoptr(Block) block = peek_usual_block(&load, part);
    if (!block)
        choose_block(&load, cuts, part);
    const Progress *progress = access->job->progress;
    bool goes_far = progress && progress->part >= PARTS_OF_A_GLANCE;
    queue_next_block(&load, access, cuts, part,
                     goes_far && access->out && !plan->fills_share ? LEAST_BYTES_AHEAD
                                                                   : LARGE_BLOCK_BYTES);
    /* The block that was pinned is finished with, and may have to make room for this one. */
    if (!block && plan->pins && !(block = cache_peek(&blocks, key_of(&load))))
        share_pin(access->job, NULL);
    if (!block && !(block = get_block(access->job, &load, access, error)))
        return read_from_halves(plan, part, &load.slab, error);
    if (plan->pins)
        share_pin(access->job, block);
    stats.hits += !load.was_loaded;
    return copy_from_block(plan, part, load.slab, block, error);
}

static bool is_being_loaded(const Stored *stored, const Cut *cuts, const Slab *part) {
    BlockLoad load = {.stored = stored};
    choose_block(&load, cuts, part);
    return cache_is_loading(&blocks, key_of(&load));
}

static bool read_parts(ReadPlan *plan, Error *error) {
    const Stored *stored = plan->stored;
    const Access *access = &plan->access;
    Cut *cuts = plan->cuts;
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
            if (!read_part(plan, &put_off[taken++ % MOST_PUT_OFF], error))
                return false;
        if (is_being_loaded(stored, cuts, &part))
            put_off[added++ % MOST_PUT_OFF] = part;
        else if (!read_part(plan, &part, error))
            return false;
    } while (slab_next_part(position, counts, &access->want));
    while (taken < added)
        if (!read_part(plan, &put_off[taken++ % MOST_PUT_OFF], error))
            return false;
    return true;
}

/* A failure is left for the read itself, which may need only a sound part of the block. */
static bool load_parts(Job *job, void *context, uint64_t unused G_GNUC_UNUSED, Error *error) {
    ReadPlan plan = *(const ReadPlan *)context;
    plan.access.job = job;
    plan.access.out = NULL;
    plan.fills_share = plan.pins = false;
    return read_parts(&plan, error) || job_check(job, error);
}

static bool starts_in_cache(const ReadPlan *plan) {
    Slab corner = plan->access.want;
    for (unsigned axis = 0; axis < corner.rank; axis++)
        corner.axes[axis].count = 1;
    g_autoptr(Block) block = peek_usual_block(&(BlockLoad){.stored = plan->stored}, &corner);
    return block;
}

/* The first line of a transposed array may cross every chunk, and nothing is read ahead of a first
 * line. So where a caller waits for many blocks that the cache has room for, all cores load them.
 */
static bool read_planned(ReadPlan *plan, Error *error) {
    const Access *access = &plan->access;
    uint64_t cost = access->job->priority == PRIORITY_CALLER && !plan->ring && !access->by_grain &&
                            plan->stored->storage.is_filtered
                        ? array_cost(&plan->stored->array, &access->want)
                        : 0;
    return (cost < COSTLY_READ_BYTES || cost > access->budget / 2 || starts_in_cache(plan) ||
            scheduler_for_each(access->job, scheduler_cores(), load_parts, plan, error)) &&
           read_parts(plan, error);
}

bool blocks_read(const Stored *stored, const Access *access, Error *error) {
    ReadPlan plan = {.stored = stored, .access = *access};
    Demand claim = {0};
    uint64_t need = claim.bytes = tiling_need(&stored->storage, access, &claim.is_one_block);
    g_autoptr(Ring) ring = ring_of(stored, access, need);
    plan.ring = ring;
    if (need == 0)
        return read_planned(&plan, error);
    if (!share_enter(access->job, &claim, error))
        return false;
    /* A column has a part of the whole budget, and gets the same part of what was granted. */
    uint64_t columns = divide_up(budget_total(), MAX(access->budget, 1));
    if (claim.bytes < budget_total())
        plan.access.budget = claim.bytes / columns;
    plan.pins = claim.is_one_block && claim.bytes == budget_total();
    plan.fills_share = columns == 1 && !access->by_grain && need > claim.bytes / 2;
    bool done = read_planned(&plan, error);
    share_leave(access->job, &claim);
    return done;
}
