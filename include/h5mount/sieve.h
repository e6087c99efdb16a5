/* A sieve says which rows of an array exist, a block of rows at a time. It lets a table stream
 * before anyone knows how long it is, and keeps no list of all its rows:
 *
 *      rows that meet a condition      0 1 1 0 | 0 0 0 0 | 1 0 1 1
 *      once they are counted           0         2         2         5     row 3 is in block 2
 *
 * A table that is made in parts, such as a catalogue with one for each file, takes a block for each
 * part. The block is far longer than any part, and the sieve keeps the rows that the part has. The
 * others are never read. A sieve never changes. */
#pragma once

#include "h5mount/array.h"

typedef struct Sieve Sieve;
DEFINE_SHARED(Sieve)

/* The rows at which a 1-D mask of bytes is 1, among those that `earlier` keeps unless it is NULL.
 * `key` names the result. `row_bytes` is about what a row takes. It reads nothing. */
Sieve *sieve_of_mask(const Sieve *earlier, const Array *mask, uint64_t row_bytes, Key key);

/* Row N of part P is at P * ROWS_OF_PART + N. */
#define ROWS_OF_PART (UINT64_C(1) << 32)
/* `parts` is the array, of `part_count` * ROWS_OF_PART rows. Any thread may call it. */
typedef bool RowCount(Job *job, const Array *parts, uint64_t part, uint64_t *count, Error *error);
Sieve *sieve_of_parts(const Array *parts, RowCount *count, Key key);

uint64_t sieve_block_length(const Sieve *sieve);
/* About how many bytes must be decoded to go through its rows in an array. */
uint64_t sieve_cost(const Sieve *sieve, const Array *rows);
/* Those among `count` rows from `first`, which lie in one block, as a list for array_take(). */
GArray *sieve_runs(Job *job, const Sieve *sieve, uint64_t first, uint64_t count, Error *error);

/* How many rows each block has. */
typedef struct Counted Counted;
DEFINE_SHARED(Counted)

/* Counts on all cores, and caches the result. */
Counted *sieve_count(Job *job, const Sieve *sieve, Error *error);
/* Only those indices of one axis. */
Array *array_sift(const Array *array, unsigned axis, const Counted *counted);
