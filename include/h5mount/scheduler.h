/* Runs all work that is done in the background. */
#pragma once

#include "h5mount/job.h"

#include <stdint.h>

typedef enum {
    WORK_READ_AHEAD,
    WORK_DECODE_AHEAD,
    WORK_MEASURE,
    WORK_DESCRIBE,
    WORK_KIND_COUNT,
} WorkKind;

typedef void Task(Job *job, void *shared, uint64_t number);

/* Keeps a reference to `shared` until the task has run, with a job of its own. */
void scheduler_add(WorkKind kind, Task *task, void *shared, uint64_t number);
