/* What a step implements. A new one is a StepKind, and a row of STEPS below. */
#pragma once

#include "h5mount/step.h"

#include <errno.h>
#include <string.h>

typedef struct StepKind StepKind;

/* A step can ask for the subject in one form. The strongest wish of all the steps is followed. */
typedef enum { WISH_NONE, WISH_RATHER_STORED, WISH_INTERPRETED, WISH_STORED } Wish;

typedef struct {
    const StepKind *kind;
    Wish wish; /* its kind's, unless the parser has changed it */
    char *text;
    const char *word; /* see parse_worded() */
    Key key;          /* of its text */
    char **items;     /* what its parser found between the commas, or NULL */
} Step;

/* What a step is applied to. All of it is borrowed. */
typedef struct {
    Job *job;
    const Subject *subject;
    const Array *array;      /* the result of the steps before */
    Selection *selection;    /* which holds that array. A step may change its schema. */
    Key key;                 /* names that array, but for its shape */
    SourceSet *sources;      /* to which a step that opens other datasets adds their files */
    bool is_whole;           /* Every element is still where the subject has it. */
    const Step *later, *end; /* the steps that follow */
} StepInput;

struct StepKind {
    /* A step is either this word, or whatever `parse` accepts. Parsing reads no file. */
    const char *word;
    bool (*parse)(const char *text, Step *step);
    /* Says what the subject must know before it opens its array. It may be NULL. */
    void (*prepare)(const Step *step, ColumnChoice *choice);
    const char *usage; /* for a hint, if it has no word */
    Wish wish;
    bool keeps_sieve; /* It works on each row by itself, so the rows need not be counted for it. */
    bool computes;    /* with the values, which are therefore masked and scaled first */
    bool maps_values; /* each to another in its place, so labels stay and the raw view goes */
    bool mixes_rows;  /* A new row can change earlier ones of its result, so -f cannot follow it. */
    bool summarises;  /* all of the values, so it counts the gaps of a sparse matrix too */
    bool takes_axes;  /* Its items are the axes that it reduces, and it heeds @by. */
    bool shows_name;  /* the subject's, in the result */
    bool opens_others;      /* near the subject, so its result depends on where that was found */
    bool needs_all_columns; /* even if a later @fields= leaves some out */
    /* Gives ENOENT if the step does not fit the array. NULL leaves the array as it is. */
    Array *(*apply)(const StepInput *input, const Step *step, Error *error);
};

/* The first that accepts a step's text is the one that is meant. */
/* clang-format off */
#define STEPS(ROW) \
    ROW(slice_step) \
    ROW(transpose_step) \
    ROW(fields_step) \
    ROW(index_step) \
    ROW(decoded_step) \
    ROW(stats_step) \
    ROW(long_step) \
    ROW(wide_step) \
    ROW(header_step) \
    ROW(log_step) \
    ROW(gray_step) \
    ROW(stored_step) \
    ROW(interpreted_step) \
    ROW(reduce_step) \
    ROW(histogram_step) \
    ROW(grouping_step) \
    ROW(unweighted_step) \
    ROW(range_step) \
    ROW(with_step) \
    ROW(label_step)
/* clang-format on */
#define DECLARE_STEP(name) extern const StepKind name;
STEPS(DECLARE_STEP)

/* Parses one of the words, which end with NULL, and any `=` and items after it. Where the array has
 * an axis or column of that name, such a step with items is a choice by that instead. */
bool parse_worded(const char *text, const char *const *words, Step *step);

/* An array of Step, from text like "0:10,3@T". NULL, with ENOENT, if it is malformed. */
GArray *steps_parse(const char *text, Error *error);

/* What a slice picks from a shape. */
typedef struct {
    Slab slab;
    bool keep[MAX_RANK];
    bool is_reversed[MAX_RANK];
} SlicePicks;

bool step_picks(const Step *step, const Shape *shape, SlicePicks *picks, Error *error);
