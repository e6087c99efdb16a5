/* Chunks read and decoded outside libhdf5's pipeline, which is several times slower. */
#pragma once

#include "dataset.h"
#include "driver.h"

bool chunks_are_decodable(const Dataset *dataset);

typedef struct {
    hid_t type_id, transfer;
    size_t size;
    const uint8_t *fill; /* one element */
    bool is_as_stored;   /* and decodable; otherwise libhdf5 reads each chunk that was written */
} Output;

/* Packs the slab into `out`. */
bool chunks_read(const Dataset *dataset, const Slab *slab, const Output *output, uint8_t *out,
                 Error *error);
/* Where a chunk lies, as REQUEST_LOCATE gives it. */
Extent chunks_locate(const Dataset *dataset, const hsize_t *corner);
/* How many chunks hold a part of the slab. */
uint64_t chunks_count(const Dataset *dataset, const Slab *slab);
/* Frees the working memory, if it has grown past `bytes`. */
void chunks_trim(size_t bytes);
