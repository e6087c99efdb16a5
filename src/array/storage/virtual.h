/* A virtual dataset, put together here from its sources. libhdf5 would read a missing source as
 * the fill value, and could use neither our cache nor our decoders. */
#pragma once

#include "../internal.h"
#include "picks.h"

#define PARTS_IN_GROUP 64

/* One source, and where its elements go. */
typedef struct {
    Array *array;
    char *name;
    Picks target, source;
    bool is_short; /* some picks lie past the source's end, and read as the fill value */
    /* If the two sides have one shape, the axis of the source for each of the target. Negative for
     * an axis of length 1. */
    bool is_paired;
    int8_t partner[MAX_RANK];
} MappedPart;

typedef struct {
    Array array;
    Object *dataset;
    unsigned rank; /* without the axes of an array type */
    GArray *parts; /* later ones cover earlier ones */
    /* For each PARTS_IN_GROUP parts, a box around them all: `rank` spans. */
    Span *group_bounds;
} Virtual;

/* Completes a dataset whose parts are all there. */
void virtual_finish(Virtual *virtual);
