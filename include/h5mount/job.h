/* A job is the reason for which some work is done: a caller's request, or a task in the background.
 * Every function that can wait takes one, so that all waits end in the same way. */
#pragma once

#include "h5mount/error.h"
#include "h5mount/key.h"
#include "h5mount/lock.h"

#include <stdint.h>

/* Work for a caller who is waiting goes before work that only may be needed. */
typedef enum { PRIORITY_CALLER, PRIORITY_BACKGROUND } Priority;

typedef struct Caller Caller;
typedef struct Mount Mount;
typedef struct Share Share;
typedef struct Progress Progress;

/* Whoever starts the work owns the job, usually on its stack, and nothing keeps it after the call
 * returns. A zeroed job has a caller's priority and is never cancelled. */
typedef struct Job Job;
struct Job {
    const Mount *mount; /* A background task has that of the job that started it. */
    Priority priority;
    unsigned client;      /* the thread of the program for which the work is done, or 0 */
    const Caller *caller; /* borrowed; NULL for work that may read whatever we can */
    Share *share; /* of memory, borrowed; NULL for work that makes no pass through a dataset */
    Progress *progress; /* set by share_begin_part() */
    /* A read fails with CAUSE_TOO_LARGE once it has this much variable-length data. It is 0 for a
     * reader that could not ask for less. */
    unsigned long heap_limit;
    /* The bytes that it may still decode, or NULL for any number. See job_afford(). */
    uint64_t *allowance;
    /* Whether nobody wants the result any more. It must be quick, and may be NULL. */
    bool (*is_cancelled)(const Job *job);
    void *context;          /* for is_cancelled */
    void (*on_check)(void); /* for the scheduler; it may be NULL */
    /* Called once if measuring takes long. It may be NULL. */
    void (*on_long_wait)(const Job *job);
    /* Called now and then, on the job's own thread, by a pass of meter.h. It may be NULL. */
    void (*on_progress)(const Job *job, unsigned percent);
    const void *about;  /* for those two */
    const Key *purpose; /* the id of the content that it makes, or NULL */
};

/* Fails with a transient EINTR if the job has been cancelled. Long loops call it now and then. */
bool job_check(const Job *job, Error *error);

/* One client is followed at a time: the one that has the turn of budget.h. It moves whenever one of
 * its jobs is checked, other than in a wait. */
void job_follow(const Job *job);
bool job_is_followed(const Job *job);
/* The microseconds since it last moved. */
int64_t followed_stillness(void);

/* A lookup must be quick, because a second one of the same name waits for it where no signal
 * reaches. So it has an allowance, and whatever scans values asks first. Past the allowance this
 * fails with an error that is_postponed() knows, and the work is left for `open`. */
bool job_afford(Job *job, uint64_t bytes, Error *error);
/* Fails in that way. */
bool postpone(Error *error);
bool is_postponed(const Error *error);

/* Waits on a condition for a moment, as pthread_cond_wait() would, and then checks the job. Call it
 * in a loop that tests what is waited for. */
bool job_wait(const Job *job, pthread_cond_t *condition, pthread_mutex_t *mutex, Error *error);
