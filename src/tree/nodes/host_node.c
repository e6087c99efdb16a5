#include "host_node.h"

#include "../browse/browse.h"
#include "../browse/portable.h"
#include "../browse/renamed.h"
#include "../siblings.h"
#include "file_node.h"
#include "group_node.h"
#include "h5mount/host.h"
#include "h5mount/settings.h"
#include "status.h"
#include "symlink_node.h"

#include <fcntl.h>

/* With this in place of a job, a name is looked up only if no file has to be opened for it. */
#define WITHOUT_OPENING NULL

static SourceFile *file_at(Job *job, const Node *directory, const char *name, const char *path,
                           const struct stat *status, Error *error) {
    if (!may_be_hdf5(directory->mount, name))
        return source_of_plain_file(directory->mount, path, NULL, status);
    bool trusts_name = directory->mount->settings->patterns;
    if (job != WITHOUT_OPENING && !trusts_name) {
        if (path_is_distant(path, status))
            siblings_note_lookup(job, path);
        return source_get(job, path, directory->path, error);
    }
    SourceFile *file = source_peek(directory->mount, path, directory->path, status);
    if (!file && trusts_name)
        return source_of_plain_file(directory->mount, path, directory->path, status);
    return file ? file : fail_null(error, EAGAIN, "its kind is not known yet");
}

static bool is_shown_as_directory(const Mount *mount, const char *name, const SourceFile *file) {
    return mount->settings->patterns ? may_be_hdf5(mount, name) : file->format != 0;
}

static Node *node_at(Job *job, Node *directory, const char *name, const char *path,
                     const struct stat *status, Error *error) {
    Node model = {.parent = directory, .name = (char *)name};
    if (S_ISDIR(status->st_mode)) {
        g_auto(Place) place = place_of_host(status, NULL);
        model.ops = &host_node_ops;
        model.path = (char *)path;
        return node_intern_by_name(&model, &place);
    }
    if (!S_ISREG(status->st_mode))
        return fail_null(error, ENOENT, "special files are left out");
    g_autoptr(SourceFile) file = file_at(job, directory, name, path, status, error);
    if (!file || !is_shown_as_directory(directory->mount, name, file))
        return file ? plain_file_node(job, directory, name, file) : NULL;
    g_auto(Place) place = place_of_host(&file->status, file);
    model.ops = file_root_ops(directory->mount);
    return node_intern_by_name(&model, &place);
}

static bool has_entry(Job *job G_GNUC_UNUSED, const void *directory, const char *name, bool *exists,
                      Error *error) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    *exists = path_stat(path, &(struct stat){0}, error);
    return *exists || !is_transient(error);
}

static Node *follow_symlink(Job *job, Node *directory, const char *name, const char *path,
                            Error *error) {
    struct stat status = {0};
    g_autofree char *real = path_resolve(path, error);
    bool has_failed =
        !real || (path_is_allowed(directory->mount, real) && !path_stat(real, &status, error));
    if (has_failed && is_transient(error))
        return NULL;
    if (has_failed || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
        return dangling_node(job, directory, name, name, has_entry, directory->path, error);
    if (S_ISREG(status.st_mode) && has_other_neighbours(real, directory->path)) {
        g_autoptr(SourceFile) file = file_at(job, directory, name, real, &status, error);
        if (!file || is_shown_as_directory(directory->mount, name, file))
            return file ? node_at(job, directory, name, real, &status, error) : NULL;
    }
    unsigned levels_up = 0;
    for (const Node *above = directory; above; above = above->parent, levels_up++)
        if (path_is_within(real, above->path)) {
            const char *rest = real + strlen(above->path);
            g_autofree char *target = relative_target(levels_up, rest + (*rest == '/'));
            return symlink_node(directory, name, target);
        }
    /* What lies under an allow_path has no other name in the mount, so it is shown in place. */
    return node_at(job, directory, name, real, &status, error);
}

/* The kernel has checked that the caller may search the directory. */
static Node *host_lookup(Job *job, Node *node, const char *name, const Caller *caller,
                         Error *error) {
    g_autofree char *path = g_build_filename(node->path, name, NULL);
    struct stat status;
    if (!path_stat(path, &status, error))
        return error->code == ENOENT && job != WITHOUT_OPENING && name_may_be_synthetic(name)
                   ? group_node_ops.lookup(job, node, name, caller, error)
                   : NULL;
    return S_ISLNK(status.st_mode) ? follow_symlink(job, node, name, path, error)
                                   : node_at(job, node, name, path, &status, error);
}

/* For those who browse, a name may be listed with an escape or a mark. */
static Node *lookup_as_listed(Job *job, Node *node, const char *name, const Caller *caller,
                              Error *error) {
    Node *found = host_lookup(job, node, name, caller, error);
    if (found || error->code != ENOENT || !node->mount->settings->browse || !strpbrk(name, "%~"))
        return found;
    g_autofree char *real = NULL;
    return renamed_find(job, node->path, name, &real, error) && real
               ? host_lookup(job, node, real, caller, error)
               : NULL;
}

typedef struct {
    Directory directory;
    GPtrArray *names;  /* sorted */
    GPtrArray *listed; /* what each is listed as, or NULL for one that is not */
} HostDirectory;

static void host_directory_clear(void *self) {
    HostDirectory *host = self;
    shared_unref(host->directory.node);
    g_ptr_array_unref(host->names);
    g_ptr_array_unref(host->listed);
}

static bool host_read(Job *job, const Directory *directory, uint64_t index, const EntrySink *sink,
                      Error *error) {
    const GPtrArray *names = ((const HostDirectory *)directory)->names;
    for (; index < names->len; index++) {
        const char *listed = ((const HostDirectory *)directory)->listed->pdata[index];
        if (!listed)
            continue;
        if (!sink->has_room(sink->context, listed))
            break;
        if (!job_check(job, error))
            return false;
        Node *node =
            host_lookup(WITHOUT_OPENING, directory->node, names->pdata[index], NULL, error);
        if (!node && error->code == EINTR)
            return false;
        /* A name that cannot be examined must not hide those after it, and only a look inside tells
         * whether a file is a directory here. Both are given with no kind, which a lookup will
         * tell. */
        if (node || error->code != ENOENT)
            sink_give(sink, listed, node, index);
    }
    return true;
}

static Directory *host_open_directory(Job *job, Node *node, const Caller *caller, Error *error) {
    GPtrArray *names =
        caller_may_read(caller, node->path, error) ? read_names(node->path, error) : NULL;
    if (!names)
        return NULL;
    siblings_note_listing(job, node->path, names);
    if (node->mount->settings->browse)
        renamed_forget(node->path);
    HostDirectory *host = shared_new(sizeof *host, host_directory_clear);
    host->directory.node = shared_ref(node);
    host->directory.read = host_read;
    host->names = names;
    host->listed =
        node->mount->settings->browse ? portable_host_names(names) : g_ptr_array_ref(names);
    return &host->directory;
}

static bool host_refresh(Job *job G_GNUC_UNUSED, Node *node, Error *error) {
    struct stat status;
    if (!path_stat(node->path, &status, error))
        return false;
    g_auto(Place) place = place_of_host(&status, NULL);
    node_move(node, &place);
    return true;
}

static mode_t host_permissions(mode_t stored G_GNUC_UNUSED, mode_t given) {
    return given & (ALL_READ | ALL_SEARCH);
}

const NodeOps host_node_ops = {.type = S_IFDIR,
                               .permissions = host_permissions,
                               .refresh = host_refresh,
                               .lookup = lookup_as_listed,
                               .open_directory = host_open_directory};
