/* Shares numbered work between a caller and the scheduler's workers. */
#include "h5mount/scheduler.h"
#include "h5mount/shared.h"

#include <errno.h>

/* A worker may start after the caller has left, and then finds nothing to do. */
typedef struct {
    Shared shared;
    Work *work;
    void *context;
    Job job; /* what the workers start from. All that it points to is the caller's. */
    uint64_t count;
    atomic_bool has_failed;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    uint64_t next, running;
    Error failure;
} Loop;
DEFINE_SHARED(Loop)

static void note_failure(Loop *loop, const Error *error) {
    if (!atomic_exchange(&loop->has_failed, true))
        loop->failure = *error;
}

/* False if there was nothing left to do. */
static bool do_next(Job *job, Loop *loop) {
    LOCKED(&loop->lock);
    if (loop->has_failed || loop->next == loop->count)
        return false;
    uint64_t number = loop->next++;
    Error error;
    loop->running++;
    pthread_mutex_unlock(&loop->lock);
    bool done = job_check(job, &error) && loop->work(job, loop->context, number, &error);
    pthread_mutex_lock(&loop->lock);
    if (!done)
        note_failure(loop, &error);
    loop->running--;
    pthread_cond_signal(&loop->ended);
    return true;
}

static bool has_failed(const Job *job) {
    return ((const Loop *)job->context)->has_failed;
}

/* After each number it goes to the back of the queue, so that other work gets its turn. */
static void help(Job *job, void *self, uint64_t unused G_GNUC_UNUSED) {
    Loop *loop = self;
    Job own = loop->job;
    own.on_check = job->on_check;
    if (do_next(&own, loop))
        scheduler_add(job, WORK_MEASURE, help, loop, 0);
}

bool scheduler_for_each(Job *job, uint64_t count, Work *work, void *context, Error *error) {
    g_autoptr(Loop) loop = shared_new(sizeof *loop, NULL);
    loop->work = work;
    loop->context = context;
    loop->job = (Job){.mount = job->mount,
                      .priority = PRIORITY_BACKGROUND,
                      .client = job->client,
                      .caller = job->caller,
                      .share = job->share,
                      .purpose = job->purpose,
                      .is_cancelled = has_failed,
                      .context = loop};
    loop->count = count;
    pthread_mutex_init(&loop->lock, NULL);
    pthread_cond_init(&loop->ended, NULL);
    for (uint64_t helpers = 1; helpers < MIN(count, 2 * scheduler_cores()); helpers++)
        scheduler_add(job, WORK_MEASURE, help, loop, 0);
    while (do_next(job, loop))
        continue;
    LOCKED(&loop->lock);
    while (loop->running > 0)
        if (!job_wait(loop->has_failed ? &(Job){0} : job, &loop->ended, &loop->lock, error))
            note_failure(loop, error);
    if (loop->has_failed)
        *error = loop->failure;
    return !loop->has_failed;
}
