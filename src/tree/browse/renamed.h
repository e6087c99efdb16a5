/* The names of a host directory that are listed with an escape or a mark. They are remembered,
 * since the whole directory goes into each, and a program may look up all of them. */
#pragma once

#include "h5mount/job.h"

/* For each listing, since a directory can change and keep its times. */
void renamed_forget(const char *path);
/* Sets `real` to the name that is listed as `listed`, or to NULL. The caller frees it. */
bool renamed_find(Job *job, const char *path, const char *listed, char **real, Error *error);
