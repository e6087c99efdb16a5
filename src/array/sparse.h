/* What the two ways of reading a sparse matrix share. For a matrix stored by rows:
 *
 *      . 2 .       starts   0 1 3 3        row N has the entries from starts[N] up to starts[N + 1]
 *      1 . 3       indices  1 0 2          the column of each entry, in any order within a row
 *      . . .       values   2 1 3
 *
 * Rows are then the major axis, and columns the minor one. */
#pragma once

#include "h5mount/labels.h"

typedef struct {
    Array array;       /* It reads as the dense matrix. */
    SparseParts parts; /* It owns the arrays. `indices` and `starts` are int64. */
} Sparse;

#define ENTRIES_AT_ONCE (64 * KIB)

/* Reads and checks the `count` + 1 starts of as many major indices. */
bool sparse_read_starts(Job *job, const SparseParts *parts, uint64_t first, uint64_t count,
                        uint64_t *starts, Error *error);
/* Reads and checks the minor indices of some entries. */
bool sparse_read_indices(Job *job, const SparseParts *parts, uint64_t first, uint64_t count,
                         uint64_t *indices, Error *error);
/* The stored entries that a selection has left, as a table. */
Array *sparse_rows(Job *job, const Labels *labels, Error *error);
