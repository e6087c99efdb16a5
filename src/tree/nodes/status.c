#include "status.h"

#include "h5mount/settings.h"

/* With the time for which a source is trusted, this keeps a change under two seconds from view. */
#define NAME_SECONDS 1.0
#define FOREVER_SECONDS 86400.0
#define DIRECTORY_BYTES (4 * KIB)
#define STAT_BLOCK_BYTES 512
#define UNKNOWN_INODE UINT32_MAX /* readdir() would skip an entry whose number is 0 */

bool caller_may_read(const Caller *caller, const char *path, Error *error) {
    return caller_is_trusted(caller) || path_permits(path, caller) ||
           fail(error, EACCES, "permission denied");
}

mode_t permissions_within_file(mode_t stored G_GNUC_UNUSED, mode_t given) {
    return (given & ALL_READ) | (given & ALL_READ) >> 2;
}

mode_t view_permissions(mode_t stored G_GNUC_UNUSED, mode_t given) {
    return given & ALL_READ;
}

static double name_seconds(const Node *node, const Place *place) {
    return node->is_growing || (place->file && place->file->is_growing) ? 0 : NAME_SECONDS;
}

/* The kernel shares what it remembers between users. But a file's size tells of its values, and so
 * does whether a selection exists. So with several users, each must look a file up themselves. */
static double file_name_seconds(const Node *node, const Place *place) {
    return node->mount->settings->allow_other ? 0 : name_seconds(node, place);
}

double node_absence_seconds(Node *directory) {
    g_auto(Place) place = node_place(directory);
    return file_name_seconds(directory, &place);
}

void node_fill_status_with(Node *node, SizeAnswer size, NodeStatus *status) {
    g_auto(Place) place = node_place(node);
    mode_t given = node->mount->settings->umask == NOT_SET ? place.mode
                                                           : (mode_t)~node->mount->settings->umask;
    status->status = (struct stat){
        .st_ino = node->inode_number,
        .st_mode = node->ops->type | node->ops->permissions(place.mode, given) |
                   (size.is_exact ? 0 : S_ISVTX),
        .st_nlink = place.link_count,
        .st_uid =
            node->mount->settings->uid == NOT_SET ? place.uid : (uid_t)node->mount->settings->uid,
        .st_gid =
            node->mount->settings->gid == NOT_SET ? place.gid : (gid_t)node->mount->settings->gid,
        .st_size = (off_t)size.bytes,
        /* opendir() makes its buffer this large, and the kernel one more for every readdir. */
        .st_blksize = node->ops->type == S_IFDIR ? 32 * KIB : MIB,
        .st_blocks =
            (blkcnt_t)divide_up(size.bytes, STAT_BLOCK_BYTES), /* fewer would mean holes to cp */
        .st_atim = place.mtime,
        .st_mtim = place.mtime,
        .st_ctim = place.mtime,
    };
    status->generation = node->generation;
    /* A directory that is made of a host directory's files tells of those that the caller can read.
     */
    bool is_public = !place.file || !S_ISDIR(place.file->status.st_mode);
    status->name_seconds = S_ISDIR(node->ops->type) && is_public ? name_seconds(node, &place)
                                                                 : file_name_seconds(node, &place);
    /* A file's node is one version, so once its size is exact nothing can change. */
    status->status_seconds = node->ops->type != S_IFREG ? status->name_seconds
                             : size.is_exact            ? FOREVER_SECONDS
                                                        : 0;
}

void node_fill_status(Node *node, NodeStatus *status) {
    mode_t type = node->ops->type;
    node_fill_status_with(
        node,
        type == S_IFREG
            ? size_for_walk(node, &node->size)
            : (SizeAnswer){type == S_IFDIR ? DIRECTORY_BYTES : strlen(node->target), true},
        status);
}

void sink_give(const EntrySink *sink, const char *name, Node *node, uint64_t index) {
    NodeStatus status = {.status.st_ino = UNKNOWN_INODE};
    if (node)
        node_fill_status(node, &status);
    sink->take(sink->context, name, node, &status, FIRST_ENTRY_OFFSET + index + 1);
}
