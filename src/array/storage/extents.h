/* Contiguous and external storage, which the front reads straight from the files. */
#pragma once

#include "h5mount/object.h"

typedef struct Extents Extents;

/* A Shared value. The dataset has a data offset or external files. */
Extents *extents_new(Job *job, const Object *dataset, bool missing_is_fill, SourceSet *sources,
                     Error *error);
/* Packs the slab's stored elements into `out`. */
bool extents_read(const Extents *extents, const Slab *slab, uint8_t *out, Error *error);
