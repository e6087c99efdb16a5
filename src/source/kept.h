/* Keeps the descriptors of the files in use. On a network or FUSE filesystem an open is slow, and
 * drops what the kernel has cached of the file. Only a few are kept, and none for long after its
 * last use, so that a deleted file's space comes back and its filesystem can be unmounted. */
#pragma once

#include "h5mount/key.h"

/* A duplicate, which the caller closes. Negative if none is kept for this version. */
int kept_descriptor_get(Key version);
/* Keeps a duplicate, if there is room. */
void kept_descriptor_put(Key version, int fd);
