/* Input past these limits is refused. h5mount(7) lists them for users. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* It is false in a test build, which so does without the ways that are only there to be quick. */
extern const bool SHORTCUTS;

#define MAX_RANK 32 /* a dataset's axes and those of its array type, together */
#define MAX_TYPE_DEPTH 32
#define MAX_ELEMENT_BYTES (256 * MIB)
#define MAX_CHUNK_BYTES (2 * GIB)
#define MAX_ATTRIBUTE_BYTES (256 * MIB)
#define MAX_HEAP_BYTES GIB /* variable-length data in one block or attribute */
#define MAX_MESSAGE_BYTES (MAX_HEAP_BYTES + MAX_ATTRIBUTE_BYTES + 64 * MIB)
#define MAX_HEADER_BYTES (16 * MIB)
#define MAX_COLUMNS 100000           /* where each has a name and a type of its own in memory */
#define MAX_LOADED_BYTES (256 * MIB) /* of names or labels that are held whole */
#define MAX_PICKLE_BYTES GIB
#define MAX_PICKLED_CONTAINER_BYTES (16 * MIB) /* of its text */
#define MAX_PICKLE_DEPTH 32
#define MAX_FILTERS 32
#define MAX_VIRTUAL_DEPTH 16
#define MAX_VIRTUAL_MAPPINGS 1000000 /* at all depths together */
#define MAX_GROUP_DEPTH 1024
#define MAX_JOIN_DEPTH 32
#define MAX_LINK_HOPS 32
#define MAX_ELEMENTS ((uint64_t)1 << 62) /* also the most bytes that a dataset may hold */
