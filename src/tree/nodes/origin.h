/* Finds the subject of a node again, from where the node was found. All return a new reference. */
#pragma once

#include "node.h"

/* What the directory of an HDF5 file shows. Every other subject descends from one of these, so this
 * is the one place at which to show a file otherwise than as it is stored. */
Subject *root_subject(Job *job, const SourceFile *file, Error *error);
/* What the same name in the same directory shows now. */
Subject *origin_subject(Job *job, const NodeOrigin *found, Error *error);
/* What a directory shows in the present version of its file, to which this moves the node. The
 * kernel looks names up again by itself, but not for the root or for a working directory. */
Subject *directory_subject(Job *job, Node *node, Error *error);
/* What a file shows. ESTALE if its name has come to show something else. */
Subject *file_subject(Job *job, Node *node, Error *error);
/* The present version of the HDF5 file whose root the node shows. It moves the node there. */
SourceFile *root_catch_up(Job *job, Node *node, const Place *place, Error *error);
