/* A reader takes a chunk that it cannot find for fill values. So where a store fails, or has lost
 * an array, whatever could lead to a chunk is still found, and the cause is left for the read. */
#include "zarr_node.h"

#include "../elsewhere.h"
#include "../names/names.h"
#include "h5mount/log.h"
#include "h5mount/zarr.h"
#include "holders.h"
#include "origin.h"
#include "status.h"
#include "symlink_node.h"

static const NodeOps directory_ops, lost_ops;

static void origin_clear(StoreOrigin *origin) {
    shared_unref(origin->subject);
    g_free(origin->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreOrigin, origin_clear)

static Children *children_of(Job *job, Node *directory, Error *error) {
    if (directory->ops == &lost_ops)
        return fail_null(error, EIO, "%s, which held this Zarr store, is gone or cannot be read",
                         directory->name);
    g_autoptr(Subject) subject = directory_subject(job, directory, error);
    return subject && (!job->caller || caller_may_read(job->caller, subject->file->path, error))
               ? subject_open_children(job, subject, CHILDREN_BY_NAME, error)
               : NULL;
}

/* `x@0.zarr` shows what `x@0.csv` does. */
static bool find_origin(Job *job, const Node *root, StoreOrigin *origin, Error *error) {
    g_autoptr(Children) children = children_of(job, root->parent, error);
    origin->is_of_group = strcmp(root->name, ZARR_SUFFIX) == 0;
    if (!children || origin->is_of_group)
        return children && (origin->subject = shared_ref(children->parent));
    g_autofree char *as_csv =
        g_strdup_printf("%.*s%s", (int)(strlen(root->name) - strlen(ZARR_SUFFIX)), root->name,
                        view_of(VIEW_CSV)->suffix);
    g_auto(Entry) entry = {0};
    if (!entry_of_name(job, &(Namespace){children, synthetic_names}, as_csv, &entry, error))
        return false;
    if (entry.kind == ENTRY_DANGLING || entry.view != VIEW_CSV)
        return fail(error, ENOENT, "it has no zarr view");
    origin->subject = entry_subject(job, &entry, children->parent);
    origin->steps = g_steal_pointer(&entry.steps);
    return true;
}

static const Node *root_of(const Node *node) {
    while (node->parent->ops == &directory_ops)
        node = node->parent;
    return node;
}

static Key name_of(const Node *root) {
    return key_of_name(root->parent, root->name);
}

static Store *present_store(Job *job, const Node *root, Error *error) {
    Store *store = store_recall(job, name_of(root), STORE_PRESENT);
    g_auto(StoreOrigin) origin = {0};
    if (store || !find_origin(job, root, &origin, error))
        return store;
    store = store_make(job, name_of(root), &origin, error);
    if (store)
        holders_note(job, root);
    if (!store && error->code == ENOENT && origin.steps)
        advise_other_tools(root->name, origin.steps, error);
    return store;
}

/* A file is one version, which its place names, or else has a cause in its text. */
static Content *file_content(Job *job, Node *node, Error *error) {
    if (node->text)
        return content_that_fails(node->text);
    g_auto(Place) place = node_place(node);
    g_autoptr(Store) store =
        store_of_version(job, place.shown) ?: present_store(job, root_of(node), error);
    if (!store && (error->code == EINTR || error->code == EACCES || is_postponed(error)))
        return NULL;
    return store && key_equal(store_version(store), place.shown)
               ? store_content(store, node->parent->path, node->name)
               : content_that_fails("the store has changed since this name was looked up");
}

static const NodeOps file_ops = {
    .type = S_IFREG, .permissions = view_permissions, .content = file_content};

bool node_is_file_of_store(const Node *node) {
    return node->ops == &file_ops;
}

static Place place_within(const Node *directory) {
    Place place = node_place(directory);
    place.link_count = 1;
    return place;
}

/* It counts as growing, so that the kernel keeps no name. Otherwise new metadata could be followed
 * by an old last chunk, whose padding would pass for values. */
static Node *file_node(Job *job, Node *directory, const char *name, const Store *store,
                       const char *cause) {
    g_autoptr(Content) content =
        store ? store_content(store, directory->path, name) : content_that_fails(cause);
    g_auto(Place) place = place_within(directory);
    if (store) {
        place.mtime = content->mtime;
        place.shown = store_version(store);
    }
    Node *node =
        node_intern(&(Node){.ops = &file_ops,
                            .key = key_with_text(key_with_key(directory->key, content->id), name),
                            .inode_number = stable_hash(directory->inode_number, name),
                            .parent = directory,
                            .name = (char *)name,
                            .text = (char *)cause,
                            .is_growing = true,
                            .data = content->data,
                            .content_id = content->id},
                    &place);
    size_recall(job, &node->size, content);
    return node;
}

static Node *directory_node(Node *parent, const char *name, const char *path) {
    g_auto(Place) place = place_within(parent);
    return node_intern_by_name(&(Node){.ops = &directory_ops,
                                       .parent = parent,
                                       .name = (char *)name,
                                       .path = (char *)path,
                                       .is_growing = parent->is_growing},
                               &place);
}

/* To list a large join again takes long. A chunk that it has whole is the same if files are added.
 */
static Store *store_for_name(Job *job, const Node *directory, const char *name, Error *error) {
    const Node *root = root_of(directory);
    g_autoptr(Store) known = store_recall(job, name_of(root), STORE_UNSPOILT);
    StoreHas has = known ? store_look(known, directory->path, name) : STORE_HAS_NOTHING;
    return has == STORE_HAS_CHUNK || has == STORE_HAS_DIRECTORY ? g_steal_pointer(&known)
                                                                : present_store(job, root, error);
}

static Node *lookup(Job *job, Node *node, const char *name, const Caller *caller G_GNUC_UNUSED,
                    Error *error) {
    StoreHas guess = store_guess(name);
    if (guess == STORE_HAS_NOTHING)
        return fail_null(
            error, ENOENT,
            "a Zarr store is a directory for xarray or GDAL, and in version 2 has no such name");
    g_autoptr(Store) store = store_for_name(job, node, name, error);
    if (!store && (error->code == EINTR || error->code == EACCES))
        return NULL;
    g_autofree char *path = path_in_store(node->path, name);
    StoreHas has = store ? store_look(store, node->path, name) : STORE_HAS_OMISSION;
    if (has == STORE_HAS_DIRECTORY || store_has_shown(job, name_of(root_of(node)), path) ||
        (has == STORE_HAS_OMISSION && guess == STORE_HAS_DIRECTORY) ||
        (has == STORE_HAS_OMISSION && guess == STORE_HAS_CHUNK && !*node->path))
        return directory_node(node, name, path);
    if (has == STORE_HAS_NOTHING ||
        (store && has == STORE_HAS_OMISSION && guess == STORE_HAS_METADATA))
        return fail_null(error, ENOENT, "the store has no such name");
    return file_node(job, node, name, store, store ? NULL : error->text);
}

typedef struct {
    Directory directory;
    Store *store;
} Listed;

static void listed_clear(void *self) {
    shared_unref(((Listed *)self)->directory.node);
    shared_unref(((Listed *)self)->store);
}

static bool read_listed(Job *job G_GNUC_UNUSED, const Directory *directory, uint64_t index,
                        const EntrySink *sink, Error *error G_GNUC_UNUSED) {
    const Store *store = ((const Listed *)directory)->store;
    for (;; index++) {
        g_autofree char *name = store_name_at(store, directory->node->path, index);
        if (!name || !sink->has_room(sink->context, name))
            return true;
        sink_give(sink, name, NULL, index);
    }
}

static Directory *open_directory(Job *job, Node *node, const Caller *caller G_GNUC_UNUSED,
                                 Error *error) {
    Store *store = present_store(job, root_of(node), error);
    if (!store) {
        node_note_failure(job, node, error);
        return NULL;
    }
    Listed *listed = shared_new(sizeof *listed, listed_clear);
    listed->directory.node = shared_ref(node);
    listed->directory.read = read_listed;
    listed->store = store;
    return &listed->directory;
}

static const NodeOps directory_ops = {.type = S_IFDIR,
                                      .permissions = permissions_within_file,
                                      .lookup = lookup,
                                      .open_directory = open_directory};

/* One that has a cause in its text could not be looked up, and may still have its names. */
static Node *lookup_in_lost(Job *job, Node *node, const char *name,
                            const Caller *caller G_GNUC_UNUSED, Error *error) {
    if (store_has_shown(job, key_of_name(node, name), ""))
        return directory_node(node, name, "");
    return node->text ? fail_null(error, EIO, "%s", node->text)
                      : fail_null(error, ENOENT, "%s is gone", node->name);
}

static Directory *open_lost(Job *job, Node *node, const Caller *caller, Error *error) {
    return node->text ? fail_null(error, EIO, "%s", node->text)
                      : open_empty_directory(job, node, caller, error);
}

static const NodeOps lost_ops = {.type = S_IFDIR,
                                 .permissions = permissions_within_file,
                                 .lookup = lookup_in_lost,
                                 .open_directory = open_lost};

/* It counts as growing, so that the kernel keeps no name in it. It is there for one caller, lacks
 * the permissions of what it stands for, and may rest on a failure that passes. */
Node *node_or_lost_holder(const Job *job, Node *directory, const char *name, Node *found,
                          const Error *error) {
    bool leads_on = found ? found->ops->type != S_IFREG && !node_dangles(found)
                          : error->code == EINTR || error->code == EACCES;
    if (leads_on || !holders_have(job, directory, name))
        return found;
    const char *cause = found || error->code == ENOENT ? NULL : error->text;
    if (found)
        node_forget(found, 1);
    g_auto(Place) place = place_within(directory);
    return node_intern_by_name(&(Node){.ops = &lost_ops,
                                       .parent = directory,
                                       .name = (char *)name,
                                       .text = (char *)cause,
                                       .is_growing = true},
                               &place);
}

static bool is_real(Job *job, Node *directory, const char *name) {
    Error ignored;
    g_autoptr(Children) children = children_of(job, directory, &ignored);
    g_auto(Entry) entry = {0};
    return children &&
           entry_of_name(job, &(Namespace){children, synthetic_names}, name, &entry, &ignored) &&
           !entry.steps;
}

/* Only steps that do not fit make a store absent, and only if that shows within a lookup's time. */
Node *zarr_node(Job *job, Node *directory, const char *name, const Caller *caller G_GNUC_UNUSED,
                bool *is_store, Error *error) {
    *is_store = g_str_has_suffix(name, ZARR_SUFFIX) && !is_real(job, directory, name);
    if (!*is_store)
        return NULL;
    Node *root = directory_node(directory, name, "");
    if (strcmp(name, ZARR_SUFFIX) == 0 || store_has_shown(job, name_of(root), ""))
        return root;
    Job hurried = *job;
    hurried.allowance = &(uint64_t){LOOKUP_ALLOWANCE_BYTES};
    g_auto(StoreOrigin) origin = {0};
    if ((find_origin(job, root, &origin, error) && store_check(&hurried, &origin, error)) ||
        (error->code != ENOENT && error->code != EINTR && error->code != EACCES))
        return root;
    node_forget(root, 1);
    if (origin.steps && error->code == ENOENT) {
        g_autofree char *path = node_path(directory);
        log_line("%s/%s: %s", path, name, error->text);
    }
    return NULL;
}
