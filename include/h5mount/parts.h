/* A table whose rows are made in parts, each by itself and on any thread. Nobody knows how many
 * rows a part has before it is made, so the table has a sieve. */
#pragma once

#include "h5mount/selection.h"

/* The packed records of one part, which never change. A kind of table may embed it in its own. */
typedef struct {
    Shared shared;
    Buffer data, heap;
} Rows;
DEFINE_SHARED(Rows)

typedef struct {
    Rows *(*make)(Job *job, const void *context, uint64_t part, Error *error);
    /* Values of the last column may be too large to keep in a part. This, unless it is NULL, fills
     * them in as each record is read. */
    bool (*complete)(Job *job, const Rows *rows, uint64_t row, uint8_t *record, Buffer *heap,
                     Error *error);
} PartsOps;

/* It keeps a reference to `context`, which is a Shared value. `key` must change with the rows. */
void selection_of_parts(Selection *selection, const Type *type, uint64_t count, const PartsOps *ops,
                        const void *context, Key key);
/* The same columns with rows that a lookup cannot afford: all that needs them is postponed. */
void selection_of_outline(Selection *selection, const Type *type);
