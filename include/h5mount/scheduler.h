/* One pool of workers, sized by the number of cores, runs all work in the background. */
#pragma once

#include "h5mount/job.h"

#include <stdint.h>

/* A free worker takes the oldest task of the first kind that has one. */
typedef enum {
    WORK_DESCRIBE,
    WORK_READ_AHEAD,
    WORK_DECODE_AHEAD,
    WORK_MEASURE,
    WORK_SURVEY,
    WORK_KIND_COUNT,
} WorkKind;

typedef void Task(Job *job, void *shared, uint64_t number);

/* Call it before any thread starts. Until then there is one core. */
void scheduler_start(uint64_t count);
uint64_t scheduler_cores(void);

/* Keeps a reference to `shared` until the task has run, with a job of its own. A task that
 * turns out to be long, or waits long, gives up its place among the workers when that job is next
 * checked. So no work holds up other work. */
void scheduler_add(const Job *parent, WorkKind kind, Task *task, void *shared, uint64_t number);

typedef bool Work(Job *job, void *context, uint64_t number, Error *error);

/* Does work for each number below `count`, started in order, on the caller's thread and on workers.
 * It returns when all of it has ended, with the first failure. Cancelling `job` cancels it all,
 * and the workers may read only what its caller may. */
bool scheduler_for_each(Job *job, uint64_t count, Work *work, void *context, Error *error);
