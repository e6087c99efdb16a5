/* What the user chose, and the context in which a source is read. A job carries both. */
#pragma once

#include "h5mount/key.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NOT_SET UINT64_MAX

typedef struct {
    char **names;  /* of processes, or NULL */
    bool replaces; /* the built-in list, instead of adding to it */
} ProgramList;

typedef struct {
    char *mount_point;        /* absolute, with symlinks resolved; or /dev/fd/N */
    GPtrArray *allowed_paths; /* those of allow_path, resolved in the same way */
    bool foreground, allow_other, debug;
    uint64_t uid, gid, umask;
    uint64_t cores, readers, cache_size, reader_timeout, idle_timeout;
    unsigned listed_views; /* a bit for each ViewKind */
    ProgramList streamers, listers, copiers;
    char **patterns;       /* of the names of HDF5 files, or NULL for any name */
    char *index_directory; /* absolute, or NULL to keep no index */
    bool interpret, salvage, header, no_header, guard_formulas, exact_sizes, missing_is_fill;
    bool browse;    /* It implies `interpret`, `header` and `guard_formulas`. */
    bool follows;   /* h5cat -f */
    bool continues; /* earlier rows have been written, with their header */
} Settings;

/* A source, and what the names in it may reach. h5mount has one, and h5cat one for each path. It
 * does not change once its root is open, and lasts as long as the process, so all borrow it. */
typedef struct Mount {
    const Settings *settings;
    char *source;         /* all these paths are absolute, with symlinks resolved */
    char *directory;      /* the source, or the directory that it is in */
    char *link_directory; /* that of the source as it was named, if that is a symlink to a file */
    /* The bytes that our own rclone first asks a server for, or 0 if the source is not remote. */
    uint64_t first_range;
    /* It stands for the reach. The keys of versions and nodes start from it, so nothing that is
     * cached for one reach serves another. */
    Key key;
    struct Node *root;
    /* Only h5cat sets these, and `key` then depends on them. */
    GPtrArray *matches;   /* the paths of the only files that count beneath the source; or NULL */
    const char *shown_as; /* what the paths in `.errors` start with; or NULL */
    struct Audit *audit;  /* the totals to which `.errors` adds; or NULL */
} Mount;

/* The counters of user.h5.stats. */
typedef struct {
    atomic_uint_least64_t hits, misses, chunks_decoded, bytes_read, reader_restarts, requests;
    atomic_uint_least64_t failures; /* that have been logged */
} Stats;

extern Stats stats;
