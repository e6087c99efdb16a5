#include "h5mount/settings.h"

#include "h5mount/limits.h"

Settings settings = {
    .uid = NOT_SET,
    .gid = NOT_SET,
    .umask = NOT_SET,
    .cores = 1,
    .cache_size = 512 * MIB,
    .reader_timeout = 60,
};

Stats stats;
