/* Arrays that sum others up. Each reads nothing until it is read itself, unless it takes a job, and
 * its values never depend on threads or timing. A `key` names the result for the cache. */
#pragma once

#include "h5mount/compose.h"
#include "h5mount/labels.h"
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

/* A kind of groups embeds this in its own. */
typedef struct Groups Groups;
struct Groups {
    Shared shared;
    uint64_t count;
    /* The numbers of the groups of some keys, which lie `stride` bytes apart. A key that is in
     * none gets a negative one. */
    bool (*find)(const Groups *groups, Elements keys, size_t stride, int32_t *codes, Error *error);
    Array *labels; /* one for each group */
    Span *extents; /* for each, some indices that hold all of its keys; NULL unless those are 1-D */
};
DEFINE_SHARED(Groups)

/* The distinct values of an array, in rising or category order, with a missing one last. Records
 * go by their first field, and then by the next. It takes a pass over the keys, on all cores. */
Groups *groups_of(Job *job, const Array *keys, Key key, Error *error);

typedef enum {
    PERIOD_YEAR,
    PERIOD_MONTH,
    PERIOD_DAY,
    PERIOD_HOUR,
    PERIOD_SEASON,
    PERIOD_COUNT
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
    REDUCE_COUNT,
    REDUCE_ALL_WAYS, /* for the summaries below */
} Operation;

/* Whether the operation can be done on values of that type. */
bool operation_takes(Operation operation, const Type *type);

/* All of it is borrowed. */
typedef struct {
    Operation operation;
    bool is_reduced[MAX_RANK];
    /* Coordinates of the input, or NULL. What one of ROLE_MASK leaves out is skipped, those of
     * ROLE_WEIGHT are doubles that weigh a mean, and one of ROLE_KEY has the keys of the groups. */
    const Labels *beside;
    /* Unless it is NULL, `group_axis` is not dropped, but gets one index for each group. Keys that
     * are not beside the input lie in its elements, at `key_offset`. */
    const Groups *groups;
    unsigned group_axis;
    size_t key_offset;
    /* The columns to reduce, under the names that they get. For values with no fields, NULL. */
    const GArray *leaves;
    /* A mean or std is left as opaque totals, which the same operation takes in place of numbers.
     */
    bool is_partial;
    Key key;
    Key stage; /* Those with the same stage make their large tiles one at a time. */
} Reduction;

/* Missing values and NaN are skipped. */
Array *array_reduce(const Array *array, const Reduction *reduction, Error *error);

/* These three heed the masks among the array's labels. */

/* A record of name, count, missing, min, max, mean and std for each column of numbers or instants.
 * ENOENT if there is none. */
Array *array_statistics(const Array *array, const char *title, Key key, Error *error);
/* Records of low, high and count for equal bins, as NumPy makes them. `range` is NULL to go from
 * the least value to the greatest. */
Array *array_histogram(const Array *array, uint64_t bin_count, const double *range, Key key,
                       Error *error);
/* The least and the greatest of some numbers, or NaN if there are none. */
bool array_extremes(Job *job, const Array *array, Key key, double range[2], Error *error);
