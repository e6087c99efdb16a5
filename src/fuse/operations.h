#pragma once

#include <fuse_lowlevel.h>

extern const struct fuse_lowlevel_ops operations;
/* For notices to the kernel. */
extern struct fuse_session *session;
