/* File descriptors. */
#pragma once

#include "h5mount/error.h"

#include <glib.h>
#include <stdint.h>
#include <unistd.h>

/* For g_auto(). Negative when there is none. */
typedef int Descriptor;

static inline void descriptor_clear(Descriptor *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Descriptor, descriptor_clear)

static inline int descriptor_steal(Descriptor *fd) {
    int stolen = *fd;
    *fd = -1;
    return stolen;
}

/* Fails if the file ends first. */
bool file_read_exactly(int fd, uint64_t offset, size_t length, void *out, Error *error);
