/* What the mount tells of itself, as extended attributes that are never listed. */
#pragma once

#include "nodes/node.h"

/* `name` is what follows `user.h5.`. It gives ENODATA if that is no report of this node. */
bool node_report(Job *job, Node *node, const char *name, const Caller *caller, Buffer *out,
                 Error *error);
