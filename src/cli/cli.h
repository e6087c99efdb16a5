/* The command line, and the life of the process. */
#pragma once

#include "h5mount/error.h"
#include "h5mount/output.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"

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

/* Only the programs see this. The folders below them take it from the mount of their job. */
extern Settings settings;
extern uint64_t remote_cache_size;

/* options.c: sets `settings` from a list like "views=csv:raw,noheader", and adds to `for_libfuse`
 * those that are its business. The paths of allow_path are left as they are given. */
void options_set_defaults(void);
bool options_parse(const char *list, GPtrArray *for_libfuse, Error *error);
void options_describe(void);

/* mount_point.c: sets it in `settings`. `given` is NULL to make one named after `source`. */
bool mount_point_prepare(const char *given, const char *source, const Mount *mount, Error *error);
/* Makes one in the working directory. One that is there already must be empty. */
bool mount_point_make(const char *name, const Mount *mount, Error *error);
/* Cuts the extension off a name, and gives whether it had one. */
bool drop_extension(char *name);
/* Removes it if it was made here. */
void mount_point_release(void);
bool mount_point_detach(const char *path, bool even_if_busy, Error *error);
/* Our mounts: a source and then its mount point, for each. */
GPtrArray *mount_points_list(void);
/* `h5mount -u`, which takes a mount point or the source of one. */
bool mount_point_unmount(const char *given, Error *error);

/* daemon.c: forks. Only the child returns; the parent exits once it is ready or has failed. */
bool daemon_start(Error *error);
void daemon_report_ready(void);
/* Serves the mount until it is unmounted, idle or signalled. Signals must be blocked by then. */
void daemon_block_signals(void);
bool daemon_serve(void);

/* source.c: resolves allow_path, and gives their numbers to the cache, scheduler and pool. */
bool services_start(Error *error);
/* The first sets the paths of a mount, and the second its root. */
bool source_resolve(const char *source, Mount *mount, Error *error);
bool source_start(const char *source, Mount *mount, Error *error);

/* welcome.c: says where the source is mounted, and gives the examples as commands. */
void welcome_print(const char *source, const Examples *examples);

/* progress.c: a bar on standard error. It is drawn a few times a second at most. */
void progress_show(const char *name, unsigned percent);
void progress_clear(void);

/* inquiries.c: each takes its operands, and gives whether all is well. An error has no text if all
 * has been said. */
bool inquire_why(char **paths, Error *error);
bool inquire_offers(char **paths, Error *error);
bool inquire_status(char **mount_points, Error *error);
/* With -f, it goes on until the mount is gone or a signal comes. */
bool inquire_log(char **mount_points, Error *error);
bool inquire_measure(char **paths, Error *error);
