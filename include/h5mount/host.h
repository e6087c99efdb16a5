/* Directories of the host: as subjects, and as the HDF5 files that lie beneath them. */
#pragma once

#include "h5mount/coming.h"
#include "h5mount/subject.h"

/* The names in a directory, sorted. */
GPtrArray *read_names(const char *path, Error *error);
/* Whether `match=` allows the name. */
bool may_be_hdf5(const Mount *mount, const char *name);
/* Whether an HDF5 file at a real path is shown in the place of a symlink to it in a directory. */
bool has_other_neighbours(const char *real, const char *named_in);

/* Why a file of that name is no member, as words that follow a count of files; or NULL. */
const char *name_left_out(const char *name);
/* Stands for such a file in a join. It has neither values nor children. */
Subject *subject_left_out(const Subject *directory, const char *path);

/* Its file is the directory itself. It has no children, since the tree mirrors the real names. */
Subject *subject_of_host(Job *job, const char *path, Error *error);
bool subject_is_host(const Subject *subject);

/* A file that may be HDF5, or else a name that could not be examined. */
typedef struct {
    char *path; /* from the directory */
    char *real_path, *named_in;
    char *fault;
    bool is_directory;    /* only with a fault */
    const char *left_out; /* why it is no member, and is only named; or NULL */
    Key version;
    uint64_t bytes;
    GBytes *note; /* the object_note() of a member of a group, or NULL */
} HostFile;

/* An empty array of them, which frees what they point to. */
GArray *host_files_new(void);
/* The HostFiles beneath a directory, at any depth and in the order of their names, that `match=`
 * allows and the caller may read. It opens none, and is postponed in a lookup. `sources` comes to
 * rest on the listing, and so on the version of each. */
GArray *host_files(Job *job, const Subject *directory, const Caller *caller, SourceSet *sources,
                   Error *error);
/* The same for a question about their data: in natural order, and at most `most`. Hidden names are
 * passed over, as by a shell, and so is a second name for a file, whose values would count twice.
 * A backup or an unfinished copy of an HDF5 file is listed with `left_out`.
 * It is never postponed, and `sources` may be NULL. */
GArray *host_members(Job *job, const Subject *directory, const Caller *caller, unsigned most,
                     SourceSet *sources, Error *error);
/* For a hint about an array of HostFiles. */
ComingFile host_file_coming(const void *files, uint64_t number);
/* `root` gets the file's root group as it is stored, or NULL if the file is not HDF5. That is a
 * failure if it is named like one. */
bool host_file_open(Job *job, const HostFile *file, Subject **root, Error *error);
