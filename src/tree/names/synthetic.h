/* Names that a directory has although no child gives them, such as `.table.csv`. */
#pragma once

#include "h5mount/view.h"

/* The name is the stem and then the suffix of a view. */
typedef struct {
    const char *stem;
    bool (*has_view)(ViewKind view);
    /* Whether the user asked to see it in listings. It opens either way. If this is NULL it is
     * never listed, and gives way to every real name. */
    bool (*is_listed)(unsigned views, ViewKind view);
    /* What it shows in that directory. Returns a new reference. */
    Subject *(*subject)(const Job *job, const Subject *directory);
    bool is_on_host;   /* Directories of the host have it too. */
    bool is_directory; /* Its subject has children, which its bare name shows. */
} SyntheticName;

/* In the order in which they are listed, ending with a row that has no stem. */
extern const SyntheticName synthetic_names[];
/* The row of `.table`. */
extern const SyntheticName *const synthetic_table;

/* Dangling symlinks point beneath this name, which is never there. */
#define MISSING_STEM ".missing"
