/* Mirrors the tree of a directory source. */
#include "h5mount/settings.h"
#include "h5mount/sort.h"
#include "internal.h"

#include <dirent.h>
#include <fcntl.h>

uint64_t host_inode_number(const char *path) {
    const char *home = settings.allowed_paths->pdata[0];
    return stable_hash(0, path_is_within(path, home) ? path + strlen(home) : path);
}

static Node *node_at(Job *job, Node *directory, const char *name, const char *path,
                     const struct stat *status, Error *error) {
    if (S_ISDIR(status->st_mode))
        return node_intern(&(Node){.kind = NODE_HOST_DIRECTORY,
                                   .parent = directory,
                                   .name = (char *)name,
                                   .text = (char *)path,
                                   .place = place_of_host(status, NULL)});
    if (!S_ISREG(status->st_mode))
        return fail_null(error, ENOENT, "special files are left out");
    g_autoptr(SourceFile) file = source_get(job, path, error);
    if (!file || !file->is_hdf5)
        return file ? plain_file_node(job, directory, name, file) : NULL;
    return node_intern(&(Node){.kind = NODE_GROUP,
                               .parent = directory,
                               .name = (char *)name,
                               .place = place_of_host(&file->status, file)});
}

static bool has_entry(const void *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return path_stat(path, &(struct stat){0}, &(Error){0});
}

/* What lies under an allow_path has no other name in the mount, so it is shown in place. */
static Node *follow_symlink(Job *job, Node *directory, const char *name, const char *path,
                            Error *error) {
    struct stat status;
    g_autofree char *real = path_resolve(path, error);
    bool leads_somewhere = real && path_is_allowed(real) && path_stat(real, &status, error) &&
                           (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode));
    if (!leads_somewhere) {
        g_autofree char *target = dangling_target(name, has_entry, directory->text);
        return symlink_node(directory, name, target);
    }
    for (const Node *anchor = directory; anchor; anchor = anchor->parent)
        if (path_is_within(real, anchor->text)) {
            const char *rest = real + strlen(anchor->text);
            g_autofree char *target = relative_target(directory, anchor, rest + (*rest == '/'));
            return symlink_node(directory, name, target);
        }
    return node_at(job, directory, name, real, &status, error);
}

Node *host_lookup(Job *job, Node *directory, const char *name, Error *error) {
    g_autofree char *path = g_build_filename(directory->text, name, NULL);
    struct stat status;
    if (!path_stat(path, &status, error))
        return NULL;
    return S_ISLNK(status.st_mode) ? follow_symlink(job, directory, name, path, error)
                                   : node_at(job, directory, name, path, &status, error);
}

GPtrArray *host_names(const Node *directory, Error *error) {
    int fd = path_open(directory->text, O_RDONLY | O_DIRECTORY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return fail_null(error, errno == EACCES ? EACCES : EIO, "%s", g_strerror(errno));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; errno = 0, entry = readdir(stream);)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_ptr_array_add(names, g_strdup(entry->d_name));
    int code = errno;
    closedir(stream);
    g_ptr_array_sort(names, compare_strings);
    return code == 0 ? g_steal_pointer(&names) : fail_null(error, EIO, "%s", g_strerror(code));
}
