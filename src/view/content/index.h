/* Where each piece of a text starts: the result of measuring it. */
#pragma once

#include "../content.h"
#include "h5mount/lock.h"

typedef struct {
    Shared shared;
    Length *starts; /* one for each piece, and then the size */

    /* The measuring itself. */
    atomic_bool is_complete;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t next_unit, units_done;
    GArray *given_up; /* units before `next_unit` that have to be done again */
    unsigned waiters, jobs;
    int64_t began_at;
    Error *failure;
} Index;
DEFINE_SHARED(Index)

/* NULL unless the text has been measured. */
Index *index_peek(const Content *content);
/* The same, but it also looks on disk. */
Index *index_find(const Content *content);
/* Measures it if need be, on all cores. EINTR if the waiter gives up; the progress is kept. */
Index *index_get(Job *job, Content *content, Error *error);
/* For a stream that has learnt every start by reading to the end. */
void index_publish(const Content *content, const uint64_t *starts, int64_t began_at);
