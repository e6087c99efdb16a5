#pragma once

#include "internal.h"
#include "names.h"

/* An open group, as the directory `node`. */
typedef struct {
    Node *node;
    Object *object;
    Listing *listing;
} Group;

bool group_open(Job *job, Node *node, Group *group, Error *error);
void group_clear(Group *group);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Group, group_clear)

/* ENOENT if the entry's view is absent. */
Node *group_node(Job *job, const Group *group, const Entry *entry, const char *name, Error *error);
Node *group_lookup(Job *job, const Group *group, const char *name, Error *error);
