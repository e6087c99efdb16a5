/* External storage shows the bytes of any file at all. Whoever names one downloaded file has not
 * meant to show everything beneath the directory that it landed in, which may be their home. */
#include "storage.h"

#include "h5mount/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"
#define MOST_LIST_BYTES 65536

static bool is_granted(const char *path) {
    for (unsigned i = settings.implied_path_count; i < settings.allowed_paths->len; i++)
        if (path_is_within(path, settings.allowed_paths->pdata[i]))
            return true;
    return false;
}

static bool is_beside_source(const char *path) {
    g_autofree char *directory = g_path_get_dirname(path);
    for (unsigned i = 0; i < settings.implied_path_count; i++)
        if (strcmp(directory, settings.allowed_paths->pdata[i]) == 0)
            return true;
    return false;
}

static GBytes *access_list_of(const char *path) {
    g_autofree char *list = g_malloc(MOST_LIST_BYTES);
    ssize_t length = lgetxattr(path, ACCESS_LIST, list, MOST_LIST_BYTES);
    return g_bytes_new(list, (size_t)MAX(length, 0));
}

static bool is_as_open_as_source(const char *path, const struct stat *own,
                                 const struct stat *source) {
    if ((own->st_mode | source->st_mode) & S_IROTH)
        return own->st_mode & S_IROTH;
    g_autoptr(GBytes) own_list = access_list_of(path);
    g_autoptr(GBytes) source_list = access_list_of(settings.source);
    if (!g_bytes_equal(own_list, source_list))
        return false;
    return (own->st_mode & S_IRGRP && own->st_gid == source->st_gid) ||
           (!(source->st_mode & S_IRGRP) && own->st_uid == source->st_uid);
}

static bool refuse(const char *reason, Error *error) {
    return fail(error, EACCES, "it is %s; allow it with -o allow_path=DIR", reason);
}

bool storage_check_reach(const char *path, Error *error) {
    bool is_source_a_directory = strcmp(settings.source, settings.allowed_paths->pdata[0]) == 0;
    if (is_source_a_directory || is_granted(path))
        return true;
    if (!is_beside_source(path))
        return refuse("not directly beside the source", error);
    if (strrchr(path, '/')[1] == '.')
        return refuse("hidden", error);
    struct stat own;
    struct stat source;
    return path_stat(path, &own, error) && path_stat(settings.source, &source, error) &&
           (is_as_open_as_source(path, &own, &source) ||
            refuse("more private than the source", error));
}
