/* What the user chose. The command line sets it before any thread starts. */
#pragma once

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
    char *source;      /* these three are absolute, with symlinks resolved */
    char *mount_point; /* but this may be /dev/fd/N */
    GPtrArray *allowed_paths;
    unsigned implied_path_count; /* The first so many come from SOURCE, the rest from allow_path. */
    char *link_directory; /* that of SOURCE as it was named, if that is a symlink to a file */
    bool foreground, allow_other, debug;
    uint64_t uid, gid, umask;
    uint64_t cores, readers, cache_size, reader_timeout, idle_timeout;
    unsigned listed_views; /* a bit for each ViewKind */
    ProgramList streamers, listers, copiers;
    char **patterns;       /* of the names of HDF5 files, or NULL for any name */
    char *index_directory; /* absolute, or NULL to keep no index */
    bool interpret, salvage, header, no_header, guard_formulas, exact_sizes, missing_is_fill;
    bool follows; /* h5cat -f */
    /* The one thing that changes later: h5cat -f sets it after the first rows. */
    atomic_bool has_given_header;
} Settings;

extern Settings settings;

/* The counters of user.h5.stats. */
typedef struct {
    atomic_uint_least64_t hits, misses, chunks_decoded, bytes_read, reader_restarts;
    atomic_uint_least64_t failures; /* that have been logged */
} Stats;

extern Stats stats;
