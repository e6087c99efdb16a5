/* What `stat` says of a node. */
#include "h5mount/settings.h"
#include "internal.h"

/* With the time for which a source is trusted, this keeps a change under two seconds from view. */
#define NAME_SECONDS 1.0
#define FOREVER_SECONDS 86400.0
#define BLOCK_BYTES 512
#define ALL_READ (S_IRUSR | S_IRGRP | S_IROTH)
#define ALL_SEARCH (S_IXUSR | S_IXGRP | S_IXOTH)

static double name_seconds(const Node *node, const Place *place) {
    return node->is_growing || (place->file && place->file->is_growing) ? 0 : NAME_SECONDS;
}

double node_absence_seconds(Node *directory) {
    g_auto(Place) place = node_place(directory);
    return name_seconds(directory, &place);
}

static mode_t mode_of(const Node *node, mode_t stored) {
    mode_t given = settings.umask == NOT_SET ? stored : (mode_t)~settings.umask;
    mode_t readable = given & ALL_READ;
    switch (node->kind) {
    case NODE_HOST_DIRECTORY:
        return S_IFDIR | readable | (given & ALL_SEARCH);
    case NODE_GROUP:
        return S_IFDIR | readable | readable >> 2;
    case NODE_FILE:
        return S_IFREG | readable | (node->is_plain ? given & stored & ALL_SEARCH : 0);
    default:
        return S_IFLNK | ACCESSPERMS;
    }
}

void node_fill_status(Node *node, NodeStatus *out) {
    g_auto(Place) place = node_place(node);
    /* Marked first, so that an open which finds the size meanwhile cannot miss it. */
    if (node->kind == NODE_FILE && !node->is_exact)
        node->had_bound = true;
    bool is_exact = node->is_exact;
    uint64_t size = node->kind == NODE_FILE      ? node->size
                    : node->kind == NODE_SYMLINK ? strlen(node->text)
                                                 : 4 * KIB;
    out->status = (struct stat){
        .st_ino = node->inode_number,
        .st_mode = mode_of(node, place.mode),
        .st_nlink = place.link_count,
        .st_uid = settings.uid == NOT_SET ? place.uid : (uid_t)settings.uid,
        .st_gid = settings.gid == NOT_SET ? place.gid : (gid_t)settings.gid,
        .st_size = (off_t)size,
        .st_blksize = MIB,
        .st_blocks = (blkcnt_t)divide_up(size, BLOCK_BYTES), /* fewer would mean holes to cp */
        .st_atim = place.mtime,
        .st_mtim = place.mtime,
        .st_ctim = place.mtime,
    };
    out->name_seconds = name_seconds(node, &place);
    out->status_seconds = node->kind != NODE_FILE ? out->name_seconds
                          : is_exact              ? FOREVER_SECONDS
                                                  : 0;
}

bool node_status(Job *job, Node *node, const Caller *caller, NodeStatus *status, Error *error) {
    if (node->kind == NODE_FILE && !file_settle_size(job, node, caller, error))
        return false;
    /* One whose source is gone keeps its last status, so that the mount point stays usable. */
    g_auto(Place) place = {0};
    if (node->kind == NODE_GROUP || node->kind == NODE_HOST_DIRECTORY)
        directory_place(job, node, &place, error);
    node_fill_status(node, status);
    return true;
}
