/* Take float32 (1000, 60000) in compressed chunks of (1000, 250), printed line by line.
 *
 *        chunk 0   chunk 1         chunk 239
 *      +---------+---------+ ... +---------+
 *      |/////////|/////////|     |/////////|  lines 0 to 172: the first band
 *      +---------+---------+ ... +---------+
 *      |         |         |     |         |  lines 173 to 345, and so on
 *
 * The usual block is one chunk of 1 MB. Each line crosses all 240, so the pass comes back to every
 * block for every line. The blocks that it goes round in this way are its band: here 240 MB.
 *
 * With a budget of 512 MiB the band fits, and each chunk is decoded once. With 64 MiB, each block
 * would be evicted before the next line came to it, and be decoded 1000 times. So the plan makes
 * the blocks thinner: 173 lines of each chunk, which fill 62% of the budget. Each chunk is then
 * decoded 6 times. */
#include "tiling.h"

#define BLOCK_BYTES MIB
#define LEAST_BLOCKS_IN_CACHE 16
#define MOST_CHUNKS_IN_BLOCK 1024
#define MOST_DECODED_FOR_BLOCK (8 * MIB)
#define BAND_PERCENT 62 /* of the budget; the rest is for the start of the next band */
/* A column of a table loads its next band whole, while the others still need their last. */
#define COLUMN_BAND_PERCENT 48

static uint64_t chunk_length(const Storage *storage, unsigned axis) {
    return CLAMP(storage->shape.dims[axis], 1, storage->chunk[axis]);
}

static uint64_t block_bytes(uint64_t cache_size) {
    return MIN(BLOCK_BYTES, cache_size / LEAST_BLOCKS_IN_CACHE);
}

void storage_choose_tile(Storage *storage, uint64_t cache_size) {
    storage->cache_size = cache_size;
    uint64_t room = MAX(block_bytes(cache_size) / storage->element_bytes, 1);
    for (unsigned axis = storage->shape.rank; axis-- > 0;) {
        uint64_t length = chunk_length(storage, axis);
        storage->tile[axis] = storage->is_divisible ? CLAMP(room, 1, length) : length;
        room /= storage->tile[axis];
    }
    /* Small chunks are joined, in the order in which they are stored. */
    room = MIN(room, MOST_CHUNKS_IN_BLOCK);
    for (unsigned axis = storage->shape.rank; axis-- > 0 && room > 1;) {
        uint64_t across = divide_up(MAX(storage->shape.dims[axis], 1), storage->tile[axis]);
        storage->tile[axis] *= MIN(across, room);
        room /= across;
    }
}

Span cut_block(Cut cut, uint64_t index) {
    uint64_t base = index - index % cut.period;
    uint64_t low = index - (index - base) % cut.length;
    return span_clip(cut.kept, low, MIN(low + cut.length, base + cut.period), NULL);
}

/* Whole chunks, as another selection may want their other parts, unless that costs more. */
static Span keep_for(const Storage *storage, unsigned axis, Span scope) {
    uint64_t chunk = chunk_length(storage, axis);
    if (!storage->is_filtered || storage->is_divisible || scope.step > chunk)
        return scope;
    uint64_t low = scope.start / chunk * chunk;
    uint64_t high = (span_last(scope) / chunk + 1) * chunk;
    return (Span){low, 1, MIN(high, storage->shape.dims[axis]) - low};
}

static uint64_t most_in_block(Cut cut, Span span) {
    return MIN(span.count, divide_up(cut.length, span.step));
}

typedef struct {
    const Storage *storage;
    const Slab *scope;
    unsigned rank;
    uint8_t order[MAX_RANK];
    Cut *cuts;
    bool has_whole_cache;
} Plan;

/* The place in the order of the slowest axis along which a block holds several wanted indices. Each
 * step along that axis brings the consumer back to the same blocks. */
static unsigned first_revisit(const Plan *plan) {
    unsigned place = 0;
    while (place < plan->rank &&
           most_in_block(plan->cuts[plan->order[place]], plan->scope->axes[plan->order[place]]) < 2)
        place++;
    return place;
}

/* The size of the band. It is one block thick along the axes up to `place` in the order, and spans
 * the whole scope along the faster ones. */
static uint64_t band_bytes(const Plan *plan, unsigned place) {
    uint64_t bytes = plan->storage->element_bytes;
    for (unsigned i = 0; i < plan->rank; i++) {
        Cut cut = plan->cuts[plan->order[i]];
        bytes =
            saturating_multiply(bytes, i <= place ? most_in_block(cut, cut.kept) : cut.kept.count);
    }
    return bytes;
}

static bool band_is_one_block(const Plan *plan, unsigned place) {
    for (unsigned i = place + 1; i < plan->rank; i++) {
        Cut cut = plan->cuts[plan->order[i]];
        if (cut_block(cut, cut.kept.start).count < cut.kept.count)
            return false;
    }
    return true;
}

/* The cache keeps one block of any size, but not one for each column of a table. */
static bool is_only_block(const Plan *plan, unsigned place) {
    return plan->has_whole_cache && band_is_one_block(plan, place);
}

static void thin_axis(const Plan *plan, unsigned place, uint64_t room) {
    unsigned axis = plan->order[place];
    Cut *cut = &plan->cuts[axis];
    uint64_t per_index = band_bytes(plan, place) / most_in_block(*cut, cut->kept);
    uint64_t length = MAX(room / per_index, 1) * cut->kept.step;
    uint64_t chunk = chunk_length(plan->storage, axis);
    cut->period = length < chunk ? chunk : length / chunk * chunk;
    cut->length = MIN(length, cut->period);
}

/* Thin blocks are made longer again, on the axes where that adds nothing to the band. */
static void lengthen(const Plan *plan, unsigned place, uint64_t cache_size) {
    const Storage *storage = plan->storage;
    uint64_t bytes = storage->element_bytes;
    uint64_t decoded = storage->element_bytes;
    uint64_t chunks = 1;
    for (unsigned axis = 0; axis < plan->rank; axis++) {
        Cut cut = plan->cuts[axis];
        uint64_t chunk = chunk_length(storage, axis);
        bytes *= most_in_block(cut, cut.kept);
        chunks *= divide_up(cut.length, chunk);
        decoded = saturating_multiply(decoded, MAX(cut.length, chunk));
    }
    uint64_t room = MIN(block_bytes(cache_size) / bytes, MOST_CHUNKS_IN_BLOCK / chunks);
    if (storage->is_filtered)
        room = MIN(room, MOST_DECODED_FOR_BLOCK / decoded);
    for (unsigned i = plan->rank; i-- > place + 1 && room > 1;) {
        Cut *cut = &plan->cuts[plan->order[i]];
        uint64_t across = divide_up(storage->shape.dims[plan->order[i]], cut->length);
        cut->period = cut->length *= MIN(across, room);
        room /= across;
    }
}

/* When lines cross more chunks than the cache holds, a plain LRU would load every chunk again for
 * every line. Instead the blocks hold as many lines of their chunks as do fit. */
static void cut_bands(const Plan *plan, uint64_t budget) {
    uint64_t room = budget / 100 * BAND_PERCENT;
    unsigned place = first_revisit(plan);
    if (place == plan->rank || band_bytes(plan, place) <= room || is_only_block(plan, place))
        return;
    if (band_is_one_block(plan, place))
        room = budget / 100 * COLUMN_BAND_PERCENT;
    for (unsigned axis = 0; axis < plan->rank; axis++)
        plan->cuts[axis].kept = plan->scope->axes[axis];
    while (place < plan->rank && band_bytes(plan, place) > room && !is_only_block(plan, place)) {
        thin_axis(plan, place, room);
        unsigned next = first_revisit(plan);
        if (next == place)
            break;
        place = next;
    }
    lengthen(plan, place, budget);
}

static Plan plan_usual_blocks(const Storage *storage, const Access *access, Cut *cuts) {
    Plan plan = {storage, &access->scope, storage->shape.rank, .cuts = cuts,
                 .has_whole_cache = access->budget >= storage->cache_size};
    for (unsigned i = 0, placed = 0; i < access->scope.rank; i++)
        if (access->order[i] < plan.rank)
            plan.order[placed++] = access->order[i];
    for (unsigned axis = 0; axis < plan.rank; axis++)
        cuts[axis] = (Cut){storage->tile[axis], storage->tile[axis],
                           keep_for(storage, axis, access->scope.axes[axis])};
    return plan;
}

void tiling_plan(const Storage *storage, const Access *access, Cut *cuts) {
    Plan plan = plan_usual_blocks(storage, access, cuts);
    if (!access->by_grain)
        cut_bands(&plan, access->budget);
}

uint64_t tiling_band(const Storage *storage, const Access *access, const Cut *cuts,
                     const Slab *part) {
    uint64_t band = 0;
    for (unsigned i = 0; i < access->scope.rank; i++) {
        unsigned axis = access->order[i];
        if (axis >= storage->shape.rank)
            continue;
        band =
            band * storage->shape.dims[axis] + cut_block(cuts[axis], part->axes[axis].start).start;
        if (most_in_block(cuts[axis], access->scope.axes[axis]) > 1)
            break;
    }
    return band;
}

uint64_t tiling_need(const Storage *storage, const Access *access, bool *is_one_block) {
    Cut cuts[MAX_RANK];
    Plan plan = plan_usual_blocks(storage, access, cuts);
    unsigned place = access->by_grain ? plan.rank : first_revisit(&plan);
    uint64_t bytes = band_bytes(&plan, place);
    *is_one_block = plan.has_whole_cache && band_is_one_block(&plan, place);
    if (plan.has_whole_cache && bytes <= 2 * block_bytes(storage->cache_size))
        return 0;
    uint64_t parts = storage->cache_size / MAX(access->budget, 1);
    return saturating_multiply(saturating_multiply(bytes, 100) / BAND_PERCENT, parts);
}
