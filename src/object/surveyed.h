/* Requests about a small file are answered from its survey, which is one record in the cache. */
#pragma once

#include "h5mount/cache.h"
#include "h5mount/pool.h"
#include "h5mount/survey.h"

/* As pool_ask(), but no reader is asked what the survey knows. */
bool surveyed_ask(Job *job, const SourceFile *file, Request *request, Reply *reply, Error *error);
/* As cache_get(), for a loader that asks this question. A short answer in the survey gets no
 * record of its own: it is decoded again, unless this thread has just done so. */
void *surveyed_get(Job *job, const SourceFile *file, Question question, Cache *cache, Key key,
                   CacheLoader *load, void *context, Error *error);
