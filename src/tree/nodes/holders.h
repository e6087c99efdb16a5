/* The directories that hold a Zarr store which has been opened: its group, its file, and all above.
 * They are remembered by their paths, for each caller, while the mount lives. */
#pragma once

#include "node.h"

/* It is the same for whichever node has that name in that directory. */
Key key_of_name(const Node *directory, const char *name);

void holders_note(const Job *job, const Node *store);
bool holders_have(const Job *job, const Node *directory, const char *name);
