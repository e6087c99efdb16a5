/* What goes on the shelf of a group, and on that of a dataset. Both leave it unfinished. */
#pragma once

#include "shelf.h"

/* The children are CHILDREN_IN_ORDER. Fails only if the error is transient. */
bool shelf_fill_group(Job *job, Shelf *shelf, const Children *children, Error *error);
/* The same for a dataset or a table. `stem` names its Parquet file. */
bool shelf_fill_dataset(Job *job, Shelf *shelf, const char *stem, Error *error);
