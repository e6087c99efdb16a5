/* Chunks read and decoded outside libhdf5's pipeline, which is several times slower. */
#pragma once

#include "dataset.h"

bool chunks_are_decodable(const Dataset *dataset);
/* Packs the slab into `out`, in the stored type, which is not variable. `fill` is one element. */
bool chunks_read(const Dataset *dataset, const Slab *slab, const uint8_t *fill, uint8_t *out,
                 Error *error);
/* How many chunks hold a part of the slab. */
uint64_t chunks_count(const Dataset *dataset, const Slab *slab);
/* Frees the working memory, if it has grown past `bytes`. */
void chunks_trim(size_t bytes);
