/* Keeps the descriptors of the files in use. On a network or FUSE filesystem an open is slow, and
 * drops what the kernel has cached of the file. Only a few are kept, and none for long after its
 * last use, so that a deleted file's space comes back and its filesystem can be unmounted. */
#pragma once

#include "h5mount/source.h"

/* One that was opened ahead is awaited until it is used, and outlasts the others for a while. */
typedef enum { OPENED_TO_PROBE, OPENED_AHEAD, OPENED_TO_USE } OpenedFor;

/* A duplicate, which the caller closes. Negative if none is kept for this version. */
int kept_descriptor_get(Key version);
/* Keeps a duplicate of `fd`, which must be known to be what `version` stands for. */
void kept_descriptor_put(const SourceFile *file, Key version, int fd, OpenedFor purpose);
unsigned kept_descriptors_awaited(void);
