/* What is in a directory of the host, and which of it is taken for HDF5. */
#pragma once

#include "h5mount/source.h"

/* The names in a directory, sorted. */
GPtrArray *read_names(const char *path, Error *error);
/* Whether `match=` allows the name. */
bool may_be_hdf5(const char *name);
/* Whether the file at a real path is shown in the place of each symlink to it. */
bool is_named_by_hash(const char *path);
