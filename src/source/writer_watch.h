/* Tells a SWMR writer's appends, which leave the old data alone, from whatever follows them. */
#pragma once

#include "h5mount/source.h"

/* A Shared value. NULL if inotify is not to be had. */
WriterWatch *writer_watch_get(int fd);
/* Whether the file has been written since the writer closed it. */
bool writer_watch_saw_rewrite(WriterWatch *watch);
