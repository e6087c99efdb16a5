/* What the reductions of one pass share: the tiles that they made last, and the turn to make one.
 */
#include "reduced.h"

#include "h5mount/cache.h"
#include "h5mount/share.h"

#define MOST_KEPT_TILES 64

typedef struct {
    Shared shared;
    GQueue recent; /* of tiles, the latest first */
    uint64_t recent_bytes;
} Workshop;
DEFINE_SHARED(Workshop)

/* The lock guards `busy` and every Workshop. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static GHashTable *busy;

static void workshop_clear(void *self) {
    g_queue_clear_full(&((Workshop *)self)->recent, (GDestroyNotify)shared_unref);
}

static void *workshop_new(Job *job G_GNUC_UNUSED, void *unused G_GNUC_UNUSED,
                          Error *error G_GNUC_UNUSED) {
    return shared_new(sizeof(Workshop), workshop_clear);
}

static uint64_t bytes_of(const Array *tile) {
    return shape_elements(&tile->shape) * tile->type->size;
}

void workshop_keep(Job *job, Array *tile) {
    static Cache cache = CACHE_INIT_AS("tiles being read", CACHE_COSTLY);
    g_autoptr(Workshop) workshop =
        cache_get(job, &cache, key_with_number((Key){0}, (uintptr_t)job->share), workshop_new, NULL,
                  &(Error){0});
    if (!workshop)
        return;
    share_hold(job, workshop);
    LOCKED(&lock);
    if (!g_queue_remove(&workshop->recent, tile))
        workshop->recent_bytes += bytes_of(shared_ref(tile));
    g_queue_push_head(&workshop->recent, tile);
    while (workshop->recent.length >
           (workshop->recent_bytes > budget_total() / 2 ? 2 : MOST_KEPT_TILES)) {
        g_autoptr(Array) oldest = g_queue_pop_tail(&workshop->recent);
        workshop->recent_bytes -= bytes_of(oldest);
    }
}

bool workshop_enter(Job *job, Key *stage, Error *error) {
    LOCKED(&lock);
    busy = busy ?: key_table_new();
    while (g_hash_table_contains(busy, stage))
        if (!job_wait(job, &freed, &lock, error))
            return false;
    return g_hash_table_add(busy, stage);
}

void workshop_leave(const Key *stage) {
    LOCKED(&lock);
    g_hash_table_remove(busy, stage);
    pthread_cond_broadcast(&freed);
}
