#pragma once

#include <fuse_lowlevel.h>

/* Makes sure that the kernel hears of FUSE_CAP_PARALLEL_DIROPS. Without it, a lookup that stalls
 * blocks every other in its directory. Call it after mounting, and before serving. */
void parallel_lookups_enable(struct fuse_session *session);
