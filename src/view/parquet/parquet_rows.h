/* The rows of a row group, read once for all of its columns. */
#pragma once

#include "../content.h"
#include "h5mount/pool.h"

typedef struct {
    Shared shared;
    Memory data;
    Buffer heap;
} GroupRows;
DEFINE_SHARED(GroupRows)

GroupRows *group_rows_read(Job *job, const Array *array, Range rows, Error *error);
/* Whether the cache can keep the rows of every group. */
bool group_rows_fit(const Content *content);
/* Reads through the cache, for the whole records of a content. Every group before this one has
 * `group_length` rows. */
GroupRows *group_rows_share(Job *job, const Content *content, const Array *array, Range rows,
                            uint64_t group_length, Error *error);
