/* Arrays that sum others up. Each reads nothing until it is read itself, unless it takes a job, and
 * its values never depend on threads or timing. A `key` names the result for the cache. */
#pragma once

#include "h5mount/compose.h"
#include "h5mount/text.h"

#include <string.h>

/* A number or a time as a value that sorts as it does, and that no other of its type rounds to. */
static inline long double datum_rank(Datum datum) {
    int64_t ticks = 0;
    if (!type_has_ticks(datum.type))
        return datum_exact(datum);
    memcpy(&ticks, datum.data, sizeof ticks);
    return ticks;
}

typedef struct Dictionary Dictionary;

/* The distinct values of a 1-D array, in rising or category order, with a missing one last. */
typedef struct {
    Shared shared;
    Array *labels; /* one for each group */
    Array *codes;  /* for each index of the array, the number of its group as an int32 */
    Span *extents; /* for each group, some indices that hold all of its own */
    const Dictionary *dictionary; /* `codes` owns it */
} Groups;
DEFINE_SHARED(Groups)

/* Takes a pass over the keys, on all cores. */
Groups *groups_of(Job *job, const Array *keys, Key key, Error *error);
/* The codes of some of the keys, which lie `stride` bytes apart. */
bool groups_find(const Groups *groups, Elements keys, size_t stride, int32_t *codes, Error *error);

/* A season goes before PERIOD_COUNT once the steps have a word for it. */
typedef enum {
    PERIOD_YEAR,
    PERIOD_MONTH,
    PERIOD_DAY,
    PERIOD_HOUR,
    PERIOD_COUNT,
    PERIOD_SEASON
} Period;

/* For each instant, in its own calendar and zone: the number of its year, month, day or hour, or
 * its season as a category from DJF to SON. With `as_start`, the instant at which that starts. */
Array *array_periods(const Array *instants, Period period, bool as_start, Error *error);
/* The instant in the middle of each of the values of a coordinate of ROLE_CELLS. */
Array *array_middles(const Array *cells);
/* The same for one, or MISSING_TICKS. `ticks` gets its start and end. */
int64_t middle_of_cell(Datum cell, int64_t ticks[2]);

typedef enum {
    REDUCE_SUM,
    REDUCE_MEAN,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_STD,
    REDUCE_COUNT
} Operation;

/* Whether the operation can be done on values of that type. */
bool operation_takes(Operation operation, const Type *type);

/* All of it is borrowed. */
typedef struct {
    Operation operation;
    bool is_reduced[MAX_RANK];
    /* Unless it is NULL, `group_axis` is not dropped, but gets one index for each group. */
    const Groups *groups;
    unsigned group_axis;
    /* The key of a 1-D table may be one of its columns, which then need not be read twice. */
    bool has_key_inside;
    size_t key_offset;
    /* For a weighted mean, or NULL: doubles, whose axis N runs along `weight_axes[N]`. */
    const Array *weights;
    int weight_axes[MAX_RANK];
    /* The columns to reduce, under the names that they get. For values with no fields, NULL. */
    const GArray *leaves;
    Key key;
} Reduction;

/* Missing values and NaN are skipped. */
Array *array_reduce(const Array *array, const Reduction *reduction, Error *error);

/* Records of low, high and count for equal bins, as NumPy makes them. `range` is NULL to go from
 * the least value to the greatest. */
Array *array_histogram(const Array *array, uint64_t bin_count, const double *range, Key key,
                       Error *error);
