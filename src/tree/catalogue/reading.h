/* The datasets that hold one value, beneath a group or in one file, and their values. */
#pragma once

#include "h5mount/host.h"

/* What is asked of every file. */
typedef struct {
    Caller caller;
    Decoding decoding;
    /* Each wanted column's name is the start of one of these. It is NULL if all are wanted. */
    char **wanted;
    Key key; /* of all that */
} Inquiry;

typedef struct {
    char *path;
    Type *type;
    size_t offset; /* in the reading's data */
    char *units;   /* or NULL */
} Cell;

/* It never changes. */
typedef struct {
    Shared shared;
    GArray *cells;
    Buffer data, heap;
    char *fault;      /* the first thing that failed, or NULL */
    bool is_hdf5;     /* or named like it; false for one that is left out */
    SourceSet others; /* the files that it rests on besides its own */
    Key fingerprint;  /* changes with any file that it rests on, and with the fault */
} Reading;
DEFINE_SHARED(Reading)

/* `file` is NULL for the directory itself, which is then a group. `fingerprint`, unless it is NULL,
 * is that of an earlier reading, and ESTALE tells that it cannot be had again. Any other failure is
 * transient too. */
Reading *reading_get(Job *job, const Inquiry *inquiry, const Subject *directory,
                     const HostFile *file, const Key *fingerprint, Error *error);
/* Whether it depends on nothing but the version of its own file. */
bool reading_is_closed(const Reading *reading);
/* The name of a path's column. The caller frees it. */
char *path_with_dots(const char *path);
