/* An open dataset, and reading its elements. */
#pragma once

#include "library.h"

#define MAX_FILTER_PARAMETERS 32

typedef struct {
    unsigned id;
    char name[128];
    size_t parameter_count;
    unsigned parameters[MAX_FILTER_PARAMETERS];
} Stage;

typedef struct {
    hid_t id; /* borrowed */
    Handle type_id, space, creation;
    size_t element_size;
    bool is_null;
    Shape shape;
    uint64_t max_dims[MAX_RANK];
    Layout layout;
    uint64_t chunk[MAX_RANK];
    uint64_t chunk_bytes;
    bool edges_unfiltered;
    size_t stage_count;
    Stage *stages; /* the filters, in the order of writing */
} Dataset;

Dataset *dataset_new(hid_t id, Error *error);
void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

/* The fill value as `type_id`, as libhdf5 gives it. `out` stays empty if the file sets none. */
bool dataset_fill(const Dataset *dataset, hid_t type_id, Buffer *out, Error *error);
/* H5Dread() of a slab into packed memory. What was never written may be left as it is. */
bool dataset_read(const Dataset *dataset, const Slab *slab, hid_t type_id, hid_t transfer,
                  uint8_t *out, Error *error);

/* Dimensions of any dataspace. `max_dims` may be NULL. */
bool dataspace_import(hid_t space, Shape *shape, uint64_t *max_dims, bool *is_null, Error *error);
