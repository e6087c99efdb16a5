/* What a step implements. A new one is a StepKind, and a row of the table in steps.c. */
#pragma once

#include "h5mount/step.h"

#include <errno.h>
#include <string.h>

typedef struct StepKind StepKind;

typedef struct {
    const StepKind *kind;
    char **items; /* what its parser found between the commas, or NULL */
} Step;

/* What a step is applied to. All of it is borrowed. */
typedef struct {
    Job *job;
    const Subject *subject;
    const Array *array; /* the result of the steps before */
} StepInput;

struct StepKind {
    /* A step is either this word, or whatever `parse` accepts. Parsing reads no file. */
    const char *word;
    bool (*parse)(const char *text, Step *step);
    /* Says what the subject must know before it opens its array. It may be NULL. */
    void (*prepare)(const Step *step, ColumnChoice *choice);
    /* Gives ENOENT if the step does not fit the array. */
    Array *(*apply)(const StepInput *input, const Step *step, Error *error);
};

extern const StepKind slice_step, transpose_step, fields_step, index_step, decoded_step;

/* An array of Step, from text like "0:10,3@T". NULL, with ENOENT, if it is malformed. */
GArray *steps_parse(const char *text, Error *error);
/* What a slice picks from a shape, and which axes it keeps. */
bool step_slab(const Step *step, const Shape *shape, Slab *slab, bool *keep, Error *error);
