/* How a stored dataset is cut into the blocks that the cache holds. */
#pragma once

#include "h5mount/array.h"

typedef struct {
    Shape shape;
    uint64_t chunk[MAX_RANK]; /* the whole shape, if it is not chunked */
    uint64_t element_bytes;   /* with the heap */
    bool is_filtered;         /* any part of a chunk costs the whole */
    bool is_divisible;        /* a block may be less than a chunk all the same */
    uint64_t tile[MAX_RANK];  /* the usual block, set by storage_choose_tile() */
    uint64_t cache_size;
} Storage;

void storage_choose_tile(Storage *storage, uint64_t cache_size);

/* Along one axis, blocks are `length` long, and start anew at each multiple of `period`. Each holds
 * only the indices that are also in `kept`. */
typedef struct {
    uint64_t period, length;
    Span kept;
} Cut;

/* Plans so that one pass through the scope finds in the cache what it comes back to. */
void tiling_plan(const Storage *storage, const Access *access, Cut *cuts);
/* The size of cache with which the consumer would decode each chunk once, supposing that any other
 * columns are like this one. It is 0 if the consumer keeps so little that it need not be counted.
 */
uint64_t tiling_need(const Storage *storage, const Access *access, bool *is_one_block);
/* A number for the band that holds a part of one block. It grows as the consumer goes on. */
uint64_t tiling_band(const Storage *storage, const Access *access, const Cut *cuts,
                     const Slab *part);
/* The block that holds an index. */
Span cut_block(Cut cut, uint64_t index);
