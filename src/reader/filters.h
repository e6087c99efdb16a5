/* Our codecs as libhdf5 filters, for pipelines that also hold one which only libhdf5 can undo. */
#pragma once

#include "library.h"

void filters_register(void);
/* libhdf5 does not tell a filter how large a chunk is. */
void filters_expect(uint64_t chunk_bytes);
/* The most that a chunk can take between two filters. */
uint64_t filters_room_for(uint64_t chunk_bytes);
/* Fails with the remedy if the filter is not to be had. */
bool filters_check(unsigned id, const char *name, Error *error);
