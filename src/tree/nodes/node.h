/* Nodes, and the table of those that the kernel knows. Each kind of node is a file with one table
 * of operations: host_node.c, group_node.c, date_node.c, file_node.c and symlink_node.c. */
#pragma once

#include "../names/synthetic.h"
#include "h5mount/tree.h"

#include <errno.h>
#include <string.h>

/* An operation is NULL for a kind that has no such thing. No lock is held while one runs. */
typedef struct NodeOps {
    mode_t type; /* S_IFDIR, S_IFREG or S_IFLNK */
    /* Its permissions, from those of its source and those that are left of them by `umask=`. */
    mode_t (*permissions)(mode_t stored, mode_t given);
    /* Brings the place of a directory up to date, for `stat`. */
    bool (*refresh)(Job *job, Node *node, Error *error);
    /* Counts a lookup of the node that it returns. */
    Node *(*lookup)(Job *job, Node *node, const char *name, const Caller *caller, Error *error);
    Directory *(*open_directory)(Job *job, Node *node, const Caller *caller, Error *error);
    /* These two return a new reference. */
    Subject *(*subject)(Job *job, Node *node, Error *error);
    Content *(*content)(Job *job, Node *node, Error *error);
    /* The kind of the groups that are found in it, or NULL for the ordinary one. */
    const struct NodeOps *groups;
} NodeOps;

/* The kernel may hold millions of nodes, so none keeps its subject. It keeps the way to find it. */
typedef enum { FOUND_ON_HOST, FOUND_AS_CHILD, FOUND_AS_SYNTHETIC } FoundAs;
typedef struct {
    FoundAs kind;
    Node *directory;                /* where it was last found, unless that is on the host */
    char *child;                    /* for FOUND_AS_CHILD */
    const SyntheticName *synthetic; /* for FOUND_AS_SYNTHETIC */
} NodeOrigin;

/* What a node shows. A directory moves on to each new version of its file; a file does not, as old
 * and new handles would share the kernel's cache of its pages. It owns what it points to. */
typedef struct {
    SourceFile *file; /* NULL for a host directory, and a symlink in one */
    Key shown;        /* the key of its subject, or the version of its host file */
    NodeOrigin found;
    mode_t mode;
    uid_t uid;
    gid_t gid;
    uint32_t link_count;
    struct timespec mtime;
} Place;

void place_clear(Place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)
/* The caller clears the result. `file` may be NULL. */
Place place_of_host(const struct stat *status, const SourceFile *file);
/* The same for a subject, with a copy of its origin. */
Place place_of_subject(const Subject *subject, const NodeOrigin *found);

struct Node {
    Shared shared;

    /* These never change. */
    const Mount *mount; /* that of its parent */
    const NodeOps *ops;
    Key key;
    uint64_t inode_number;
    uint64_t generation; /* tells it from an earlier node at the same address */
    Node *parent;        /* under which it was first found; NULL for the root */
    char *name;
    union {
        char *text;
        char *path;   /* of a host directory */
        char *target; /* of a symlink */
        char *steps;  /* of a file, or NULL */
    };
    ViewKind view;
    bool is_growing;
    Key data; /* of a file: the same for all views of the same data */

    FileSize size;

    /* The table's lock guards these. It is never held while waiting for anything. */
    Place place;
    Key content_id; /* of a file; zero while it is postponed */
    Key listed;     /* of a directory: the subject whose listing the kernel may have kept */
    uint64_t lookups;
};
DEFINE_SHARED(Node)

/* Returns the node with the model's key, which is copied from the model if there is none. Moves it
 * to `place`, and counts a lookup. The model's strings and parent are borrowed. */
Node *node_intern(const Node *model, const Place *place);
/* The same for a directory or symlink, whose key and inode number follow from its parent and name.
 */
Node *node_intern_by_name(const Node *model, const Place *place);
/* A copy, which the caller clears. */
Place node_place(const Node *node);
void node_move(Node *node, const Place *place);
/* Whether the content is the one that a file shows. A postponed file takes the first that it gets.
 */
bool node_adopt(Node *node, const Content *content);
bool node_has_content(const Node *node);
/* Whether that is the first subject for which this was asked. All handles of a directory fill one
 * cache in the kernel, so only the listing of one version may ever go there. */
bool node_adopt_listing(Node *node, Key subject);
/* Its path in the mount, as first found. The caller frees it. */
char *node_path(const Node *node);
/* It is the same in every mount of the source, wherever that has been moved to. */
uint64_t host_inode_number(const Mount *mount, const char *path);

/* An open directory. It goes on with the version that it opened. A kind embeds it in its own. */
struct Directory {
    Shared shared;
    Node *node;
    bool is_lasting;
    /* Gives entries until the sink is full. `index` counts from the first after `.` and `..`. */
    bool (*read)(Job *job, const Directory *directory, uint64_t index, const EntrySink *sink,
                 Error *error);
};

/* The operation of a kind that lists nothing. */
Directory *open_empty_directory(Job *job, Node *node, const Caller *caller, Error *error);
