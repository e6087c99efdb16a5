#include "status.h"

#include "h5mount/settings.h"

/* With the time for which a source is trusted, this keeps a change under two seconds from view. */
#define NAME_SECONDS 1.0
#define FOREVER_SECONDS 86400.0
#define STAT_BLOCK_BYTES 512
#define UNKNOWN_INODE UINT32_MAX /* readdir() would skip an entry whose number is 0 */

bool caller_may_read(const Caller *caller, const char *path, Error *error) {
    return caller_is_trusted(caller) || path_permits(path, caller) ||
           fail(error, EACCES, "permission denied");
}

static double name_seconds(const Node *node, const Place *place) {
    return node->is_growing || (place->file && place->file->is_growing) ? 0 : NAME_SECONDS;
}

double node_absence_seconds(Node *directory) {
    g_auto(Place) place = node_place(directory);
    return name_seconds(directory, &place);
}

void node_fill_status(Node *node, NodeStatus *status) {
    g_auto(Place) place = node_place(node);
    /* This is marked first, so that an open which finds the size meanwhile cannot miss it. */
    if (!node->is_exact)
        node->had_bound = true;
    else
        node->has_told_exact = true;
    bool is_exact = node->is_exact;
    uint64_t size = node->size;
    mode_t given = settings.umask == NOT_SET ? place.mode : (mode_t)~settings.umask;
    status->status = (struct stat){
        .st_ino = node->inode_number,
        .st_mode = node->ops->type | node->ops->permissions(place.mode, given),
        .st_nlink = place.link_count,
        .st_uid = settings.uid == NOT_SET ? place.uid : (uid_t)settings.uid,
        .st_gid = settings.gid == NOT_SET ? place.gid : (gid_t)settings.gid,
        .st_size = (off_t)size,
        .st_blksize = MIB,
        .st_blocks = (blkcnt_t)divide_up(size, STAT_BLOCK_BYTES), /* fewer would mean holes to cp */
        .st_atim = place.mtime,
        .st_mtim = place.mtime,
        .st_ctim = place.mtime,
    };
    status->generation = node->generation;
    /* Each program must look such a text up for itself, since a streamer gets a node of its own. */
    status->name_seconds =
        node->growth || (!is_exact && !node->is_small) ? 0 : name_seconds(node, &place);
    /* A file's node is one version, so only a bound can change. */
    status->status_seconds = node->ops->type != S_IFREG ? status->name_seconds
                             : is_exact                 ? FOREVER_SECONDS
                                                        : 0;
}

void sink_give(const EntrySink *sink, const char *name, Node *node, uint64_t index) {
    NodeStatus status = {.status.st_ino = UNKNOWN_INODE};
    if (node)
        node_fill_status(node, &status);
    sink->take(sink->context, name, node, &status, FIRST_ENTRY_OFFSET + index + 1);
}

Key caller_key(const Caller *caller) {
    if (caller_is_trusted(caller))
        return (Key){0};
    return key_with_bytes(key_with_number(key_with_number((Key){0}, caller->uid), caller->gid),
                          caller->groups, caller->group_count * sizeof *caller->groups);
}
