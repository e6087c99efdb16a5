/* What a file is, if it is in a format that we leave to other tools. */
#pragma once

#include "h5mount/source.h"

typedef struct {
    const char *name;
    const char *advice; /* what it is, and the tool that reads it */
    bool holds_files;   /* It is an archive, or a packed file. */
} ForeignFormat;

/* Both are for a file that has proved to be no source, since a user block may start like anything.
 * They give NULL if it has no signature that we know, or cannot be read. */
const ForeignFormat *foreign_format_at(int fd, const char *path);
const ForeignFormat *foreign_format_of(Job *job, const char *path, const char *named_in);
