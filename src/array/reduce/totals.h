/* The running totals of one column, for each place of a result. */
#pragma once

#include "h5mount/reduce.h"

#define TOTALS_AT_ONCE 1024

/* What is known beforehand of the values that go into one place. */
typedef struct {
    uint64_t most_values;
    bool is_regular; /* It gets just so many, in runs that have no codes, weights or masks. */
    bool is_weighted;
} Intake;

/* Deviations from a value of the same size lose no digits to a large offset. */
typedef struct {
    long double sum, squares; /* of the deviations from `shift` */
    double count, shift;
} Moments;

/* What REDUCE_ALL_WAYS gives. The least and the greatest value follow it, as they are stored. */
typedef struct {
    uint64_t count, missing;
    double mean, std;
} Summary;

/* Only what the operation needs is allocated. */
typedef struct {
    Operation operation;
    const Leaf *leaf;
    double *counts, *sums;
    __int128 *exact;    /* in place of `sums`, for integers whose sum a double might round */
    Moments *moments;   /* in place of all three */
    double *bounds[2];  /* the least, and the greatest negated; NaN while there is none */
    uint8_t *stored[2]; /* the same two as they are stored */
    uint64_t present;   /* for a summary, whether missing or not. It has one place. */
    /* In place of counts and sums, for plain integers whose sums fit 32 or 64 bits. Less memory to
     * go through makes the sum of large frames several times as quick. */
    void *small_sums;
    size_t small_size;
    uint64_t common_count;
} Totals;

void totals_init(Totals *totals, Operation operation, const Leaf *leaf, uint64_t places,
                 const Intake *intake);
void totals_clear(Totals *totals);
/* About how much memory they take for each place. */
size_t totals_bytes(Operation operation, const Type *type, const Intake *intake);

/* At most TOTALS_AT_ONCE elements in a row, and where each goes: element N to `place` + N * `step`
 * or, with `codes`, to `place` + `codes[N]`. A negative code leaves it out. */
typedef struct {
    const uint8_t *elements;
    size_t stride, count;
    uint64_t place;
    bool step;
    const int32_t *codes;
    const uint8_t *mask;   /* NULL if all are present */
    const double *weights; /* NULL for none. With a step, there is room for TOTALS_AT_ONCE. */
    size_t weight_step;
} Run;

void totals_add(Totals *totals, const Run *run);

/* small_sums.c has the loops for totals that have those. */
void small_sums_add(Totals *totals, const Run *run);
int64_t small_sum_at(const Totals *totals, uint64_t place);

/* The type of a result. `may_be_empty` says that a place may get no value at all. */
Type *totals_type(const Reduction *reduction, const Type *type, bool may_be_empty, Error *error);
/* Writes the results `stride` bytes apart, into zeroed memory. EIO if a sum overflows. */
bool totals_put(const Totals *totals, const Type *type, uint64_t places, uint8_t *out,
                size_t stride, Error *error);
