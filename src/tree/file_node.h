/* Nodes that are files. Both functions count a lookup. */
#pragma once

#include "node.h"

/* One view of a subject, as content_open() gave it. */
typedef struct {
    const Subject *subject;
    ViewKind view;
    const char *steps;
    Content *content;
} ShownView;

Node *view_file_node(Job *job, const Whereabouts *found, const char *name, const ShownView *shown);
/* A host file that is not HDF5. */
Node *plain_file_node(Job *job, Node *directory, const char *name, const SourceFile *file);

Stream *file_node_open(Job *job, Node *node, const Caller *caller, StreamMode mode, Error *error);
/* Makes its size exact, however long that takes. */
bool file_node_measure(Job *job, Node *node, Error *error);

/* These two log a program that reads a file after it was last told only a bound. */
void node_note_answer(Node *node, pid_t thread, bool is_exact);
void node_warn_of_bound(Node *node, pid_t reader);

/* A file that keeps its content, and that opens only for callers like this one. */
Node *private_file_node(Job *job, Node *directory, const char *name, Content *content,
                        const Caller *caller);
