/* Nodes that mirror the directories of a source which is a directory. */
#pragma once

#include "node.h"

extern const NodeOps host_node_ops;
