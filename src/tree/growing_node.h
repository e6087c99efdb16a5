/* A streamer's own node for a text that has not been measured. growing_node.c tells how it works.
 */
#pragma once

#include "node.h"

/* A new node for the same text, with one lookup counted. */
Node *growing_node_new(const Node *shared);
bool growing_node_status(Job *job, Node *node, const Caller *caller, bool is_for_read,
                         NodeStatus *status, Error *error);

/* True for the first open only. That open must then set its stream, which is NULL if it failed. */
bool growing_node_claim(Node *node);
void growing_node_set_stream(Node *node, Stream *stream);
void growing_node_drop_stream(Node *node, const Stream *stream);
/* Whether a read up to `end` reaches a size that the kernel may hold, and which is not the end. */
bool growing_node_is_outgrown(Node *node, uint64_t end);
