/* A dataset that holds its own values: any layout but the virtual one. */
#pragma once

#include "../internal.h"
#include "extents.h"
#include "tiling.h"

typedef struct {
    Array array;
    Object *dataset;
    Type *element; /* with any array axes, and converted */
    Buffer encoded_type;
    Extents *extents; /* NULL if only a reader can find the data */
    Storage storage;
    Key key;
    char *fields;    /* as Request.name, or NULL for all */
    bool by_address; /* see Request */
    bool fetches;    /* see fetch.h */
} Stored;

/* Reads through the cache of blocks. */
bool blocks_read(const Stored *stored, const Access *access, Error *error);
/* Decodes a box of the stored shape, of at most one tile, and leaves nothing in the cache. */
bool blocks_try(Job *job, const Stored *stored, const Slab *slab, Error *error);
