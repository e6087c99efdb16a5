/* Nodes that are symlinks. No target leads out of the mount. Both nodes count a lookup. */
#pragma once

#include "node.h"

/* It leads up by so many directories, and from there along `path`, which may be empty. */
char *relative_target(unsigned levels_up, const char *path);
Node *symlink_node(Node *directory, const char *name, const char *target);

/* Sets `exists` to whether a directory has that name. It fails only if that cannot be told. */
typedef bool NameTest(Job *job, const void *context, const char *name, bool *exists, Error *error);
/* A symlink that leads nowhere, and shows where it was meant to lead. */
Node *dangling_node(Job *job, Node *directory, const char *name, const char *destination,
                    NameTest *test, const void *context, Error *error);
/* Whether dangling_node() has made it. */
bool node_dangles(const Node *node);
