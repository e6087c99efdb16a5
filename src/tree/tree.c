/* The root, and the requests that each kind of node answers in its own way. */
#include "browse/browse.h"
#include "h5mount/convention.h"
#include "h5mount/settings.h"
#include "nodes/file_node.h"
#include "nodes/host_node.h"
#include "nodes/status.h"
#include "nodes/zarr_node.h"

static bool check_source(Job *job, const SourceFile *file, Error *error) {
    if (!source_check_hdf5(file, error))
        return false;
    g_autoptr(Subject) subject = subject_of_file(job, file, error);
    return subject && subject_check(subject, error);
}

static Node *open_root(Job *job, bool checks, Error *error) {
    const Mount *mount = job->mount;
    struct stat status;
    if (!path_stat(mount->source, &status, error))
        return NULL;
    bool is_directory = S_ISDIR(status.st_mode);
    g_autoptr(SourceFile) file =
        is_directory ? NULL : source_get(job, mount->source, mount->link_directory, error);
    if (!is_directory && !(file && (!checks || check_source(job, file, error))))
        return NULL;
    g_auto(Place) place = place_of_host(&status, file);
    return node_intern(&(Node){.mount = mount,
                               .key = mount->key,
                               .ops = is_directory ? &host_node_ops : file_root_ops(mount),
                               .inode_number = 1,
                               .name = "",
                               .path = is_directory ? mount->source : NULL},
                       &place);
}

Node *tree_open_root(Job *job, Error *error) {
    return open_root(job, true, error);
}

Node *tree_unchecked_root(Job *job, Error *error) {
    return open_root(job, false, error);
}

Node *tree_lookup(Job *job, Node *directory, const char *name, const Caller *caller,
                  NodeStatus *status, Error *error) {
    g_assert(directory->ops->lookup);
    Node *node = directory->ops->lookup(job, directory, name, caller, error);
    node = node_or_lost_holder(job, directory, name, node, error);
    if (node)
        node_fill_status(node, status);
    return node;
}

/* A directory that cannot be brought up to date keeps its last status, so that the mount point
 * stays usable when its source is gone. */
bool node_status(Job *job, Node *node, const Caller *caller, NodeStatus *status, Error *error) {
    if (node->ops->type == S_IFREG)
        return file_node_status(job, node, caller, status, error);
    if (node->ops->refresh && !node->ops->refresh(job, node, error) && error->code == EINTR)
        return false;
    node_fill_status(node, status);
    return true;
}

Directory *directory_open(Job *job, Node *node, const Caller *caller, Error *error) {
    g_assert(node->ops->open_directory);
    return node->ops->open_directory(job, node, caller, error);
}

bool directory_is_lasting(const Directory *directory) {
    return directory->is_lasting;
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
    Node *root = job->mount->root;
    g_autoptr(Subject) stored = root->ops->subject ? root->ops->subject(job, root, &ignored) : NULL;
    g_autoptr(Subject) meant = stored ? subject_interpreted(job, stored, &ignored) : NULL;
    return meant ? convention_nearby(job, meant) : NULL;
}

const View *node_view(const Node *node) {
    return node->ops->type == S_IFREG && node->ops->subject ? view_of(node->view) : NULL;
}
