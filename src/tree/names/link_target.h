#pragma once

#include "entry.h"

/* Sets `target` if the child should be a symlink in `directory`: if it is a directory that holds
 * itself, or a soft link whose subject has a path in the mount from here. The caller frees it.
 * Fails only with a transient error. */
bool link_target(Job *job, const Subject *directory, const Entry *entry, char **target,
                 Error *error);
