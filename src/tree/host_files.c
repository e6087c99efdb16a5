#include "host_files.h"

#include "h5mount/settings.h"
#include "h5mount/sort.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>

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

bool may_be_hdf5(const Mount *mount, const char *name) {
    for (char **pattern = mount->settings->patterns; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !mount->settings->patterns;
}

/* The names inside a file mean the neighbours of the symlink that led to it, before its own. A
 * symlink in the mount would lose that, so the file is shown in the place of each. git-annex,
 * DataLad and DVC give every file its name in this way. */
bool has_other_neighbours(const char *real, const char *named_in) {
    g_autofree char *directory = g_path_get_dirname(real);
    return strcmp(directory, named_in) != 0;
}
