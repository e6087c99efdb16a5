/* Which files external storage may name. */
#pragma once

#include "h5mount/source.h"

/* For a path with no symlinks that path_is_allowed(). It fails with EACCES and the reason. */
bool storage_check_reach(const Mount *mount, const char *path, Error *error);
