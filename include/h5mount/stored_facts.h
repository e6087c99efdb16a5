/* What an audit or a dump asks about a subject as it is stored. */
#pragma once

#include "h5mount/subject.h"

/* See dataset_verify(). Of what is no dataset, only the description is checked. */
bool subject_verify(Job *job, const Subject *subject, SourceSet *sources, Error *error);
/* Where a group's soft or external link leads, as `PATH` or `FILE:PATH`, whether or not anything is
 * there. `target` is left NULL for any other name. The caller frees it. */
bool subject_link_target(Job *job, const Subject *group, const char *name, char **target,
                         Error *error);
