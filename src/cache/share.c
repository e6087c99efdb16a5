/* Suppose that the budget is 512 MiB, and that passes through u and v need 470 MiB each.
 *
 * With `md5sum u & md5sum v`, u starts its turn. v waits while u moves on, until u is closed or its
 * turn is over. Each plans with 512 MiB, and decodes every chunk once.
 *
 * With `cmp u v`, u starts its turn and v waits. But then u stands still, because cmp is waiting
 * for v, so after a moment v is let in too. Both plan with 256 MiB, and decode every chunk twice.
 *
 * So nobody waits for a pass that is not moving, and turns cannot deadlock. A reader that jumps
 * about gains nothing from a turn, so it neither waits for one nor is waited for. */
#include "h5mount/share.h"

#include "h5mount/cache.h"
#include "h5mount/limits.h"

#include <errno.h>

#define STILL_MICROSECONDS (G_USEC_PER_SEC * 2 / 5)
#define TURN_MICROSECONDS (10 * G_USEC_PER_SEC)
/* A turn lasts longer by this many times its slowest read, which is the cost of resuming. */
#define TURN_PER_SLOWEST_READ 4
/* Claims include room to spare, so modest ones may exceed the budget by this part of it. */
#define SPARE_PARTS 8
/* So many passes may each keep a whole chunk that does not fit, which lets two be compared. */
#define MOST_OVERSIZED 2
/* A read asks for up to a MiB. With a band thinner than that, it would decode each chunk several
 * times over, which is worse than to push out the blocks of others. */
#define LEAST_PART_BYTES (2 * MIB)
#define LAG_MICROSECONDS G_USEC_PER_SEC

struct Share {
    Shared shared;
    GList place;
    GQueue *queue; /* `running`, `waiting` or NULL */
    uint64_t need, granted;
    unsigned readers, waiters; /* jobs that have entered, and that wait to */
    int64_t started_at, moved_at, slowest_read, narrowed_at;
    Shared *pinned;
    GSList *held;
    bool has_ended;
    uint64_t number;
    atomic_bool is_jumping, is_measuring; /* They are set without the lock. */
    GQueue parts;                         /* the Progress of each job that is at work */
    uint64_t callers_band;
    unsigned held_back; /* jobs that wait in share_reach_band() */
};

/* The lock guards these and every Share. It is taken before the scheduler's. A pinned block is also
 * held by its cache, so letting go of one under the lock frees nothing. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_cond_t advanced = PTHREAD_COND_INITIALIZER;
static GQueue running, waiting;

static void move_to(Share *share, GQueue *queue) {
    if (share->queue)
        g_queue_unlink(share->queue, &share->place);
    if (queue)
        g_queue_push_tail_link(queue, &share->place);
    share->queue = queue;
    shared_unref(g_steal_pointer(&share->pinned));
    pthread_cond_broadcast(&changed);
}

void share_end(Share *share) {
    LOCKED(&lock);
    share->has_ended = true;
    g_slist_free_full(g_steal_pointer(&share->held), shared_unref);
    if (share->queue)
        move_to(share, NULL);
}

static void share_clear(void *self) {
    share_end(self);
}

Share *share_new(void) {
    static _Atomic uint64_t count;
    Share *share = shared_new(sizeof *share, share_clear);
    share->number = ++count;
    share->place.data = share;
    return share;
}

void share_set_jumping(Share *share, bool is_jumping) {
    share->is_jumping = is_jumping;
}

void share_set_measuring(Share *share, bool is_measuring) {
    share->is_measuring = is_measuring;
}

bool share_is_measuring(const Share *share) {
    return share->is_measuring;
}

uint64_t share_pass_number(const Share *share) {
    return share && !share->is_jumping ? share->number : 0;
}

/* A read that has taken a whole turn is stuck on its storage, and must not hold up the others. */
static bool is_moving(const Share *share, int64_t now) {
    return now - share->moved_at < (share->readers > 0 ? TURN_MICROSECONDS : STILL_MICROSECONDS);
}

static void dismiss_idle(int64_t now) {
    for (GList *place = running.head; place;) {
        Share *share = place->data;
        place = place->next;
        if (share->readers == 0 && now - share->moved_at > TURN_MICROSECONDS)
            move_to(share, NULL);
    }
}

static bool fits(uint64_t bytes) {
    return bytes <= budget_total() + budget_total() / SPARE_PARTS;
}

static bool may_start(const Share *share, int64_t now) {
    /* A budget that is too small to be divided is not worth waiting for. */
    if (share->is_jumping || budget_total() <= LEAST_PART_BYTES)
        return true;
    if (waiting.head != &share->place && share->need > budget_total() / SPARE_PARTS)
        return false;
    uint64_t total = share->need;
    uint64_t moving = share->need;
    for (GList *place = running.head; place; place = place->next) {
        const Share *other = place->data;
        total += other->need;
        moving += is_moving(other, now) && !other->is_jumping ? other->need : 0;
    }
    /* Crowding in makes everybody plan anew, so one slow pass among many is no reason for it. */
    return fits(total) || moving == share->need ||
           (fits(moving) && share->need <= budget_total() / SPARE_PARTS);
}

static bool await_turn(Job *job, Share *share, Error *error) {
    bool is_wanted = true;
    share->waiters++;
    while (is_wanted && share->queue != &running && !share->has_ended) {
        int64_t now = g_get_monotonic_time();
        dismiss_idle(now);
        if (!share->queue)
            move_to(share, &waiting);
        if (may_start(share, now)) {
            move_to(share, &running);
            share->started_at = share->moved_at = now;
            share->granted = budget_total();
        } else {

            is_wanted = job_wait(job, &changed, &lock, error);
        }
    }
    if (--share->waiters == 0 && share->queue == &waiting)
        move_to(share, NULL);
    return is_wanted;
}

/* When the running passes do not fit, the modest ones get what they need, and the others get equal
 * parts of the rest. Returns the whole budget for a pass that need not change its plan. */
static uint64_t fair_part(const Share *share, bool is_one_block) {
    uint64_t total = 0;
    uint64_t modest = 0;
    uint64_t large_count = 0;
    for (GList *place = running.head; place; place = place->next) {
        uint64_t need = ((const Share *)place->data)->need;
        total += need;
        if (need > budget_total() / running.length)
            large_count++;
        else
            modest += need;
    }
    if (fits(total) || share->need <= budget_total() / running.length ||
        (is_one_block && large_count <= MOST_OVERSIZED))
        return budget_total();
    return (budget_total() - (fits(budget_total() + modest) ? 0 : modest)) / MAX(large_count, 1);
}

/* Another budget means other blocks, all decoded anew, so a share is slow to widen again. */
static void update_grant(Share *share, bool is_one_block, int64_t now) {
    uint64_t part = MAX(fair_part(share, is_one_block), MIN(LEAST_PART_BYTES, budget_total()));
    if (part < share->granted) {
        share->narrowed_at = now;
        for (GList *place = running.head; place; place = place->next) {
            Share *other = place->data;
            if (other == share || !is_moving(other, now))
                shared_unref(g_steal_pointer(&other->pinned));
        }
    }
    if (part < share->granted || now - share->narrowed_at > TURN_MICROSECONDS)
        share->granted = part;
}

bool share_enter(Job *job, Demand *claim, Error *error) {
    Share *share = job->share;
    uint64_t need = MIN(claim->bytes, budget_total());
    claim->bytes = budget_total();
    if (!share)
        return true;
    LOCKED(&lock);
    int64_t turn = TURN_MICROSECONDS + TURN_PER_SLOWEST_READ * share->slowest_read;
    if (share->queue == &running && waiting.length > 0 &&
        g_get_monotonic_time() - share->started_at > turn)
        move_to(share, NULL);
    share->need = MAX(share->need, need);
    if (!await_turn(job, share, error))
        return false;
    if (share->has_ended)
        return fail_as(error, CAUSE_TRANSIENT, EINTR, "interrupted");
    share->readers++;
    share->moved_at = claim->made_at = g_get_monotonic_time();
    dismiss_idle(claim->made_at);
    update_grant(share, claim->is_one_block, claim->made_at);
    claim->bytes = share->granted;
    return true;
}

void share_leave(Job *job, const Demand *claim) {
    Share *share = job->share;
    if (!share)
        return;
    LOCKED(&lock);
    share->readers--;
    share->moved_at = g_get_monotonic_time();
    share->slowest_read = MAX(share->slowest_read, share->moved_at - claim->made_at);
}

void share_hold(Job *job, const void *block) {
    Share *share = job->share;
    LOCKED(&lock);
    if (share && !share->has_ended && !g_slist_find(share->held, block))
        share->held = g_slist_prepend(share->held, shared_ref(block));
}

void share_pin(Job *job, const void *block) {
    Share *share = job->share;
    if (!share)
        return;
    LOCKED(&lock);
    if (share->queue != &running)
        return;
    shared_unref(share->pinned);
    share->pinned = shared_ref(block);
}

void share_begin_part(Job *job, Progress *progress, uint64_t part) {
    if (!job->share || job->progress)
        return;
    *progress = (Progress){.place.data = progress, .part = part};
    job->progress = progress;
    LOCKED(&lock);
    g_queue_push_tail_link(&job->share->parts, &progress->place);
}

void share_end_part(Job *job, Progress *progress) {
    if (job->progress != progress)
        return;
    job->progress = NULL;
    LOCKED(&lock);
    g_queue_unlink(&job->share->parts, &progress->place);
    if (job->share->held_back > 0)
        pthread_cond_broadcast(&advanced);
}

static bool is_ahead_of_others(const Share *share, const Progress *progress, bool only_loads) {
    for (GList *place = share->parts.head; place; place = place->next) {
        const Progress *other = place->data;
        if (other->part < progress->part && other->band < progress->band)
            return true;
    }
    return only_loads && share->callers_band < progress->band;
}

bool share_reach_band(Job *job, uint64_t band, bool only_loads, Error *error) {
    Share *share = job->share;
    if (!job->progress || job->progress->band == band)
        return true;
    LOCKED(&lock);
    job->progress->band = band;
    if (job->priority == PRIORITY_CALLER)
        share->callers_band = band;
    if (share->held_back > 0)
        pthread_cond_broadcast(&advanced);
    int64_t until = g_get_monotonic_time() + LAG_MICROSECONDS;
    bool is_wanted = true;
    share->held_back++;
    while (is_wanted && is_ahead_of_others(share, job->progress, only_loads) &&
           g_get_monotonic_time() < until)
        is_wanted = job_wait(job, &advanced, &lock, error);
    share->held_back--;
    return is_wanted;
}
