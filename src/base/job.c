#include "h5mount/job.h"

#include <errno.h>
#include <stdatomic.h>

#define MOMENT_NANOSECONDS 50000000
#define NANOSECONDS_IN_SECOND 1000000000

static atomic_uint followed;
static _Atomic int64_t moved_at;

static bool is_wanted(const Job *job, Error *error) {
    if (job->on_check)
        job->on_check();
    return !job->is_cancelled || !job->is_cancelled(job) ||
           fail_as(error, CAUSE_TRANSIENT, EINTR, "interrupted");
}

bool job_check(const Job *job, Error *error) {
    if (job_is_followed(job))
        moved_at = g_get_monotonic_time();
    return is_wanted(job, error);
}

void job_follow(const Job *job) {
    moved_at = g_get_monotonic_time();
    followed = job->client;
}

bool job_is_followed(const Job *job) {
    return job->client == followed;
}

int64_t followed_stillness(void) {
    return g_get_monotonic_time() - moved_at;
}

bool postpone(Error *error) {
    return fail_as(error, CAUSE_TRANSIENT, EINPROGRESS, "it takes a pass over the data");
}

bool is_postponed(const Error *error) {
    return error->code == EINPROGRESS;
}

bool job_afford(Job *job, uint64_t bytes, Error *error) {
    if (job->allowance && bytes > *job->allowance)
        return postpone(error);
    if (job->allowance)
        *job->allowance -= bytes;
    return true;
}

bool job_wait(const Job *job, pthread_cond_t *condition, pthread_mutex_t *mutex, Error *error) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += MOMENT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS_IN_SECOND;
    until.tv_nsec %= NANOSECONDS_IN_SECOND;
    pthread_cond_timedwait(condition, mutex, &until);
    return is_wanted(job, error);
}
