/* The command line, and the life of the process. */
#pragma once

#include "h5mount/error.h"

#include <glib.h>
#include <stdio.h>

/* h5mount(1) documents them. In this folder an Error's code is one of these. */
typedef enum {
    EXIT_OTHER = 1,
    EXIT_USAGE,
    EXIT_UNREADABLE,
    EXIT_NOT_HDF5,
    EXIT_DAMAGED,
    EXIT_WRITER,
    EXIT_MOUNT_POINT,
    EXIT_NO_FUSE,
} ExitCode;

/* options.c: sets `settings` from a list like "views=csv:raw,noheader", and adds to `for_libfuse`
 * those that are its business. The paths of allow_path are left as they are given. */
void options_set_defaults(void);
bool options_parse(const char *list, GPtrArray *for_libfuse, Error *error);
void options_describe(FILE *out);

/* mount_point.c: sets it in `settings`. `given` is NULL to make one named after `source`. */
bool mount_point_prepare(const char *given, const char *source, Error *error);
/* Removes it if it was made here. */
void mount_point_release(void);
bool mount_point_detach(const char *path, bool even_if_busy, Error *error);
/* `h5mount -u` */
bool mount_point_unmount(const char *given, Error *error);

/* daemon.c: forks. Only the child returns; the parent exits once it is ready or has failed. */
bool daemon_start(Error *error);
void daemon_report_ready(void);
/* Serves the mount until it is unmounted, idle or signalled. Signals must be blocked by then. */
void daemon_block_signals(void);
bool daemon_serve(void);
