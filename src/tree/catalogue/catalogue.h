/* `.contents`, `.attributes`, `.errors` and `.values`: tables of all that lies beneath a directory
 * of the mount. */
#pragma once

#include "../names/synthetic.h"

typedef enum {
    CATALOGUE_CONTENTS,
    CATALOGUE_ATTRIBUTES,
    CATALOGUE_ERRORS,
    CATALOGUE_VALUES
} CatalogueKind;

/* It has only what the job's caller may read. Its paths are among `names`. */
Subject *subject_of_catalogue(const Job *job, const Subject *directory, CatalogueKind kind,
                              const SyntheticName *names);
