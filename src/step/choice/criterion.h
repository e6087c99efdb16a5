/* A condition, made ready to test values of one type. */
#pragma once

#include "h5mount/condition.h"
#include "h5mount/labels.h"
#include "h5mount/text.h"

typedef enum {
    BY_NUMBER,
    BY_INSTANT,
    BY_TEXT,
    BY_ORDER, /* of a category's codes, or an enum's values */
} Comparison;

/* What one term takes in. A comparison is a range with one end. */
typedef struct {
    long double ends[2];  /* a number in the stored precision, ticks, or a place in the order */
    long double typed[2]; /* a number as it was typed */
    char *texts[2];       /* NULL where a range is open */
    __int128 times[2];    /* what the texts read as */
    bool is_strict[2];
    bool takes_numbers, takes_times; /* among texts; with neither, it goes by their bytes */
    bool is_lacking;                 /* It is a label that no value has. */
    bool wraps;                      /* It holds longitudes, modulo 360. */
} Interval;

/* It never changes, so threads can share it. */
typedef struct {
    Shared shared;
    Type *type;
    Comparison comparison;
    Operator relation;
    unsigned count;
    Interval *intervals;
} Criterion;
DEFINE_SHARED(Criterion)

/* ENOENT if the condition does not suit values of that type. They may be the cells of a time. */
Criterion *criterion_new(const Condition *condition, const Type *type, bool is_longitude,
                         Error *error);

static inline Criterion *criterion_on(const Condition *condition, const Coordinate *by,
                                      Error *error) {
    return criterion_new(condition, by->values->type, by->sense == SENSE_LONGITUDE, error);
}

/* A longitude beyond this is a fill value that nothing declares. */
#define MOST_LONGITUDE 720
#define FULL_TURN 360
#define HALF_TURN 180
#define NO_MATCH UINT32_MAX

/* The first term that the value meets, or NO_MATCH. A missing value meets none. */
unsigned criterion_match(const Criterion *criterion, const uint8_t *value, const uint8_t *heap);
/* Whether the gaps of a sparse matrix meet it. */
bool criterion_takes_zero(const Criterion *criterion);
/* Its context is a Criterion, and it makes the bytes of criterion_mask(). */
Conversion criterion_test;
/* A byte for each of the values, which is 1 if it meets the criterion. */
Array *criterion_mask(const Criterion *criterion, const Array *values);

static inline Datum datum_member(Datum record, size_t position) {
    const Member *member = &record.type->members[position];
    return datum_resolve(member->type, record.data + member->offset, record.heap);
}

/* Two numbers as one value, which are the edges of a bin. */
bool is_bin(const Type *type);
/* NaN if the value is missing. A bin has two different edges, and any other number the same. */
void edges_of(Datum datum, long double edges[2]);
/* How many degrees east of `from` a longitude lies, from 0 up to 360. */
long double degrees_east(long double from, long double longitude);
