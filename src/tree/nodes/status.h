/* What callers are told about a node, and whether they may be. */
#pragma once

#include "node.h"

#define ALL_READ (S_IRUSR | S_IRGRP | S_IROTH)
#define ALL_SEARCH (S_IXUSR | S_IXGRP | S_IXOTH)

/* EACCES unless the caller could read that path on the host. */
bool caller_may_read(const Caller *caller, const char *path, Error *error);
/* Those of a directory: whoever may read a file may enter its groups. */
mode_t permissions_within_file(mode_t stored, mode_t given);
mode_t view_permissions(mode_t stored, mode_t given);
/* From what is known already: it never waits. */
void node_fill_status(Node *node, NodeStatus *status);
void node_fill_status_with(Node *node, SizeAnswer size, NodeStatus *status);
/* Hands the sink the entry at `index`, as Directory.read counts. A NULL node gives only the name.
 */
void sink_give(const EntrySink *sink, const char *name, Node *node, uint64_t index);

/* `.` and `..` have the offsets before this. */
#define FIRST_ENTRY_OFFSET 2
