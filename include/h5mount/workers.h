/* Threads that run jobs in the background, first come first served. */
#pragma once

#include "h5mount/lock.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    GQueue jobs;
    unsigned threads, idle;
} Workers;

#define WORKERS_INIT                                                                               \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER }

typedef void Job(void *shared, uint64_t number);

/* Keeps a reference to `shared` until the job has run. Starts up to `most_threads` as needed. */
void workers_add(Workers *workers, uint64_t most_threads, Job *job, void *shared, uint64_t number);
/* Whether the calling thread is a worker, whose requests can wait for those of users. */
bool workers_include_me(void);
