/* Nodes that show the children of a subject: a group, or the root of an HDF5 file. */
#pragma once

#include "node.h"

extern const NodeOps group_node_ops;
