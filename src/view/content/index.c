/* Measures a text: finds where each of its pieces starts.
 *
 * Suppose that a text has three pieces, and is measured in two units, which may be boxes that cut
 * across the pieces. Each unit adds the length of its part of a piece to that piece's counter.
 *
 *      after unit 1      0    10    40     0         starts[1..3] are lengths so far
 *      after unit 0      0    30    90    50
 *      when complete     0    30   120   170         summed: the starts, and then the size
 *
 * Units run on the scheduler's threads for as long as somebody waits. If all waiters leave, the
 * units that are under way are given up. The counters stay in the cache, and the next waiter does
 * those units again, and goes on from `next_unit`. Index.lock guards the fields that follow it, and
 * is not held while a unit runs. */
#include "index.h"

#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/share.h"
#include "index_store.h"

#define MAX_PIECES (128 * MIB)
#define UNITS_WORTH_SHARING 3
#define UNITS_OF_COSTLY_INDEX 64
#define WORTH_KEEPING_MICROSECONDS G_USEC_PER_SEC
#define POLLS_OF_LONG_WAIT 40

typedef struct {
    Shared shared;
    Content *content;
    Index *index;
    Share *share;
} Measuring;
DEFINE_SHARED(Measuring)

/* Many indexes that are quickly made must not push out one that took long. */
static Cache *cache_for(const Content *content) {
    static Cache cheap = CACHE_INIT("cheap");
    static Cache costly = CACHE_INIT_AS("costly", CACHE_INDEXES);
    return content->unit_count < UNITS_OF_COSTLY_INDEX ? &cheap : &costly;
}

static void index_clear(void *self) {
    Index *index = self;
    g_free((void *)index->starts);
    g_free(index->failure);
    g_array_unref(index->given_up);
}

static void measuring_clear(void *self) {
    shared_unref(((Measuring *)self)->content);
    shared_unref(((Measuring *)self)->index);
    shared_unref(((Measuring *)self)->share);
}

static void *index_new(Job *job G_GNUC_UNUSED, void *context, Error *error) {
    const Content *content = context;
    if (content->piece_count > MAX_PIECES)
        return fail_null(error, EIO,
                         "its text is past the limit of what can be measured; read it "
                         "with cat or head, or select a part");
    /* Bounded by the units that have been done, since other pages take no memory. */
    Length *starts = g_try_new0(Length, content->piece_count + 1);
    if (!starts)
        return fail_null(error, ENOMEM, "there is no memory for the index of its text");
    Index *index = shared_new(sizeof *index, index_clear);
    index->starts = starts;
    index->given_up = g_array_new(false, false, sizeof(uint64_t));
    index->began_at = g_get_monotonic_time();
    index->shared.bytes += content->piece_count * sizeof(Length);
    pthread_mutex_init(&index->lock, NULL);
    pthread_cond_init(&index->changed, NULL);
    return index;
}

Index *index_peek(const Content *content) {
    g_autoptr(Index) index = cache_peek(cache_for(content), content->id);
    return index && index->is_complete ? g_steal_pointer(&index) : NULL;
}

static Index *cache_complete(const Content *content, const uint64_t *starts) {
    Index *index = index_new(NULL, (void *)content, &(Error){0});
    if (!index)
        return NULL;
    for (uint64_t i = 0; i <= content->piece_count; i++)
        index->starts[i] = starts[i];
    index->is_complete = true;
    cache_put(cache_for(content), content->id, index);
    return index;
}

Index *index_find(const Content *content) {
    Index *index = index_peek(content);
    g_autofree uint64_t *starts =
        index || content->piece_count > MAX_PIECES ? NULL : index_store_load(content);
    return starts ? cache_complete(content, starts) : index;
}

static void keep_if_slow(const Content *content, const uint64_t *starts, int64_t began_at) {
    if (g_get_monotonic_time() - began_at > WORTH_KEEPING_MICROSECONDS)
        index_store_save(content, starts);
}

void index_publish(const Content *content, const uint64_t *starts, int64_t began_at) {
    shared_unref(cache_complete(content, starts));
    keep_if_slow(content, starts, began_at);
}

unsigned content_progress(const Content *content) {
    if (content->kind == CONTENT_MEASURED)
        shared_unref(index_find(content));
    g_autoptr(Index) index = cache_peek(cache_for(content), content->id);
    if (!index || index->is_complete)
        return index || content->kind != CONTENT_MEASURED ? 100 : 0;
    LOCKED(&index->lock);
    return (unsigned)(100 * index->units_done / content->unit_count);
}

static bool measure_unit(Job *job, const Content *content, uint64_t unit, GArray *lengths,
                         Error *error) {
    if (content->ops->measure)
        return content->ops->measure(job, content, unit, lengths, error);
    g_autoptr(Piece) piece = piece_get(job, content, unit, error);
    if (piece)
        lengths_add(lengths, unit, piece->length);
    return piece;
}

static bool has_work(const Index *index, const Content *content) {
    return index->waiters > 0 && !index->failure &&
           (index->next_unit < content->unit_count || index->given_up->len > 0);
}

static bool has_no_waiter(const Job *job) {
    Index *index = job->context;
    LOCKED(&index->lock);
    return index->waiters == 0;
}

static uint64_t take_unit(Index *index) {
    GArray *given_up = index->given_up;
    if (given_up->len == 0)
        return index->next_unit++;
    uint64_t unit = g_array_index(given_up, uint64_t, 0);
    g_array_remove_index(given_up, 0);
    return unit;
}

/* Called, and returns, with the lock held. Any unit may be a pass over all the data. */
static void do_next_unit(Job *job, Index *index, const Content *content) {
    uint64_t unit = take_unit(index);
    Error error;
    pthread_mutex_unlock(&index->lock);
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(PieceLength));
    bool done = measure_unit(job, content, unit, lengths, &error);
    for (unsigned i = 0; done && i < lengths->len; i++) {
        PieceLength found = g_array_index(lengths, PieceLength, i);
        index->starts[found.piece + 1] += found.length;
    }
    pthread_mutex_lock(&index->lock);
    if (!done && error.code == EINTR) {
        g_array_append_val(index->given_up, unit);
        pthread_cond_broadcast(&index->changed);
        return;
    }
    if (!done && !index->failure)
        index->failure = g_memdup2(&error, sizeof error);
    if (done && ++index->units_done == content->unit_count) {
        for (uint64_t i = 0; i < content->piece_count; i++)
            index->starts[i + 1] += index->starts[i];
        /* It is saved before any waiter returns, who might unmount at once. */
        pthread_mutex_unlock(&index->lock);
        keep_if_slow(content, (const uint64_t *)index->starts, index->began_at);
        pthread_mutex_lock(&index->lock);
        index->is_complete = true;
    }
    if (index->failure || index->is_complete)
        pthread_cond_broadcast(&index->changed);
}

static uint64_t thread_count(void) {
    return 2 * scheduler_cores(); /* half of them are waiting for readers */
}

/* After each unit it goes to the back of the queue, so that long measures take turns. */
static void work(Job *job, void *self, uint64_t unused G_GNUC_UNUSED) {
    Measuring *measuring = self;
    Index *index = measuring->index;
    job->share = measuring->share;
    job->purpose = &measuring->content->id;
    job->is_cancelled = has_no_waiter;
    job->context = index;
    LOCKED(&index->lock);
    if (has_work(index, measuring->content))
        do_next_unit(job, index, measuring->content);
    if (has_work(index, measuring->content))
        scheduler_add(job, WORK_MEASURE, work, measuring, 0);
    else
        index->jobs--;
}

static void start_jobs(const Job *job, Index *index, Content *content) {
    g_autoptr(Measuring) measuring = shared_new(sizeof *measuring, measuring_clear);
    measuring->content = shared_ref(content);
    measuring->index = shared_ref(index);
    /* An open file goes on to read in the same turn, while the blocks are still cached. */
    measuring->share = job->share ? shared_ref(job->share) : share_new();
    for (; index->jobs < MIN(thread_count(), content->unit_count); index->jobs++)
        scheduler_add(job, WORK_MEASURE, work, measuring, 0);
}

static bool await(Job *job, Index *index, Content *content, Error *error) {
    LOCKED(&index->lock);
    index->waiters++;
    /* To hand a little work to another thread would take longer than to do it. */
    bool is_little = content->unit_count < UNITS_WORTH_SHARING && content_is_small(content);
    Job own = *job;
    own.allowance = NULL;
    own.purpose = &content->id;
    for (unsigned polls = 0; !index->is_complete && !index->failure; polls++) {
        if (is_little && has_work(index, content)) {
            do_next_unit(&own, index, content);
            if (!job_check(job, error))
                break;
            continue;
        }
        if (has_work(index, content) && index->jobs < MIN(thread_count(), content->unit_count))
            start_jobs(job, index, content);
        if (polls == POLLS_OF_LONG_WAIT && job->on_long_wait)
            job->on_long_wait(job);
        if (!job_wait(job, &index->changed, &index->lock, error))
            break;
    }
    index->waiters--;
    if (index->failure)
        *error = *index->failure;
    else if (!index->is_complete)
        error_set(error, CAUSE_TRANSIENT, EINTR, "interrupted");
    return index->is_complete;
}

Index *index_get(Job *job, Content *content, Error *error) {
    Index *known = index_find(content);
    if (known)
        return known;
    g_autoptr(Index) index =
        cache_get(job, cache_for(content), content->id, index_new, content, error);
    if (!index || index->is_complete)
        return g_steal_pointer(&index);
    bool done = await(job, index, content, error);
    /* It may have been evicted meanwhile. */
    if (done || error->code == EINTR)
        cache_put(cache_for(content), content->id, index);
    else
        cache_drop(cache_for(content), content->id);
    return done ? g_steal_pointer(&index) : NULL;
}
