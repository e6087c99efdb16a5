/* What a step implements. A new one is a StepKind, and a row of the table in steps.c. */
#pragma once

#include "h5mount/step.h"

#include <errno.h>
#include <string.h>

typedef struct StepKind StepKind;

typedef struct {
    const StepKind *kind;
    Key key;      /* of its text */
    char **items; /* what its parser found between the commas, or NULL */
} Step;

/* What a step is applied to. All of it is borrowed. */
typedef struct {
    Job *job;
    const Subject *subject;
    const Array *array; /* the result of the steps before */
    Key key;            /* names that array, but for its shape */
} StepInput;

/* A step can ask for the subject in one form. The strongest wish of all the steps is followed. */
typedef enum { WISH_NONE, WISH_RATHER_STORED, WISH_INTERPRETED, WISH_STORED } Wish;

struct StepKind {
    /* A step is either this word, or whatever `parse` accepts. Parsing reads no file. */
    const char *word;
    bool (*parse)(const char *text, Step *step);
    /* Says what the subject must know before it opens its array. It may be NULL. */
    void (*prepare)(const Step *step, ColumnChoice *choice);
    /* Reads the items in a second way, if they fit nothing in the first. False if there is none. It
     * may be NULL. */
    bool (*respell)(Step *step);
    Wish wish;
    bool computes;          /* with the values, which are therefore masked and scaled first */
    bool shows_name;        /* the subject's, in the result */
    bool needs_all_columns; /* even if a later @fields= leaves some out */
    /* Gives ENOENT if the step does not fit the array. NULL leaves the array as it is. */
    Array *(*apply)(const StepInput *input, const Step *step, Error *error);
};

extern const StepKind slice_step, transpose_step, fields_step, index_step, decoded_step,
    stored_step, interpreted_step, label_step, long_step, wide_step, header_step, stats_step,
    log_step;

/* An array of Step, from text like "0:10,3@T". NULL, with ENOENT, if it is malformed. */
GArray *steps_parse(const char *text, Error *error);

/* What a slice picks from a shape. */
typedef struct {
    Slab slab;
    bool keep[MAX_RANK];
    bool is_reversed[MAX_RANK];
} Picks;

bool step_picks(const Step *step, const Shape *shape, Picks *picks, Error *error);
