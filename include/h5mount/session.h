/* The mount itself, and answering the kernel. */
#pragma once

#include "h5mount/job.h"

#include <glib.h>
#include <stdint.h>

/* `options` are further ones for libfuse, one a string. */
bool session_mount(const Mount *mount, const GPtrArray *options, Error *error);
/* Returns when the mount is gone. */
bool session_serve(void);
/* For how long nothing has been open or asked. */
int64_t session_idle_microseconds(void);
/* Whether the mount point still leads to this mount, and not to a later one. */
bool session_is_attached(void);
const char *session_library_version(void);
