/* `.values`: a column for each dataset that holds one value, and a row for each file. */
#pragma once

#include "h5mount/subject.h"

/* Opens that table of the subject's parent, as SubjectOps.open does. */
bool values_open(Job *job, const Subject *subject, const Caller *caller, const ColumnChoice *choice,
                 SourceSet *sources, Selection *selection, Error *error);
