/* The entries of a group as nodes: directories, files, and symlinks that stay in the mount. */
#include "group.h"

#include "h5mount/log.h"

bool group_open(Job *job, Node *node, Group *group, Error *error) {
    *group = (Group){.node = shared_ref(node), .object = node_object(job, node, error)};
    if (group->object && (group->listing = listing_get(job, group->object, error)))
        return true;
    node_note_failure(job, node, error);
    return false;
}

void group_clear(Group *group) {
    shared_unref(group->node);
    shared_unref(group->object);
    shared_unref(group->listing);
}

static bool shows(Job *job, const Node *node, const Object *object) {
    g_auto(Place) place = node_place(node);
    if (place.file->status.st_ino != object->file->status.st_ino ||
        place.file->status.st_dev != object->file->status.st_dev)
        return false;
    Error ignored;
    g_autoptr(Object) root =
        place.address == ROOT_ADDRESS ? object_get(job, place.file, ROOT_ADDRESS, &ignored) : NULL;
    return (root ? root->description.address : place.address) == object->description.address;
}

/* The directory itself, or the nearest above it, that shows the object. */
static const Node *ancestor_showing(Job *job, const Node *node, const Object *object) {
    for (; node && node->kind == NODE_GROUP; node = node->parent)
        if (shows(job, node, object))
            return node;
    return NULL;
}

/* A path in the mount: from an ancestor of the link's directory, once it has met one. */
typedef struct {
    const Node *directory, *anchor;
    GString *path;
    Object *object;
} Route;

static void route_arrive(Job *job, Route *route, Object *object) {
    shared_unref(route->object);
    route->object = object;
    const Node *ancestor = object ? ancestor_showing(job, route->directory, object) : NULL;
    if (ancestor) {
        route->anchor = ancestor;
        g_string_truncate(route->path, 0);
    }
}

static bool route_step(Job *job, Route *route, const char *link_name, ViewKind view, Error *error) {
    g_autoptr(Listing) listing = listing_get(job, route->object, error);
    const Link *link = listing ? listing_find(listing, link_name) : NULL;
    g_auto(Entry) entry = {0};
    if (!link || !entry_of_link(job, listing, link, &entry, error) || !entry.object)
        return false;
    entry.view = entry.object->description.kind == OBJECT_GROUP ? VIEW_BARE : view;
    g_autofree char *name = entry_name(job, listing, &entry, error);
    if (!name)
        return false;
    g_string_append_printf(route->path, "%s%s", route->path->len > 0 ? "/" : "", name);
    route_arrive(job, route, g_steal_pointer(&entry.object));
    return true;
}

/* NULL if the target has no path from here, as in a part of another file. */
static char *soft_target(Job *job, const Group *group, const Entry *entry) {
    Error ignored;
    g_autoptr(GString) path = g_string_new("");
    Route route = {.directory = group->node, .path = path};
    route_arrive(job, &route,
                 entry->link->path[0] == '/'
                     ? object_get(job, group->object->file, ROOT_ADDRESS, &ignored)
                     : shared_ref(group->object));
    g_auto(GStrv) names = g_strsplit(entry->link->path, "/", -1);
    bool found = route.object;
    for (char **name = names; found && *name; name++)
        found = !**name || strcmp(*name, ".") == 0 ||
                route_step(job, &route, *name, entry->view, &ignored);
    shared_unref(route.object);
    g_autofree char *target =
        found && route.anchor ? relative_target(group->node, route.anchor, path->str) : NULL;
    return target && strlen(target) < PATH_MAX ? g_steal_pointer(&target) : NULL;
}

static bool has_link(const void *listing, const char *name) {
    return listing_find(listing, name);
}

static Node *dangling_node(Job *job, const Group *group, const Link *link, const char *name) {
    /* A symlink can have no attribute that would tell the cause. */
    g_auto(Entry) again = {0};
    Error error;
    if (link->kind != LINK_SOFT && entry_of_link(job, group->listing, link, &again, &error) &&
        !again.object)
        failure_note(job, group->node, name,
                     key_with_text(object_key(group->object->file, group->listing->address), name),
                     &error);
    g_autofree char *wanted = g_strjoin("/", link->file ? link->file : "", link->path, NULL);
    g_autofree char *target = dangling_target(wanted, has_link, group->listing);
    return symlink_node(group->node, name, target);
}

Node *group_node(Job *job, const Group *group, const Entry *entry, const char *name, Error *error) {
    if (!entry->link)
        return file_node(job, group->node, name, group->object, entry->view, entry->steps, error);
    if (!entry->object)
        return dangling_node(job, group, entry->link, name);
    bool is_group = entry->object->description.kind == OBJECT_GROUP;
    Node *file = is_group ? NULL
                          : file_node(job, group->node, name, entry->object, entry->view,
                                      entry->steps, error);
    if (!is_group && !file)
        return NULL;
    const Node *ancestor = is_group ? ancestor_showing(job, group->node, entry->object) : NULL;
    g_autofree char *target = NULL;
    if (ancestor)
        target = relative_target(group->node, ancestor, "");
    else if (entry->link->kind == LINK_SOFT && !entry->steps)
        target = soft_target(job, group, entry);
    if (target && file)
        node_forget(file, 1);
    if (target)
        return symlink_node(group->node, name, target);
    return file ? file
                : node_intern(&(Node){.kind = NODE_GROUP,
                                      .parent = group->node,
                                      .name = (char *)name,
                                      .place = place_of_object(entry->object)});
}

Node *group_lookup(Job *job, const Group *group, const char *name, Error *error) {
    g_auto(Entry) entry = {0};
    if (!entry_of_name(job, group->listing, name, &entry, error))
        return NULL;
    Node *node = group_node(job, group, &entry, name, error);
    if (!node && entry.steps && error->code == ENOENT) {
        g_autofree char *path = node_path(group->node);
        log_line("%s/%s: %s", path, name, error->text);
    }
    return node;
}
