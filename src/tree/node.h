/* Nodes, and the table of those that the kernel knows. */
#pragma once

#include "h5mount/tree.h"

#include <errno.h>
#include <string.h>

typedef enum { NODE_HOST_DIRECTORY, NODE_GROUP, NODE_FILE, NODE_SYMLINK } NodeKind;

/* What a node shows. A directory moves on to each new version of its file; a file does not, as old
 * and new handles would share the kernel's cache of its pages. */
typedef struct {
    SourceFile *file; /* NULL for a host directory, and a symlink in one */
    uint64_t address;
    mode_t mode;
    uid_t uid;
    gid_t gid;
    uint32_t link_count;
    struct timespec mtime;
} Place;

static inline void place_clear(Place *place) {
    shared_unref(place->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

struct Node {
    Shared shared;
    Key key;
    NodeKind kind;
    uint64_t inode_number;
    Node *parent; /* under which it was first found */
    char *name;
    char *text; /* a host directory's path, a symlink's target, or a file's steps */

    ViewKind view;
    bool is_plain; /* a host file that is not HDF5 */
    bool is_growing;
    Key subject;
    _Atomic uint64_t size;
    atomic_bool is_exact, had_bound, is_bound_retracted;

    /* Under the table's lock. */
    Place place;
    uint64_t lookups;
};
DEFINE_SHARED(Node)

/* Returns the node with the model's key, which is made from the model if there is none, and counts
 * a lookup. A directory or symlink gets its key and inode number from its parent and name. */
Node *node_intern(const Node *model);
/* A copy. */
Place node_place(const Node *node);
void node_move(Node *node, const Place *place);

/* Both borrow the file. */
Place place_of_host(const struct stat *status, SourceFile *file);
Place place_of_object(const Object *object);

/* Its path in the mount, as first found. */
char *node_path(const Node *node);
/* The target of a symlink in `directory` that leads to `path` under its ancestor `anchor`. */
char *relative_target(const Node *directory, const Node *anchor, const char *path);
/* A target that leads nowhere, and shows what was meant. */
char *dangling_target(const char *wanted, bool (*exists)(const void *directory, const char *name),
                      const void *directory);
Node *symlink_node(Node *directory, const char *name, const char *target);
