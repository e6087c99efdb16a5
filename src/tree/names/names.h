/* The names that entries get in the mount. A name depends only on the directory, never on what is
 * listed, and is worked out from the few children that could clash with it. */
#pragma once

#include "entry.h"

#define LOOKUP_ALLOWANCE_BYTES (32 * MIB) /* see job_afford() */

/* All that can have a name in one directory. Both are borrowed. */
typedef struct {
    const Children *children;
    const SyntheticName *synthetic_names;
} Namespace;

/* The name of the entry in its view, without its steps. The caller frees it. */
char *name_of_entry(Job *job, const Namespace *space, const Entry *entry, Error *error);
/* ENOENT if the name is that of no entry, nor of a selection of one. Whether the steps
 * fit is not checked. */
bool entry_of_name(Job *job, const Namespace *space, const char *name, Entry *entry, Error *error);
