/* The folders of `h5mount -b`, in which nothing that is listed is slow to `stat`. */
#pragma once

#include "../nodes/node.h"

/* The kind of node that shows the root of an HDF5 file in that mount. */
const NodeOps *file_root_ops(const Mount *mount);
