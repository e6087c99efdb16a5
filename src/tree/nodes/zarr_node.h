/* Nodes of a Zarr store: `x.zarr/` and `.zarr/`, and all within them. */
#pragma once

#include "node.h"

/* Looks a name up in a subject's directory, if it sets `is_store`. A real name is never a store. */
Node *zarr_node(Job *job, Node *directory, const char *name, const Caller *caller, bool *is_store,
                Error *error);
/* Takes over what a lookup has given, which may be NULL with its error. If the name has held a
 * store and would now lead nowhere, it gives a directory instead, in which only that store is
 * found, and fails. */
Node *node_or_lost_holder(const Job *job, Node *directory, const char *name, Node *found,
                          const Error *error);
bool node_is_file_of_store(const Node *node);
