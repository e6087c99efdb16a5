/* The root, lookups, and what `stat` says. */
#include "group.h"
#include "h5mount/settings.h"

/* With the time for which a source is trusted, this keeps a change under two seconds from view. */
#define NAME_SECONDS 1.0
#define FOREVER_SECONDS 86400.0
#define BLOCK_BYTES 512
#define ALL_READ (S_IRUSR | S_IRGRP | S_IROTH)
#define ALL_SEARCH (S_IXUSR | S_IXGRP | S_IXOTH)

static Node *root;

Node *tree_root(void) {
    return root;
}

static bool check_source(const SourceFile *file, Error *error) {
    if (!source_check_hdf5(file, error))
        return false;
    g_autoptr(Object) object = object_get(file, ROOT_ADDRESS, error);
    return object && object_check(object, error);
}

bool tree_start(Error *error) {
    struct stat status;
    if (!path_stat(settings.source, &status, error))
        return false;
    bool is_directory = S_ISDIR(status.st_mode);
    g_autoptr(SourceFile) file = is_directory ? NULL : source_get(settings.source, error);
    if (!is_directory && !(file && check_source(file, error)))
        return false;
    root = node_intern(&(Node){.kind = is_directory ? NODE_HOST_DIRECTORY : NODE_GROUP,
                               .inode_number = 1,
                               .name = "",
                               .text = settings.source,
                               .place = place_of_host(&status, file)});
    return true;
}

bool asker_may_read(const Asker *asker, const char *path, Error *error) {
    return !asker->caller || path_permits(path, asker->caller) ||
           fail(error, EACCES, "permission denied");
}

static Node *find_child(Node *directory, const char *name, const Caller *caller, Error *error) {
    if (directory->kind == NODE_HOST_DIRECTORY)
        return host_lookup(directory, name, error);
    g_auto(Group) group = {0};
    if (!group_open(directory, &group, error) ||
        !asker_may_read(&(Asker){.caller = caller}, group.object->file->path, error))
        return NULL;
    return group_lookup(&group, name, error);
}

/* The kernel looks names up again by itself, but not for the root or a working directory. */
static bool catch_up(Node *directory, Error *error) {
    if (!directory->parent) {
        g_autoptr(SourceFile) file = source_get(directory->text, error);
        if (file) {
            Place place = place_of_host(&file->status, file);
            node_move(directory, &place);
        }
        return file;
    }
    Node *found = find_child(directory->parent, directory->name, NULL, error);
    if (found)
        node_forget(found, 1);
    return found == directory || (found && fail(error, ENOENT, "it is gone"));
}

bool directory_place(Node *directory, Place *place, Error *error) {
    *place = node_place(directory);
    if (directory->kind == NODE_HOST_DIRECTORY) {
        struct stat status;
        if (!path_stat(directory->text, &status, error))
            return false;
        *place = place_of_host(&status, NULL);
        node_move(directory, place);
        return true;
    }
    if (source_is_current(place->file))
        return true;
    if (!catch_up(directory, error))
        return false;
    place_clear(place);
    *place = node_place(directory);
    return true;
}

Object *node_object(Node *node, Error *error) {
    g_auto(Place) place = {0};
    if (node->kind == NODE_FILE)
        place = node_place(node);
    else if (!directory_place(node, &place, error))
        return NULL;
    return object_get(place.file, place.address, error);
}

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

Node *tree_lookup(Node *directory, const char *name, const Asker *asker, NodeStatus *status,
                  Error *error) {
    Node *node = find_child(directory, name, asker->caller, error);
    if (node)
        node_fill_status(node, status);
    return node;
}

bool node_status(Node *node, const Asker *asker, NodeStatus *status, Error *error) {
    if (node->kind == NODE_FILE && !file_settle_size(node, asker, error))
        return false;
    /* One whose source is gone keeps its last status, so that the mount point stays usable. */
    g_auto(Place) place = {0};
    if (node->kind == NODE_GROUP || node->kind == NODE_HOST_DIRECTORY)
        directory_place(node, &place, error);
    node_fill_status(node, status);
    return true;
}

const char *node_link_target(const Node *node, const Asker *asker, Error *error) {
    g_auto(Place) place = node_place(node);
    return !place.file || asker_may_read(asker, place.file->path, error) ? node->text : NULL;
}
