/* A subject is what a name in the mount shows. Views and steps know nothing more about it. */
#pragma once

#include "h5mount/array.h"

/* It never changes. */
typedef struct {
    Shared shared;
    Key key;        /* differs for each version of the file that holds it */
    Object *object; /* whose attributes it has */
} Subject;
DEFINE_SHARED(Subject)

/* An object as it is stored. Returns a new reference. */
Subject *subject_of_object(const Object *object);

/* What a subject made of columns must know before it opens them. */
typedef struct {
    char *const *fields; /* the only columns that are wanted, or NULL */
    bool is_decoded;     /* each column is decoded by its own attributes */
} ColumnChoice;

/* The subject's values. Adds the files that they rest on to `sources`. ENOENT if it has none. */
Array *subject_open_array(Job *job, const Subject *subject, const ColumnChoice *choice,
                          SourceSet *sources, Error *error);
