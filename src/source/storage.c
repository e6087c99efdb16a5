/* External storage shows the bytes of any file at all. Whoever names one downloaded file has not
 * meant to show everything beneath the directory that it landed in, which may be their home. */
#include "storage.h"

#include "h5mount/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"
#define MOST_LIST_BYTES 65536

static bool is_beside_source(const Mount *mount, const char *path) {
    g_autofree char *directory = g_path_get_dirname(path);
    return strcmp(directory, mount->directory) == 0 ||
           g_strcmp0(directory, mount->link_directory) == 0;
}

static GBytes *access_list_of(const char *path) {
    g_autofree char *list = g_malloc(MOST_LIST_BYTES);
    ssize_t length = lgetxattr(path, ACCESS_LIST, list, MOST_LIST_BYTES);
    return g_bytes_new(list, (size_t)MAX(length, 0));
}

static bool is_as_open_as_source(const Mount *mount, const char *path, const struct stat *own,
                                 const struct stat *source) {
    if ((own->st_mode | source->st_mode) & S_IROTH)
        return own->st_mode & S_IROTH;
    g_autoptr(GBytes) own_list = access_list_of(path);
    g_autoptr(GBytes) source_list = access_list_of(mount->source);
    if (!g_bytes_equal(own_list, source_list))
        return false;
    return (own->st_mode & S_IRGRP && own->st_gid == source->st_gid) ||
           (!(source->st_mode & S_IRGRP) && own->st_uid == source->st_uid);
}

static bool refuse(const char *reason, Error *error) {
    return fail(error, EACCES, "it is %s; allow it with -o allow_path=DIR", reason);
}

bool storage_check_reach(const Mount *mount, const char *path, Error *error) {
    bool is_source_a_directory = strcmp(mount->source, mount->directory) == 0;
    if (is_source_a_directory || path_is_granted(mount, path))
        return true;
    if (!is_beside_source(mount, path))
        return refuse("not directly beside the source", error);
    if (strrchr(path, '/')[1] == '.')
        return refuse("hidden", error);
    struct stat own;
    struct stat source;
    return path_stat(path, &own, error) && path_stat(mount->source, &source, error) &&
           (is_as_open_as_source(mount, path, &own, &source) ||
            refuse("more private than the source", error));
}
