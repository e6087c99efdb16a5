/* Names that a directory has although no child gives them, such as `.table.csv`. */
#pragma once

#include "h5mount/view.h"

/* A name of a later tier never changes what one of an earlier tier means: it is tried only when
 * the whole lookup of the earlier tier has found nothing, and it loses every clash with that. */
typedef enum { TIER_FIRST, TIER_ADDED, TIER_COUNT } Tier;

/* The name is the stem and then the suffix of a view. */
typedef struct {
    const char *stem;
    Tier tier;
    bool (*has_view)(ViewKind view);
    /* Whether the user asked to see it in listings. It opens either way. */
    bool (*is_listed)(ViewKind view);
    /* What it shows in that directory. Returns a new reference. */
    Subject *(*subject)(const Subject *directory);
} SyntheticName;

/* In the order in which they are listed, ending with a row that has no stem. */
extern const SyntheticName synthetic_names[];

/* Dangling symlinks point beneath this name, which is never there. */
#define MISSING_STEM ".missing"
