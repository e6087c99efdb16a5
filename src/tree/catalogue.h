/* `.contents.csv` and `.attributes.csv`: all that lies beneath a directory of the mount. */
#pragma once

#include "h5mount/text.h"
#include "nodes/node.h"

/* Gives the catalogue of that name. If there is none, it leaves `error` as it is. `subject` is what
 * the directory shows, or NULL for one of the host. */
Node *catalogue_lookup(Job *job, Node *directory, const Subject *subject, const char *name,
                       const Caller *caller, Error *error);

/* The rest is for catalogue_rows.c, which writes the rows. */

typedef struct {
    Job *job;
    const Caller *caller;
    bool lists_attributes;
    Dialect dialect;
    Buffer *out;
    Error *error;
    GHashTable *entered; /* the keys of directories that have been gone through, which it owns */
    _Atomic bool *rests_on_others; /* set if a row could change with a file that is not walked */
} Walk;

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
