/* h5cat gives the files of a mount without one, by asking the same tree that the kernel would. */
#pragma once

#include "h5mount/audit.h"
#include "h5mount/tree.h"

/* The names that lead from the root to a node, with each node on the way. Zero-initialise. */
typedef struct {
    Job *job;         /* borrowed */
    GPtrArray *nodes; /* Each has been looked up once. */
    bool is_directory;
    char *name;    /* of the last node */
    char *missing; /* the name whose lookup failed, or NULL */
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
bool write_out(const uint8_t *bytes, size_t length, Error *error);
uint64_t bytes_written(void);
/* Progress is shown under `shown_name`, unless that is NULL. */
bool copy_content(Job *job, Content *content, const char *shown_name, Error *error);
bool copy_out(Job *job, const char *path, const char *shown_name, Error *error);
/* Brings a small file into the cache, and leaves a large one alone. It writes nothing. */
void fetch_if_small(Job *job, const char *path);
/* It returns only after an error. */
bool follow_rows(Job *job, const char *path, Error *error);
/* The names in the directory that `path` ends in, or the ways in which its steps may go on. Each
 * is followed by `end`, and a name that holds it is left out. */
bool list_names(Job *job, const char *path, const char *operand, char end, Error *error);
/* This one writes to standard error, and returns the error's code. */
int report(Error *error);

/* pattern.c: the fixed directory that a pattern starts from, or NULL if the path has no pattern.
 * The caller frees it. `pattern` gets the rest of the path. */
char *pattern_start(const char *path, const char **pattern);
/* The paths from `start` of the files that match, in natural order. `inside` gets what is left. */
GPtrArray *pattern_matches(const char *start, const char *pattern, const char **inside,
                           Error *error);

/* check.c: writes the header, which all paths share. */
bool check_begin(Error *error);
bool check_path(Job *job, const char *inside, const char *operand, bool *is_sound, Error *error);
/* For a source that is there and cannot be opened, as `error` tells. It gives the exit status. */
int check_unopened(Job *job, const char *operand, Error *error);

/* totals.c: writes to standard error. */
void totals_print(const AuditTotals *totals);

/* dump.c: it reports an object that fails, clears `is_sound`, and goes on. */
bool dump_all(Job *job, const char *inside, const char *operand, bool *is_sound, Error *error);
