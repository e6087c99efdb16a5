/* Selections: the steps that follow an `@` in a name. */
#pragma once

#include "h5mount/subject.h"

/* The subject's array after `steps`, which is like "0:10@T", or NULL. Adds the files that it rests
 * on to `sources`. ENOENT if the steps do not fit. */
Array *steps_apply(Job *job, const Subject *subject, const char *steps, SourceSet *sources,
                   Error *error);
