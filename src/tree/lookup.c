/* Finds what a name or a node stands for now, for those who may know. */
#include "group.h"

bool caller_may_read(const Caller *caller, const char *path, Error *error) {
    return path_permits(path, caller) || fail(error, EACCES, "permission denied");
}

static Node *find_child(Job *job, Node *directory, const char *name, const Caller *caller,
                        Error *error) {
    if (directory->kind == NODE_HOST_DIRECTORY)
        return host_lookup(job, directory, name, error);
    g_auto(Group) group = {0};
    if (!group_open(job, directory, &group, error) ||
        !caller_may_read(caller, group.object->file->path, error))
        return NULL;
    return group_lookup(job, &group, name, error);
}

/* The kernel looks names up again by itself, but not for the root or a working directory. */
static bool catch_up(Job *job, Node *directory, Error *error) {
    if (!directory->parent) {
        g_autoptr(SourceFile) file = source_get(job, directory->text, error);
        if (file) {
            Place place = place_of_host(&file->status, file);
            node_move(directory, &place);
        }
        return file;
    }
    Node *found = find_child(job, directory->parent, directory->name, NULL, error);
    if (found)
        node_forget(found, 1);
    return found == directory || (found && fail(error, ENOENT, "it is gone"));
}

bool directory_place(Job *job, Node *directory, Place *place, Error *error) {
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
    if (!catch_up(job, directory, error))
        return false;
    place_clear(place);
    *place = node_place(directory);
    return true;
}

Object *node_object(Job *job, Node *node, Error *error) {
    g_auto(Place) place = {0};
    if (node->kind == NODE_FILE)
        place = node_place(node);
    else if (!directory_place(job, node, &place, error))
        return NULL;
    return object_get(job, place.file, place.address, error);
}

Node *tree_lookup(Job *job, Node *directory, const char *name, const Caller *caller,
                  NodeStatus *status, Error *error) {
    Node *node = find_child(job, directory, name, caller, error);
    if (node)
        node_fill_status(node, status);
    return node;
}

const char *node_link_target(const Node *node, const Caller *caller, Error *error) {
    g_auto(Place) place = node_place(node);
    return !place.file || caller_may_read(caller, place.file->path, error) ? node->text : NULL;
}
