/* Remembers why things failed, for user.h5.error and so as to log each only once. */
#pragma once

#include "nodes/node.h"

/* Logs the cause under the path of `name` in `directory`, unless one is known for that key. */
void failure_note(Job *job, const Node *directory, const char *name, Key key, const char *cause);
/* For a bad attribute or a killed reader, which must not hide what is wrong with the data. */
void node_note_lesser_failure(Job *job, Node *node, const Error *error);
/* The cause that was noted, or NULL. The caller frees it. */
char *node_noted_failure(const Node *node);
