#include "ring.h"

#include "h5mount/share.h"

#define FITTING_PERCENT 75 /* of the budget, which other things want too */
#define KEPT_PERCENT 60
#define BANDS_IN_RING 4
#define LEAD_BYTES (16 * MIB) /* twice as much as workers read ahead */

typedef struct {
    Key key;
    uint64_t bytes;
    uint64_t start; /* along the slowest axis */
} Loaded;

struct Ring {
    Shared shared;
    Key data;
    uint64_t pass, room;
    /* Blocks that start before this index of the slowest axis stay, and take no part in it. */
    unsigned axis;
    uint64_t kept_below;
    pthread_mutex_t lock; /* guards the rest. No other is taken while it is held. */
    GQueue blocks;
    uint64_t bytes;
    bool has_turned;
    uint64_t furthest_dropped; /* the start of such a block */
};

/* The last pass over some data that dropped blocks. */
typedef struct {
    Shared shared;
    uint64_t pass;
} Trace;
DEFINE_SHARED(Trace)

static Cache rings = CACHE_INIT("rings");
static Cache traces = CACHE_INIT("traces of passes");

static void ring_clear(void *self) {
    g_queue_clear_full(&((Ring *)self)->blocks, g_free);
}

typedef struct {
    const Stored *stored;
    const Access *access;
    uint64_t pass, room, scope_bytes;
} RingPlan;

/* Data that is gone through twice will be a third time. Then the start of it is worth keeping,
 * whereas the blocks that were used last would each be evicted just before their turn. */
static void *make_ring(Job *job, void *context, Error *error G_GNUC_UNUSED) {
    const RingPlan *plan = context;
    const Access *access = plan->access;
    Ring *ring = shared_new(sizeof *ring, ring_clear);
    pthread_mutex_init(&ring->lock, NULL);
    ring->data = plan->stored->key;
    ring->pass = plan->pass;
    ring->room = plan->room;
    for (unsigned i = access->scope.rank; i-- > 0;)
        if (access->order[i] < plan->stored->storage.shape.rank &&
            access->scope.axes[access->order[i]].count > 1)
            ring->axis = access->order[i];
    g_autoptr(Trace) trace = cache_peek(&traces, ring->data);
    uint64_t kept = access->budget / 100 * KEPT_PERCENT;
    Span span = access->scope.axes[ring->axis];
    if (((trace && trace->pass != ring->pass) || share_is_measuring(job->share)) &&
        kept > ring->room)
        ring->kept_below =
            span.start + span.step * (uint64_t)((double)span.count * (double)(kept - ring->room) /
                                                (double)plan->scope_bytes);
    return ring;
}

Ring *ring_of(const Stored *stored, const Access *access, uint64_t band_bytes) {
    uint64_t pass = share_pass_number(access->job->share);
    if (pass == 0)
        return NULL;
    uint64_t scope_bytes = array_cost(&stored->array, &access->scope);
    uint64_t block_bytes = stored->storage.element_bytes;
    for (unsigned axis = 0; axis < stored->storage.shape.rank; axis++)
        block_bytes = saturating_multiply(block_bytes, stored->storage.tile[axis]);
    uint64_t columns = divide_up(budget_total(), MAX(access->budget, 1));
    uint64_t room =
        saturating_add(saturating_multiply(MAX(band_bytes / columns, block_bytes), BANDS_IN_RING),
                       LEAD_BYTES / columns);
    if (scope_bytes <= access->budget / 100 * FITTING_PERCENT || room > access->budget / 2)
        return NULL;
    return cache_get(access->job, &rings, key_with_number(stored->key, pass), make_ring,
                     &(RingPlan){stored, access, pass, room, scope_bytes}, &(Error){0});
}

static Loaded *take_surplus(Ring *ring, bool *is_first) {
    LOCKED(&ring->lock);
    Loaded *oldest = ring->bytes > ring->room && ring->blocks.length > 1
                         ? g_queue_pop_head(&ring->blocks)
                         : NULL;
    if (oldest) {
        ring->bytes -= oldest->bytes;
        *is_first |= !ring->has_turned;
        ring->has_turned = true;
        ring->furthest_dropped = MAX(ring->furthest_dropped, oldest->start);
    }
    return oldest;
}

void ring_add(Ring *ring, Cache *cache, Key key, const Slab *block, uint64_t bytes) {
    Loaded loaded = {key, bytes, block->axes[ring->axis].start};
    if (loaded.start < ring->kept_below)
        return;
    pthread_mutex_lock(&ring->lock);
    g_queue_push_tail(&ring->blocks, g_memdup2(&loaded, sizeof loaded));
    ring->bytes += bytes;
    pthread_mutex_unlock(&ring->lock);
    bool is_first = false;
    for (Loaded *oldest; (oldest = take_surplus(ring, &is_first)); g_free(oldest))
        cache_drop(cache, oldest->key);
    if (!is_first)
        return;
    g_autoptr(Trace) trace = shared_new(sizeof *trace, NULL);
    trace->pass = ring->pass;
    cache_put(&traces, ring->data, trace);
}

bool ring_has_passed(Ring *ring, const Slab *block) {
    LOCKED(&ring->lock);
    return ring->has_turned && block->axes[ring->axis].start <= ring->furthest_dropped;
}
