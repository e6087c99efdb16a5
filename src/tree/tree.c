/* The root, and the requests that each kind of node answers in its own way. */
#include "file_node.h"
#include "group_node.h"
#include "growing_node.h"
#include "h5mount/convention.h"
#include "h5mount/settings.h"
#include "host_node.h"
#include "status.h"

static Node *root;

Node *tree_root(void) {
    return root;
}

static bool check_source(Job *job, const SourceFile *file, Error *error) {
    if (!source_check_hdf5(file, error))
        return false;
    g_autoptr(Subject) subject = subject_of_file(job, file, error);
    return subject && object_check(subject->object, error);
}

bool tree_start(Job *job, Error *error) {
    struct stat status;
    if (!path_stat(settings.source, &status, error))
        return false;
    bool is_directory = S_ISDIR(status.st_mode);
    g_autoptr(SourceFile) file =
        is_directory ? NULL : source_get(job, settings.source, settings.link_directory, error);
    if (!is_directory && !(file && check_source(job, file, error)))
        return false;
    g_auto(Place) place = place_of_host(&status, file);
    root = node_intern(&(Node){.ops = is_directory ? &host_node_ops : &group_node_ops,
                               .inode_number = 1,
                               .name = "",
                               .path = is_directory ? settings.source : NULL,
                               .size = DIRECTORY_BYTES,
                               .is_exact = true},
                       &place);
    return true;
}

Node *tree_lookup(Job *job, Node *directory, const char *name, const Caller *caller,
                  NodeStatus *status, Error *error) {
    g_assert(directory->ops->lookup);
    Node *node = directory->ops->lookup(job, directory, name, caller, error);
    if (node && !node->is_exact && !node->is_small && caller_habit(caller) == HABIT_PAGED) {
        Node *shared = node;
        node = growing_node_new(shared);
        node_forget(shared, 1);
    }
    if (node)
        node_fill_status(node, status);
    return node;
}

/* A later `open` may well succeed, and then a copier would go by the bound that it was given. */
static bool must_not_give_bound(const Node *node, const Caller *caller, const Error *error) {
    return node->ops->type == S_IFREG && error->cause == CAUSE_TRANSIENT && error->code != ESTALE &&
           (settings.exact_sizes || caller_habit(caller) == HABIT_COPIER);
}

/* A node that cannot be brought up to date keeps its last status, so that `stat` works on a file
 * that cannot be read, and the mount point stays usable when its source is gone. */
bool node_status(Job *job, Node *node, const Caller *caller, bool is_for_read, NodeStatus *status,
                 Error *error) {
    if (node->growth)
        return growing_node_status(job, node, caller, is_for_read, status, error);
    if (node->ops->refresh && !node->ops->refresh(job, node, caller, error) &&
        (error->code == EINTR || must_not_give_bound(node, caller, error)))
        return false;
    node_fill_status(node, status);
    if (!is_for_read)
        node_note_answer(node, caller->thread, status->status_seconds > 0);
    return true;
}

Stream *node_open(Job *job, Node *node, const Caller *caller, bool *is_direct, Error *error) {
    Habit habit = caller_habit(caller);
    bool is_growing = node->growth && habit == HABIT_PAGED && growing_node_claim(node);
    /* These read much at a time, which is fastest past the page cache, and may have only an upper
     * bound, up to which the page cache would pad. */
    *is_direct = !node->growth && (habit == HABIT_DIRECT || habit == HABIT_LISTED);
    StreamMode mode = *is_direct && habit == HABIT_DIRECT ? STREAM_EAGER
                      : *is_direct || is_growing          ? STREAM_UNMEASURED
                                                          : STREAM_MEASURED;
    Stream *stream = file_node_open(job, node, caller, mode, error);
    if (is_growing)
        growing_node_set_stream(node, stream);
    if (mode != STREAM_MEASURED || habit == HABIT_PAGED)
        node_note_answer(node, caller->thread, true);
    return stream;
}

void node_close(Node *node, Stream *stream) {
    if (node->growth)
        growing_node_drop_stream(node, stream);
    stream_close(stream);
}

bool node_outgrows_size(Node *node, pid_t reader, uint64_t end) {
    node_warn_of_bound(node, reader);
    return node->growth && growing_node_is_outgrown(node, end);
}

Directory *directory_open(Job *job, Node *node, const Caller *caller, Error *error) {
    g_assert(node->ops->open_directory);
    return node->ops->open_directory(job, node, caller, error);
}

bool directory_read(Job *job, const Directory *directory, uint64_t offset, const EntrySink *sink,
                    Error *error) {
    Node *node = directory->node;
    for (; offset < FIRST_ENTRY_OFFSET; offset++) {
        const char *name = offset == 0 ? "." : "..";
        NodeStatus status;
        if (!sink->has_room(sink->context, name))
            return true;
        node_fill_status(offset > 0 && node->parent ? node->parent : node, &status);
        sink->take(sink->context, name, NULL, &status, offset + 1);
    }
    return directory->read(job, directory, offset - FIRST_ENTRY_OFFSET, sink, error);
}

const char *tree_convention(Job *job) {
    Error ignored;
    g_autoptr(Subject) stored = root->ops->subject ? root->ops->subject(job, root, &ignored) : NULL;
    g_autoptr(Subject) meant = stored ? subject_interpreted(job, stored, &ignored) : NULL;
    return meant ? convention_nearby(job, meant) : NULL;
}

bool node_is_bare_view(const Node *node) {
    return node->ops->type == S_IFREG && node->ops->subject && node->view == VIEW_BARE;
}
