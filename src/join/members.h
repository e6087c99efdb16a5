/* Who takes part in a join, and what each of them has under a name. */
#pragma once

#include "h5mount/budget.h"
#include "h5mount/host.h"
#include "h5mount/join.h"

#include <errno.h>

/* How a join within a member stands in a path. No child has a slash in its name. */
static const char *const join_names[] = {[JOIN_ALL] = "/all", [JOIN_EACH] = "/each"};

#define LISTED_MEMBER_BYTES 704 /* its HostFile, with its SourceFile and paths or its note */

/* The members at one moment, for names that must all have the same. */
typedef struct {
    Shared shared;
    Room room;
    GArray *members;
} Roster;

/* A name in a join. */
typedef struct Joined {
    Subject subject;
    JoinKind kind;
    Subject *directory; /* whose members are joined */
    char **path;        /* from a member. If it is empty, the directory's datasets are joined. */
    bool of_tables;     /* The path leads to a group, and its table is meant. */
    Caller caller;
    Roster *roster; /* or NULL, if its members are listed each time that it is opened */
    /* The join of a directory within a member. `path` starts with one of `join_names`. */
    Subject *(*inner)(const struct Joined *outer, const Subject *directory, char *const *path);
} Joined;
DEFINE_SHARED(Joined)

static inline bool joins_datasets(const Joined *joined) {
    return !joined->path[0] && !joined->of_tables;
}

/* joined.c: the same directory, in which every name has these HostFiles for its members. */
Subject *join_with_roster(Job *job, const Joined *directory, GArray *members, Error *error);

/* A soft link to a sibling, such as `latest`, would have its values counted twice. */
bool names_sibling(const Child *child, const Subject *group);
/* Up to about `most` HostFiles, in natural order. In a group, only paths, faults and notes are set.
 * `sources` may be NULL, and otherwise comes to rest on the listing, unless that is a roster's. */
GArray *members_list(Job *job, const Joined *joined, bool takes_datasets, unsigned most,
                     SourceSet *sources, Error *error);
/* It changes with the name, version or fault of any of them. */
Key members_key(const GArray *members);
/* The member itself, interpreted. `found` is left NULL for a file that is not HDF5. `file`, unless
 * it is NULL, is the version that is meant. */
bool member_find(Job *job, const Joined *joined, const HostFile *member, const SourceFile *file,
                 Subject **found, Error *error);
/* Goes down from a member. `found` is left NULL if it lacks the path. The files on the way are
 * added to `sources`, which may be NULL. */
bool member_follow(Job *job, const Joined *joined, const Subject *member, SourceSet *sources,
                   Subject **found, Error *error);
/* The same for one name in a directory. */
bool member_child(Job *job, const Caller *caller, const Children *children, const char *name,
                  Subject **found, Error *error);
