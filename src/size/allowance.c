/* What may be done for a lister, which must never be kept waiting.
 *
 * Measuring comes out of an allowance of bytes to decode and of time. Both refill slowly, so that
 * one listing of many datasets can spend each about once. Sampling has an allowance of its own,
 * since it is needed just when the first has run out. */
#include "h5mount/limits.h"
#include "internal.h"

#include <errno.h>

#define ALLOWANCE_BYTES (128.0 * MIB)
#define REFILL_MICROSECONDS 8e6
#define LEAST_USEFUL_MICROSECONDS 100000

typedef struct {
    const double most_microseconds;
    pthread_mutex_t lock;       /* guards the rest */
    double bytes, microseconds; /* that have been spent */
    int64_t refilled_at;
} Allowance;

/* Returns how long the work may take, or 0 if it is not allowed. */
static int64_t take(Allowance *spent, uint64_t bytes) {
    LOCKED(&spent->lock);
    int64_t now = g_get_monotonic_time();
    double refill = (double)(now - spent->refilled_at) / REFILL_MICROSECONDS;
    spent->bytes = MAX(spent->bytes - refill * ALLOWANCE_BYTES, 0);
    spent->microseconds = MAX(spent->microseconds - refill * spent->most_microseconds, 0);
    spent->refilled_at = now;
    int64_t left = (int64_t)(spent->most_microseconds - spent->microseconds);
    if (spent->bytes + (double)bytes > ALLOWANCE_BYTES || left < LEAST_USEFUL_MICROSECONDS)
        return 0;
    spent->bytes += (double)bytes;
    return left;
}

static void spend_time(Allowance *spent, int64_t microseconds) {
    LOCKED(&spent->lock);
    spent->microseconds = MIN(spent->microseconds + (double)microseconds, spent->most_microseconds);
}

typedef struct {
    const Job *caller;
    int64_t at;
} Deadline;

static bool is_overdue(const Job *job) {
    const Deadline *deadline = job->context;
    return g_get_monotonic_time() > deadline->at || !job_check(deadline->caller, &(Error){0});
}

typedef bool Sizing(Job *job, Content *content, uint64_t *size, Error *error);

static bool size_within(Allowance *allowance, uint64_t cost, Sizing *sizing, Job *job,
                        Content *content, uint64_t *size, Error *error) {
    int64_t began_at = g_get_monotonic_time();
    int64_t allowed = take(allowance, cost);
    if (allowed == 0)
        return true;
    Job limited = *job;
    limited.is_cancelled = is_overdue;
    limited.context = &(Deadline){job, began_at + allowed};
    bool done = sizing(&limited, content, size, error);
    spend_time(allowance, g_get_monotonic_time() - began_at);
    return done || (error->code == EINTR && job_check(job, error));
}

bool measure_if_affordable(Job *job, Content *content, uint64_t *size, Error *error) {
    static Allowance allowance = {.most_microseconds = 1e6, .lock = PTHREAD_MUTEX_INITIALIZER};
    return size_within(&allowance, MAX(content->value_bytes, content->cost), content_measure, job,
                       content, size, error);
}

bool sample_if_affordable(Job *job, Content *content, uint64_t *size, Error *error) {
    static Allowance allowance = {.most_microseconds = 3e5, .lock = PTHREAD_MUTEX_INITIALIZER};
    return size_within(&allowance, content->sample_cost, content_sample, job, content, size, error);
}
