/* Read-through caches of Shared values. A value is loaded once, however many threads want it.
 *
 * All caches draw on one budget, `cache_size`, and the value that was used longest ago goes first,
 * whichever cache holds it. Each kind of value also has a small allowance on top of the budget, so
 * that a long read cannot push out the descriptions and indexes that make the mount quick.
 *
 * One private lock guards every cache. No loader runs, and no value is freed, while it is held. */
#pragma once

#include "h5mount/job.h"
#include "h5mount/key.h"
#include "h5mount/lock.h"
#include "h5mount/shared.h"

#include <stdint.h>

typedef enum {
    CACHE_RECORDS, /* what is known about files and objects */
    CACHE_INDEXES, /* of texts that took long to measure */
    /* Values of the next two kinds may keep memory of budget.h alive, and go when that is short. */
    CACHE_CONTENTS, /* of nodes; a listing makes many, and few are ever opened */
    CACHE_COSTLY,   /* what took long to make, which records must not push out */
    CACHE_PIECES,
    CACHE_BLOCKS,
    CACHE_KIND_COUNT,
} CacheKind;

typedef struct {
    const char *name;
    CacheKind kind;
    GHashTable *entries;
} Cache;

#define CACHE_INIT_AS(cache_name, cache_kind)                                                      \
    { .name = (cache_name), .kind = (cache_kind) }
#define CACHE_INIT(cache_name) CACHE_INIT_AS(cache_name, CACHE_RECORDS)

/* Returns a new reference, or NULL and an error. */
typedef void *CacheLoader(Job *job, void *context, Error *error);

/* Every call that returns a value returns a new reference to it. A block or piece stays cached, and
 * counted, while such a reference lasts. A failure is remembered for a few seconds, unless it is
 * transient. */
void *cache_get(Job *job, Cache *cache, Key key, CacheLoader *load, void *context, Error *error);
/* NULL unless the value is there now. */
void *cache_peek(Cache *cache, Key key);
/* Whether another thread is loading it, so that cache_get() would wait. */
bool cache_is_loading(Cache *cache, Key key);
/* Replaces any value that the key has. */
void cache_put(Cache *cache, Key key, const void *value);
void cache_drop(Cache *cache, Key key);

/* The bytes that the process may cache. Set it before any thread starts. */
void budget_set(uint64_t bytes);
uint64_t budget_total(void);
/* Of those bytes, so many are in use elsewhere for good. Set it before any thread starts. */
void budget_set_aside(uint64_t bytes);

/* Counts memory that a load is about to use, in this process or in a reader, and evicts values to
 * make room for it. It waits while other loads leave too little; a lone load always goes ahead.
 * Release the same number of bytes afterwards, and do not reserve again before that. */
bool budget_reserve(Job *job, uint64_t bytes, Error *error);
void budget_release(uint64_t bytes);
/* Counts the scratch memory of a small unit of work, and evicts values if many are under way. It
 * never waits, so the work may load what it needs. */
void budget_begin_work(uint64_t bytes);
void budget_end_work(uint64_t bytes);
/* The bytes that pieces can take without crowding out blocks. */
uint64_t budget_for_pieces(void);

/* These three are for budget.c. The first counts its memory. */
extern atomic_uint_least64_t cache_held;
/* Evicts values that may keep such memory alive, until at most `most` bytes of it are left. */
void cache_release_held(uint64_t most);
/* Evicts what the budget no longer has room for, now that so many bytes are about to be used. */
void cache_make_room(uint64_t bytes);

/* Of all caches together. */
uint64_t cache_bytes_used(void);
