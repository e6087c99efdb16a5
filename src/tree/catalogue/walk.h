/* Walks the subjects of one file, and makes their rows. Only an audit reads values. */
#pragma once

#include "catalogue.h"
#include "h5mount/parts.h"

typedef struct {
    Job *job;
    const Caller *caller;
    CatalogueKind kind;
    const SyntheticName *names;
    Rows *rows;
    Error *error;
    GHashTable *entered; /* the keys of directories that have been gone through, which it owns */
    _Atomic bool *rests_on_others; /* set if a row could change with a file that is not walked */
} Walk;

Type *walk_row_type(CatalogueKind kind);
Rows *walk_rows_new(void);
/* See PartsOps.complete. */
bool walk_complete(Job *job, const Rows *rows, uint64_t row, uint8_t *record, Buffer *heap,
                   Error *error);

/* These fail only if the error is transient. Any other gets a row. `path` is that of the subject,
 * from the catalogue's directory, and is empty for that directory itself. */
bool walk_put_subject(const Walk *walk, const Subject *subject, const char *path);
/* The rows of some children of a directory and, if `descends`, of all beneath them. */
bool walk_put_children(const Walk *walk, const Subject *directory, const char *path, uint64_t first,
                       uint64_t count, bool descends);
bool walk_put_failure(const Walk *walk, const char *path, const char *kind, const Error *failure);
/* Sets `child` to a new reference if the walk would enter that child, and `child_path` then too. */
bool walk_find_directory(const Walk *walk, const Children *children, const char *path,
                         uint64_t position, Subject **child, char **child_path);
