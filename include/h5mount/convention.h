/* Shows subjects as the library that wrote them would. */
#pragma once

#include "h5mount/subject.h"

/* The subject as its producer means it. A dataset that no convention claims is given back as it is,
 * and a directory has interpreted children. It fails only if the error is transient. */
Subject *subject_interpreted(Job *job, const Subject *subject, Error *error);
/* The reverse. */
Subject *subject_as_stored(const Subject *subject);
/* Whether an interpreted subject's values have other axes than those that are stored. */
bool subject_has_other_axes(const Subject *subject);
/* Whether its producer stores a number that is missing as NaN. */
bool subject_means_nan_as_missing(const Subject *subject);
/* The encoding that is declared for a column of strings of that type, or with no type for its name.
 * It may be NULL, and the caller frees it. It fails only if the error is transient. */
bool subject_column_encoding(Job *job, const Subject *subject, const char *column, const Type *type,
                             char **encoding, Error *error);
/* The convention of one of the first objects beneath an interpreted directory, or NULL. */
const char *convention_nearby(Job *job, const Subject *directory);
