/* A read-through cache of Shared values. It evicts the least recently used to keep to its budget,
 * and loads a value once however many threads want it. */
#pragma once

#include "h5mount/job.h"
#include "h5mount/key.h"
#include "h5mount/lock.h"
#include "h5mount/shared.h"

#include <stdint.h>

typedef struct {
    const char *name;
    uint64_t budget, used;
    unsigned most_entries;
    pthread_mutex_t lock;
    pthread_cond_t loaded;
    GHashTable *entries;
    GQueue by_age;
} Cache;

/* Small values take more memory than they are charged, so their number is limited too. */
#define CACHE_INIT(cache_name)                                                                     \
    {                                                                                              \
        .name = (cache_name), .budget = 24 << 20, .most_entries = 4096,                            \
        .lock = PTHREAD_MUTEX_INITIALIZER, .loaded = PTHREAD_COND_INITIALIZER                      \
    }

/* Returns a new reference, or NULL and an error. */
typedef void *CacheLoader(Job *job, void *context, Error *error);

/* Every call that returns a value returns a new reference to it. A failure is remembered for a few
 * seconds, unless it is transient. */
void *cache_get(Job *job, Cache *cache, Key key, CacheLoader *load, void *context, Error *error);
/* NULL unless the value is there now. */
void *cache_peek(Cache *cache, Key key);
/* Whether another thread is loading it, so that cache_get() would wait. */
bool cache_is_loading(Cache *cache, Key key);
/* Replaces any value that the key has. */
void cache_put(Cache *cache, Key key, const void *value);
void cache_drop(Cache *cache, Key key);
