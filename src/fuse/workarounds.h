#pragma once

#include <fuse_lowlevel.h>

/* Makes up for faults of libfuse, in the messages between it and the kernel. Call it after
 * mounting, and before serving. */
void workarounds_install(struct fuse_session *session);
