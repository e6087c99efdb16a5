/* The tree that the kernel sees: names to nodes, and what each node answers. */
#pragma once

#include "h5mount/size.h"

typedef struct Node Node;

/* Checks the source, and opens it if it is a file. The errors tell the exit codes apart. */
Node *tree_open_root(Job *job, Error *error);
/* The same root, even of a file that does not open. */
Node *tree_unchecked_root(Job *job, Error *error);

typedef struct {
    struct stat status;
    uint64_t generation;
    double status_seconds, name_seconds; /* how long the kernel may keep each */
} NodeStatus;

/* The node lives until as many lookups are forgotten as were made. Never measures a text. */
Node *tree_lookup(Job *job, Node *directory, const char *name, const Caller *caller,
                  NodeStatus *status, Error *error);
void node_forget(Node *node, uint64_t lookups);
/* For how long a failed lookup in it may be remembered. */
double node_absence_seconds(Node *directory);

bool node_status(Job *job, Node *node, const Caller *caller, NodeStatus *status, Error *error);
const char *node_link_target(const Node *node, const Caller *caller, Error *error);

/* What a file holds, if it is current and the caller may read it. */
Content *node_content(Job *job, Node *node, const Caller *caller, Error *error);
/* `is_direct` says that the reads should bypass the page cache. */
OpenFile *node_open(Job *job, Node *node, const Caller *caller, bool *is_direct, Error *error);
/* Keeps the cause for user.h5.error, and logs it once. */
void node_note_failure(Job *job, Node *node, const Error *error);

typedef struct Directory Directory;
DEFINE_SHARED(Directory)

typedef struct {
    /* Whether an entry of this name would be taken. */
    bool (*has_room)(void *context, const char *name);
    /* The node has been looked up, unless it is NULL. */
    void (*take)(void *context, const char *name, Node *node, const NodeStatus *status,
                 uint64_t next_offset);
    void *context;
} EntrySink;

Directory *directory_open(Job *job, Node *node, const Caller *caller, Error *error);
/* Whether the kernel may keep its listing, and use the one that it has kept. */
bool directory_is_lasting(const Directory *directory);
bool directory_read(Job *job, const Directory *directory, uint64_t offset, const EntrySink *sink,
                    Error *error);

#define MAX_XATTR_BYTES 65536

/* Names have no "user." here. The list has it, and a NUL after each. */
bool node_get_xattr(Job *job, Node *node, const char *name, const Caller *caller, Buffer *value,
                    Error *error);
bool node_list_xattrs(Job *job, Node *node, const Caller *caller, Buffer *list, Error *error);

/* The convention that a source which is one file seems to follow, or NULL. */
const char *tree_convention(Job *job);

/* Why a name in a directory does not exist or leads nowhere, or else NULL. The caller frees it. */
char *node_why(Job *job, Node *directory, const char *name, const Caller *caller);
/* Whether a directory of the host may have the name in the mount, although the host lacks it. */
bool name_may_be_synthetic(const char *name);
/* Whether, at the top of a file, the name is that of the file's own bytes. */
bool name_means_source(const char *name);
/* Whether it is a directory only because a slash in a date may follow its name. */
bool node_is_part_of_date(const Node *node);
/* The view that a file shows, or NULL if the node is anything else. */
const View *node_view(const Node *node);

/* Adds to the error of a failed lookup what would have worked. It may list the directory. */
void node_advise(Job *job, Node *directory, const char *name, const Caller *caller, Error *error);
/* For a name that is not there, and would be with `.csv`: whether that is all that it can mean. If
 * not, `error`, which is that of its lookup, comes to name both readings. */
bool node_implies_csv(Job *job, Node *directory, const char *name, const Caller *caller,
                      Error *error);
/* The ways in which a name with an `@` may go on. Each starts with what was typed. */
GPtrArray *node_offers(Job *job, Node *directory, const char *typed, const Caller *caller);

typedef enum { EXAMPLE_SLICE, EXAMPLE_PICTURE, EXAMPLE_TABLE, EXAMPLE_KIND_COUNT } ExampleKind;
/* Paths from the root that are quick to read, or NULL where none was found. Zero-initialise. */
typedef struct {
    char *paths[EXAMPLE_KIND_COUNT];
} Examples;

void examples_find(const Mount *mount, Examples *examples);
void examples_clear(Examples *examples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examples, examples_clear)
