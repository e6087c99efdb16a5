/* What the parts of the tree offer each other. */
#pragma once

#include "node.h"

/* lookup.c: a directory's place, brought up to date. */
bool directory_place(Job *job, Node *directory, Place *place, Error *error);
/* The object that a group or a file shows. */
Object *node_object(Job *job, Node *node, Error *error);
bool caller_may_read(const Caller *caller, const char *path, Error *error);

/* status.c */
void node_fill_status(Node *node, NodeStatus *status);

/* file.c */
Node *file_node(Job *job, Node *directory, const char *name, const Object *object, ViewKind view,
                const char *steps, Error *error);
Node *plain_file_node(Job *job, Node *directory, const char *name, SourceFile *file);
Content *node_content(Job *job, Node *node, Error *error);
bool file_settle_size(Job *job, Node *node, const Caller *caller, Error *error);

/* failure.c */
void failure_note(Job *job, const Node *directory, const char *name, Key subject,
                  const Error *error);
void node_note_lesser_failure(Job *job, Node *node, const Error *error);
/* NULL if nothing has failed. */
char *node_failure(Job *job, Node *node);

/* host.c */
Node *host_lookup(Job *job, Node *directory, const char *name, Error *error);
/* Sorted. */
GPtrArray *host_names(const Node *directory, Error *error);
/* The same for every mount of the source. */
uint64_t host_inode_number(const char *path);
