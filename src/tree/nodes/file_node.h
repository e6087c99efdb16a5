/* Nodes that are files. Both functions count a lookup. */
#pragma once

#include "node.h"

/* One view of a subject, as content_open() gave it. The content is NULL if it was postponed. */
typedef struct {
    const Subject *subject;
    ViewKind view;
    const char *steps;
    Content *content;
} ShownView;

Node *view_file_node(Job *job, const NodeOrigin *found, const char *name, const ShownView *shown);
/* The bytes of a host file: one that passes through, or `.source`. */
Node *plain_file_node(Job *job, Node *directory, const char *name, const SourceFile *file);

/* For a file of any other kind, whose model has the operations and the names. */
Node *intern_file(Job *job, Node *model, Place *place, Content *content);

/* The content of a file, for a question that must not wait for a pass over the data. */
Content *content_at_hand(Job *job, Node *node, Error *error);
bool file_node_status(Job *job, Node *node, const Caller *caller, NodeStatus *status, Error *error);
