/* Decides when the size of a text is worth measuring.
 *
 * A `stat` that may give a bound measures out of an allowance of bytes to decode and of time. Both
 * refill slowly, so that one listing of many datasets can spend each about once. */
#include "index.h"

#define ALLOWANCE_BYTES (128.0 * MIB)
#define ALLOWANCE_MICROSECONDS 1e6
#define REFILL_MICROSECONDS 8e6
#define LEAST_USEFUL_MICROSECONDS 100000

static struct {
    pthread_mutex_t lock;
    double bytes, microseconds; /* that have been spent */
    int64_t refilled_at;
} allowance = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns how long the measuring may take, or 0 if it is not allowed. */
static int64_t take_allowance(uint64_t bytes) {
    LOCKED(&allowance.lock);
    int64_t now = g_get_monotonic_time();
    double refill = (double)(now - allowance.refilled_at) / REFILL_MICROSECONDS;
    allowance.bytes = MAX(allowance.bytes - refill * ALLOWANCE_BYTES, 0);
    allowance.microseconds = MAX(allowance.microseconds - refill * ALLOWANCE_MICROSECONDS, 0);
    allowance.refilled_at = now;
    int64_t left = (int64_t)(ALLOWANCE_MICROSECONDS - allowance.microseconds);
    if (allowance.bytes + (double)bytes > ALLOWANCE_BYTES || left < LEAST_USEFUL_MICROSECONDS)
        return 0;
    allowance.bytes += (double)bytes;
    return left;
}

static void spend_time(int64_t microseconds) {
    LOCKED(&allowance.lock);
    allowance.microseconds =
        MIN(allowance.microseconds + (double)microseconds, ALLOWANCE_MICROSECONDS);
}

typedef struct {
    const Job *caller;
    int64_t at;
} Deadline;

static bool is_overdue(const Job *job) {
    const Deadline *deadline = job->context;
    return g_get_monotonic_time() > deadline->at || !job_check(deadline->caller, &(Error){0});
}

/* It leaves `index` NULL, and succeeds, if the allowance runs out. */
static bool measure_within_allowance(Job *job, Content *content, Index **index, Error *error) {
    int64_t began_at = g_get_monotonic_time();
    int64_t allowed = take_allowance(MAX(content->value_bytes, content->cost));
    if (allowed == 0)
        return true;
    Job limited = {.priority = job->priority,
                   .is_cancelled = is_overdue,
                   .context = &(Deadline){job, began_at + allowed}};
    *index = index_get(&limited, content, error);
    spend_time(g_get_monotonic_time() - began_at);
    return *index || (error->code == EINTR && job_check(job, error));
}

static bool measure_resident(Job *job, const Content *content, uint64_t *size, Error *error) {
    const ContentOps *ops = content->ops;
    g_auto(Buffer) text = {0};
    for (uint64_t piece = 0; piece < content->piece_count; piece++)
        if (!(ops->range_of
                  ? ops->render_range(job, content, ops->range_of(content, piece), &text, error)
                  : ops->render(job, content, piece, &text, error)))
            return false;
    *size = text.length;
    return true;
}

bool content_size(Job *job, Content *content, Effort effort, uint64_t *size, Error *error) {
    if (content->kind != CONTENT_MEASURED) {
        *size = content->size;
        return true;
    }
    bool is_small = content_is_small(content);
    if (content->is_resident && is_small)
        return measure_resident(job, content, size, error);
    g_autoptr(Index) index = effort == MEASURE_NOTHING ? index_peek(content) : index_find(content);
    bool must_measure = effort == MEASURE_ALL || (effort >= MEASURE_SMALL && is_small);
    if (!index && must_measure && !(index = index_get(job, content, error)))
        return false;
    if (!index && effort == MEASURE_ALLOWED &&
        !measure_within_allowance(job, content, &index, error))
        return false;
    if (index)
        *size = index->starts[content->piece_count];
    return true;
}
