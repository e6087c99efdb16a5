/* One pass over all of an array in the order in which it is stored, on all cores. */
#pragma once

#include "h5mount/array.h"

#define MOST_LANES 256

/* Gets some packed elements. A lane gets the same ones in the same order in every pass, and from
 * one thread at a time, so sums that are kept for each lane always come out the same. */
typedef void Visit(void *context, unsigned lane, const uint8_t *elements, size_t count);

/* It uses at most `lane_count` lanes. */
bool array_pass(Job *job, const Array *array, unsigned lane_count, Visit *visit, void *context,
                Error *error);

/* A record of name, count, missing, min, max, mean and std for each numeric column, which is worked
 * out when it is first read and then cached under `key`. ENOENT if there is no such column. */
Array *array_statistics(const Array *array, const char *title, Key key, Error *error);
