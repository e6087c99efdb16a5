/* A subject's CSV as a spreadsheet would see it, and the work of measuring any part of it. */
#pragma once

#include "shelf.h"

/* Zero-initialise. */
typedef struct {
    Array *values; /* with their axes and labels */
    Array *rows;   /* of the same shape, unless they are the entries of a sparse matrix */
    uint64_t columns;
    unsigned line_axes;    /* 1 if the last axis runs across a line, and otherwise 0 */
    uint64_t element_work; /* to print one element of `rows` */
    bool is_sparse;
} Sheet;

void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

/* Adds the files that it rests on to `sources`. `steps` may be NULL. */
bool sheet_open(Job *job, const Subject *subject, const char *steps, SourceSet *sources,
                Sheet *sheet, Error *error);
/* Whether the subject has a filter that libhdf5 itself lacks, and which may thus be missing. */
bool has_foreign_filter(const Subject *subject);
/* Reads the first value, if that is cheap, and fails as that does. */
bool sheet_probe(Job *job, const Sheet *sheet, Error *error);
uint64_t sheet_lines(const Sheet *sheet, const Slab *box);
/* Of printing a box of the rows; and of that and decoding it. */
uint64_t sheet_print_work(const Sheet *sheet, const Slab *box);
uint64_t sheet_work(const Sheet *sheet, const Slab *box);
/* The step that takes a box and keeps every axis, or NULL if there are none. The caller frees it.
 */
char *step_of_box(const Slab *box);
