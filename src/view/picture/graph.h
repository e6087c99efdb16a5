/* The columns that a plot shows. */
#pragma once

#include "picture.h"
#include "plot.h"

typedef struct {
    Picture picture;
    GArray *leaves;
    const Leaf *x;     /* NULL stands for the indices */
    const Leaf *x_end; /* where each bin of a histogram ends; or NULL */
    const Leaf *series[MOST_SERIES], *errors[MOST_SERIES]; /* A series may have no errors. */
    char *units[MOST_SERIES];
    Array *labelled; /* from which the rows were made */
    unsigned series_count, left_out;
    char *x_name, *x_units;
    uint64_t run_length, run_count;
} Graph;

/* Cuts the rows into runs, and guesses the size of the plot. */
void graph_plan(Graph *graph);
bool graph_render(Job *job, const Content *content, uint64_t piece, Buffer *out, Error *error);
