/* What is in a directory of the host, and which of it is taken for HDF5. */
#pragma once

#include "h5mount/source.h"

/* The names in a directory, sorted. */
GPtrArray *read_names(const char *path, Error *error);
/* Whether `match=` allows the name. */
bool may_be_hdf5(const Mount *mount, const char *name);
/* Whether an HDF5 file at a real path is shown in the place of a symlink to it in a directory. */
bool has_other_neighbours(const char *real, const char *named_in);
