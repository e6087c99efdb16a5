/* Requests about a small file are answered from its survey, which is one record in the cache. */
#pragma once

#include "h5mount/cache.h"
#include "h5mount/pool.h"

/* As pool_ask(), but no reader is asked what the survey knows. */
bool surveyed_ask(Job *job, const SourceFile *file, Request *request, Reply *reply, Error *error);
/* As cache_get(), for a loader that makes this request. A short answer in the survey is decoded
 * each time, which is as quick as a record of its own and takes no memory. */
void *surveyed_get(Job *job, const SourceFile *file, const Request *request, Cache *cache, Key key,
                   CacheLoader *load, void *context, Error *error);
