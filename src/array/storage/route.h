/* The cells of a dataset's grid that a scope touches, numbered in the order of a pass. */
#pragma once

#include "h5mount/object.h"

typedef struct {
    const Object *dataset;
    Slab scope;
    uint8_t order[MAX_RANK];
    uint64_t cell[MAX_RANK];   /* a chunk, or about one request's worth of contiguous data */
    uint64_t counts[MAX_RANK]; /* of cells, by axis */
    uint64_t length;
    Key key; /* the same for routes through the same cells */
} Route;

#define BRIDGED_BYTES (16 * KIB) /* cheaper to fetch than to skip with another request */

/* Axes past the stored ones are ignored. Without `order`, it is that of the file. */
void route_init(Route *route, const Object *dataset, const Slab *scope, const uint8_t *order);
/* The part of the scope that lies in a cell. */
void route_part(const Route *route, uint64_t number, Slab *part);
/* The numbers of the cells that a box touches, from `first` to before `end`. False unless they
 * follow one another. */
bool route_stretch(const Route *route, const Slab *box, uint64_t *first, uint64_t *end);
uint64_t route_cell_bytes(const Route *route);
