#include "workshop.h"

#include "h5mount/cache.h"
#include "h5mount/share.h"

struct Workshop {
    Shared shared;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t freed;
    bool is_in_use;
    GQueue recent; /* of tiles, the latest first */
    uint64_t recent_bytes;
};

static void workshop_clear(void *self) {
    g_queue_clear_full(&((Workshop *)self)->recent, (GDestroyNotify)shared_unref);
}

static void *workshop_new(Job *job G_GNUC_UNUSED, void *unused G_GNUC_UNUSED,
                          Error *error G_GNUC_UNUSED) {
    Workshop *workshop = shared_new(sizeof *workshop, workshop_clear);
    pthread_mutex_init(&workshop->lock, NULL);
    pthread_cond_init(&workshop->freed, NULL);
    return workshop;
}

Workshop *workshop_get(Job *job, Key key, Error *error) {
    static Cache cache = CACHE_INIT_AS("reductions being read", CACHE_COSTLY);
    Workshop *workshop = cache_get(job, &cache, key, workshop_new, NULL, error);
    if (workshop)
        share_hold(job, workshop);
    return workshop;
}

static uint64_t bytes_of(const Array *tile) {
    return shape_elements(&tile->shape) * tile->type->size;
}

void workshop_keep(Workshop *workshop, Array *tile) {
    LOCKED(&workshop->lock);
    if (!g_queue_remove(&workshop->recent, tile))
        workshop->recent_bytes += bytes_of(shared_ref(tile));
    g_queue_push_head(&workshop->recent, tile);
    while (workshop->recent.length > 2 && workshop->recent_bytes > budget_total() / 2) {
        g_autoptr(Array) oldest = g_queue_pop_tail(&workshop->recent);
        workshop->recent_bytes -= bytes_of(oldest);
    }
}

bool workshop_enter(Job *job, Workshop *workshop, Error *error) {
    LOCKED(&workshop->lock);
    while (workshop->is_in_use)
        if (!job_wait(job, &workshop->freed, &workshop->lock, error))
            return false;
    return workshop->is_in_use = true;
}

void workshop_leave(Workshop *workshop) {
    LOCKED(&workshop->lock);
    workshop->is_in_use = false;
    pthread_cond_signal(&workshop->freed);
}
