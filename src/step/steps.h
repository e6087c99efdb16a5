/* The grammar of a selection. Pure. */
#pragma once

#include "h5mount/error.h"
#include "h5mount/shape.h"

#include <glib.h>

typedef enum { STEP_SLICE, STEP_TRANSPOSE, STEP_FIELDS, STEP_INDEX, STEP_DECODED } StepKind;

typedef struct {
    StepKind kind;
    char **items; /* the names of fields, or what is between the commas of a slice */
} Step;

/* An array of Step, from text like "0:10,3@T". NULL, with ENOENT, if it is malformed. */
GArray *steps_parse(const char *text, Error *error);
/* What a slice picks from a shape, and which axes it keeps. */
bool step_slab(const Step *step, const Shape *shape, Slab *slab, bool *keep, Error *error);
