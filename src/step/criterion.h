/* What the text after `=` in a step like `@lat=40..60` asks of a coordinate's values. */
#pragma once

#include "h5mount/text.h"

typedef enum { BY_TEXT, BY_NUMBER, BY_INSTANT } Comparison;

typedef struct {
    Comparison comparison;
    bool is_range;
    bool is_nearest;       /* It names one place on an axis of floats. */
    char *texts[2];        /* the lowest and the highest; NULL where a range is open */
    long double bounds[2]; /* the same as numbers, in the stored precision */
    Buffer scratch;
} Criterion;

void criterion_clear(Criterion *criterion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Criterion, criterion_clear)

/* ENOENT if the text does not suit values of that type. Clear the criterion whatever the result. */
bool criterion_parse(const char *text, const Type *type, Criterion *criterion, Error *error);
/* A number for the value, which for a bin is its middle. NaN if it is missing. */
long double criterion_number(Datum datum);
/* Whether the value lies within the bounds. */
bool criterion_holds(Criterion *criterion, Datum datum);
/* Undoes escapes like %2C. The caller frees the result. */
char *step_unescape(const char *text);
