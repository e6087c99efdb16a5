/* A source on a server. rclone mounts it in a private directory, and we read that as any other. */
#pragma once

#include "cli.h"

/* address.c: a URL or an rclone remote, taken apart. */
typedef struct {
    bool is_url;
    char *whole, *parent; /* with their secrets; `parent` is the directory that `leaf` is in */
    char *shown;          /* without them: the only form that may be printed */
    char *leaf;           /* the last name, or "" if the address says that it is a directory */
    char *title;          /* the last name that it has, which may be that of its host */
    bool has_query;
} Address;

/* Whether it has the form of one, and nothing on this machine has that name. */
bool is_address(const char *text);
/* The same where it could also be a path that goes on inside a file, or that has a step. */
bool is_address_and_no_path(const char *text);
bool address_parse(const char *text, Address *address, Error *error);
void address_clear(Address *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Address, address_clear)

/* rclone.c: runs it. Addresses reach it only through its environment, which others cannot read. */
#define RCLONE_SOURCE "h5mountsource"
bool rclone_find(Error *error);
/* For a setting that cannot change a byte, so that the user's own environment may win over it. */
void rclone_tune(const char *variable, const char *value);
/* Sets a key of a remote that exists only for the commands that we start. */
void rclone_define(const char *remote, const char *key, const char *value);
/* The process ends with the calling thread. `input` is -1 for none. Gives -1 if it cannot start. */
pid_t rclone_start(const char *const *arguments, int input, int log);
/* Gives all that the command said, which has secrets in it. */
char *rclone_run(const char *const *arguments, const char *input, Error *error);
/* Our own words for the failure that it tells of, or NULL. */
const char *rclone_cause(const char *said);
/* Sets an error from what a command said, with none of its secrets. It gives false. */
bool rclone_fail(const char *said, Error *error);

/* rclone_log.c: makes the debug log of the mount on `root` a witness. It takes the pipe, which must
 * not block, and starts a thread. `listed` is the folder in which an HTTP server's names are. */
void rclone_log_watch(int log, const char *root, const char *listed);
/* What it has said above the debug level, which has secrets in it. */
char *rclone_log_complaints(void);

/* sample.c: what a server answers when it is asked for the second byte of a file. */
typedef struct {
    bool ignores_ranges, is_page;
    char *size, *modified, *tag, *now; /* each is NULL if the server did not tell */
} Sample;

bool sample_take(const char *path, Sample *sample, Error *error);
void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* The server's clock, from what a command said with --dump=headers; or NULL. */
char *server_time_in(const char *said);

/* signpost.c: gives the URL of a directory that lists just this file. It answers once it serves. */
char *signpost_open(const Address *address, const Sample *sample, Error *error);
void signpost_serve(void);

/* keeper.c: mounts RCLONE_SOURCE, and gives where. The process must have no other thread yet.
 * `now` is NULL, or the server's time, after which it is to refuse a file that has changed.
 * `listed` is as for rclone_log_watch(). */
char *keeper_start(const char *now, const char *listed, Error *error);
/* Returns when rclone, its mount and its cache are gone. */
void keeper_stop(void);

/* remote.c: sets the paths of a mount, as source_resolve() does. keeper_stop() undoes it. */
bool remote_resolve(const Address *address, Mount *mount, Error *error);
