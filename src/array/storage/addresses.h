/* Where chunks lie in their file. A reader is asked for a batch of those along a route. */
#pragma once

#include "route.h"

/* The bytes are within the file. The length is 0 if the chunk is not written, or if it is lost. */
typedef struct {
    uint64_t offset, length;
    bool is_lost; /* Only a reader can say what is wrong. */
} ChunkAddress;

typedef struct AddressBatch AddressBatch;
DEFINE_SHARED(AddressBatch)

/* `batch` starts as NULL, and keeps the last one between calls for the same route. The file must be
 * in one part, and not growing. */
bool address_find(Job *job, const Route *route, uint64_t number, AddressBatch **batch,
                  ChunkAddress *address, Error *error);
/* The numbers of the cells whose addresses come with that of this one. */
void address_batch_of(const Route *route, uint64_t number, uint64_t *first, uint64_t *end);
/* Whether address_find() would wait for another thread. */
bool address_is_awaited(const Route *route, uint64_t number);
