#include "host_files.h"

#include "h5mount/settings.h"
#include "h5mount/sort.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>

#define LEAST_HASH_DIGITS 30

GPtrArray *read_names(const char *path, Error *error) {
    int fd = path_open(path, O_RDONLY | O_DIRECTORY);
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

bool may_be_hdf5(const char *name) {
    for (char **pattern = settings.patterns; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !settings.patterns;
}

/* git-annex, DataLad and DVC keep each file under the hash of its bytes, and give it its name with
 * a symlink. The names inside such a file mean the neighbours of the symlink, of which there may be
 * several, so the file is shown in the place of each. */
bool is_named_by_hash(const char *path) {
    for (const char *at = strrchr(path, '/'); *at; at++)
        if (strspn(at, "0123456789abcdef") >= LEAST_HASH_DIGITS)
            return true;
    return false;
}
