/* h5cat gives the files of a mount without one, by asking the same tree that the kernel would. */
#pragma once

#include "h5mount/tree.h"

/* The names that lead from the root to a node, with each node on the way. Zero-initialise. */
typedef struct {
    Job *job;         /* borrowed */
    GPtrArray *nodes; /* Each has been looked up once. */
    bool is_directory;
    char *name; /* of the last node */
} Trail;

void trail_clear(Trail *trail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trail, trail_clear)
Node *trail_end(const Trail *trail);

/* Ourselves, as a program that needs no size. */
const Caller *own_caller(void);

/* trail.c: follows a path from the root, through any symlinks. */
bool trail_follow(Job *job, const char *path, Trail *trail, Error *error);
/* The path of the file that a user means: with `.csv` added to a dataset, and the catalogue for a
 * directory. The caller frees it. */
char *path_meant(Job *job, const char *path, Error *error);

/* output.c: these write to standard output. */
bool copy_out(Job *job, const char *path, const char *shown_name, Error *error);
/* Brings a small file into the cache, and leaves a large one alone. It writes nothing. */
void fetch_if_small(Job *job, const char *path);
/* It returns only after an error. */
bool follow_rows(Job *job, const char *path, Error *error);
/* The names in the directory that `path` ends in, for completion. */
bool list_names(Job *job, const char *path, const char *prefix, Error *error);
