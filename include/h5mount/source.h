/* The files behind the mount: which may be reached, by whom, and whether they have changed. */
#pragma once

#include "h5mount/file_format.h"
#include "h5mount/file_io.h"
#include "h5mount/job.h"
#include "h5mount/key.h"
#include "h5mount/shared.h"

#include <sys/stat.h>

typedef struct WriterWatch WriterWatch;

/* One version of a file or directory. It holds no descriptor, so any number can exist. */
typedef struct {
    Shared shared;
    const Mount *mount; /* whose reach the names in it have */
    char *path;         /* absolute, with no symlinks */
    char *named_in; /* the directory of the symlink that led here, if that is another; or NULL */
    struct stat status;
    Key version;
    FileFormat format;
    bool is_distant;      /* see path_is_distant() */
    bool is_flagged;      /* as open by a writer that does not allow readers */
    bool is_growing;      /* a SWMR writer holds it: it only gains data */
    uint64_t part_span;   /* not 0 if it is the first of several parts: see RequestFile */
    uint64_t bytes;       /* of all its parts */
    uint64_t later_parts; /* how many were looked for */
    Key parts_stamp; /* what stat said of them, the same in every process; zero if there are none */
    WriterWatch *watch;
    _Atomic int64_t checked_at;
} SourceFile;
DEFINE_SHARED(SourceFile)

/* The present version of the file at a path with no symlinks. `named_in` may be NULL. */
SourceFile *source_get(Job *job, const char *path, const char *named_in, Error *error);
/* The same if the file has been opened before, and otherwise NULL. */
SourceFile *source_peek(const Mount *mount, const char *path, const char *named_in,
                        const struct stat *status);
/* A version with no format, made without a look inside. */
SourceFile *source_of_plain_file(const Mount *mount, const char *path, const char *named_in,
                                 const struct stat *status);

/* What one file names another for. Each has its own variable for a search path. */
typedef enum { NAMED_BY_LINK, NAMED_BY_MAPPING, NAMED_AS_STORAGE } Naming;

/* Call it once, before the working directory changes and any thread starts. */
void source_read_environment(void);
/* The file that a name inside `owner` means. ENOENT if there is none, EACCES if not allowed. */
SourceFile *source_find(Job *job, const SourceFile *owner, const char *name, Naming naming,
                        Error *error);
static inline struct timespec later_time(struct timespec a, struct timespec b) {
    return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec) ? a : b;
}

/* Whether it was the present version a moment ago. */
bool source_is_current(SourceFile *file);
/* Both give ESTALE once this version's bytes are gone. Verify after reading, and close the
 * descriptor. It shares its position with others, so use pread(). */
int source_open(const SourceFile *file, Error *error);
bool source_verify(const SourceFile *file, int fd, Error *error);
/* With O_DIRECT, and only for fetching ahead: it may be of another version. Negative on failure. */
int source_open_direct(const SourceFile *file);
/* Opens a later part of a family or split file. Negative on failure. */
int source_open_part(const SourceFile *file, uint64_t number, Error *error);
/* Fails with the cause unless a reader may try to open it. */
bool source_check_hdf5(const SourceFile *file, Error *error);

void path_set_mount_point(const char *path);
/* These three never enter our own mount, which would be waiting for ourselves. */
char *path_resolve(const char *absolute, Error *error);
/* Follows no symlink, at any depth. Negative, with errno, on failure. */
int path_open(const char *path, int flags);
bool path_stat(const char *path, struct stat *status, Error *error);
/* Whether it is on a file server or a FUSE store, where many requests are quicker than one. */
bool path_is_distant(const char *path, const struct stat *status);
#define REQUEST_BYTES (128 * KIB) /* the most that the kernel fetches for one piece of advice */

bool path_is_within(const char *path, const char *directory);
/* Whether it is under an allow_path; and whether it is that, or under the source's directory. */
bool path_is_granted(const Mount *mount, const char *path);
bool path_is_allowed(const Mount *mount, const char *path);

/* Who is asking. Whoever serves the request owns it, and nothing keeps it afterwards. */
struct Caller {
    uid_t uid;
    gid_t gid;
    size_t group_count;
    gid_t *groups;
    pid_t thread;
};

/* Whether they may read whatever we can, so that no path needs checking. */
bool caller_is_trusted(const Caller *caller);
/* It is the same for callers who may read the same files. */
Key caller_key(const Caller *caller);
/* Whether the caller could open the path for reading by themselves. */
bool path_permits(const char *path, const Caller *caller);
/* Whether someone who is no owner and in no group could. */
bool path_is_public(const char *path);

/* The files that something was read from. Zero-initialise. */
typedef struct {
    GPtrArray *files;
    GPtrArray *bundles; /* of SourceBundle */
    bool has_gaps;      /* it also rests on some file being absent */
    bool has_listing;   /* see source_set_add_listing() */
    Key audience;       /* the caller_key() of whoever made that listing */
    /* If there is a caller, each file is checked against them as it joins. A set that is cached
     * serves every user, so it has none, and is checked when it joins a caller's own. */
    const Caller *caller;
    bool is_refused;
} SourceSet;

/* Fails with EACCES if the set's caller may not read all of it. That must take the place of any
 * other result or failure, which could tell of the values. It is transient, as it holds only for
 * them. Takes a NULL set. */
bool source_set_check(const SourceSet *set, Error *error);

/* Takes a NULL set. */
void source_set_add(SourceSet *set, const SourceFile *file);
void source_set_add_all(SourceSet *set, const SourceSet *other);
/* Makes it rest on what a caller found beneath a directory, which `key` stands for. Only another
 * search would tell of a change, so like a gap it is trusted for a moment, and never on disk. */
void source_set_add_listing(SourceSet *set, Key key, struct timespec newest, const Caller *caller);
/* Drops repeats, and returns a key that changes with any of the files. */
Key source_set_finish(SourceSet *set);
bool source_set_is_growing(const SourceSet *set);
/* `or_growing` also accepts a file that has only gained data, and any directory. */
bool source_set_is_current(const SourceSet *set, bool or_growing);
/* That of the file which changed last. */
struct timespec source_set_mtime(const SourceSet *set);
void source_set_clear(SourceSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceSet, source_set_clear)

/* Whether the test holds for every file. A file may be tested more than once. */
bool source_set_all(const SourceSet *set, bool (*test)(SourceFile *file, void *context),
                    void *context);

/* A finished set that other sets hold as one member. A virtual dataset may rest on thousands of
 * files, and each selection of it must not copy, sort and check them all again. */
typedef struct {
    Shared shared;
    SourceSet set;
    Key key;
    struct timespec mtime;
    bool is_growing;
    int64_t made_at;
    _Atomic int64_t checked_at;
} SourceBundle;
DEFINE_SHARED(SourceBundle)

/* Takes over the members of `set`. */
SourceBundle *source_bundle_new(SourceSet *set);
/* Whether its files are unchanged, and any gaps were seen only a moment ago. */
bool source_bundle_holds(SourceBundle *bundle);
void source_set_add_bundle(SourceSet *set, const SourceBundle *bundle);
