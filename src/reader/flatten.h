/* Turns the pointers and references that libhdf5 leaves in elements into slots and a heap. */
#pragma once

#include "files.h"

/* A transfer list under which H5Dread() takes its memory from a pool of limited size. */
hid_t flatten_transfer_list(void);
/* Lowers that limit, until the pool is released. */
void flatten_limit_pool(size_t bytes);
/* Frees all that the pool gave out. */
void flatten_release_pool(void);

typedef enum { FROM_POOL, FROM_MALLOC } Allocation;

bool flatten(OpenFile *file, const Type *type, uint8_t *elements, uint64_t count,
             Allocation allocation, Buffer *heap, Error *error);
