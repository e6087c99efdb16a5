/* Storage that the front reads straight from the files: contiguous, external, or plain chunks. */
#pragma once

#include "h5mount/object.h"

typedef struct Extents Extents;

/* Whether the chunks are consecutive stretches of the values as they are, and worth locating. */
bool extents_suit_chunks(const Object *dataset);
/* A Shared value. The dataset has a data offset, external files, or chunks that suit. */
Extents *extents_new(Job *job, const Object *dataset, bool missing_is_fill, SourceSet *sources,
                     Error *error);
/* Packs the slab's stored elements into `out`. */
bool extents_read(Job *job, const Extents *extents, const Slab *slab, uint8_t *out, Error *error);
/* Turns a stretch of the bytes of a dataset without chunks into as much of its start as lies in one
 * file. NULL if that is missing. */
const SourceFile *extents_find(const Extents *extents, uint64_t *offset, uint64_t *length);
