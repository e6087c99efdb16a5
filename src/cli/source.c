/* Opens the source that a command names. */
#include "cli.h"
#include "h5mount/pool.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool source_resolve(const char *source, Error *error) {
    GPtrArray *allowed = settings.allowed_paths;
    for (unsigned i = 0; i < allowed->len; i++) {
        g_autofree char *given = allowed->pdata[i];
        if (!(allowed->pdata[i] = realpath(given, NULL)))
            return fail(error, EXIT_USAGE, "allow_path=%s: %s", given, g_strerror(errno));
    }
    struct stat status;
    if (!(settings.source = realpath(source, NULL)) || stat(settings.source, &status) != 0 ||
        access(settings.source, S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK) != 0)
        return fail(error, EXIT_UNREADABLE, "cannot read %s: %s; check its name and permissions",
                    source, g_strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return fail(error, EXIT_UNREADABLE, "cannot read %s: it must be a file or a directory",
                    source);
    g_ptr_array_insert(allowed, 0,
                       S_ISDIR(status.st_mode) ? g_strdup(settings.source)
                                               : g_path_get_dirname(settings.source));
    g_autofree char *named_in = g_path_get_dirname(source);
    if (S_ISREG(status.st_mode) && g_file_test(source, G_FILE_TEST_IS_SYMLINK) &&
        (settings.link_directory = realpath(named_in, NULL)))
        g_ptr_array_insert(allowed, 1, g_strdup(settings.link_directory));
    settings.implied_path_count = settings.link_directory ? 2 : 1;
    return true;
}

bool source_start(const char *source, Error *error) {
    if (!pool_start(error))
        return fail(error, EXIT_OTHER, "%s", error->text);
    if (tree_start(&(Job){0}, error))
        return true;
    ExitCode code = error->cause == CAUSE_NOT_HDF5 ? EXIT_NOT_HDF5
                    : error->cause == CAUSE_WRITER ? EXIT_WRITER
                    : is_transient(error)          ? EXIT_OTHER
                    : error->code == EIO           ? EXIT_DAMAGED
                                                   : EXIT_UNREADABLE;
    return fail(error, code, "%s: %s%s", source, error->text,
                code == EXIT_NOT_HDF5 && !strchr(error->text, ';')
                    ? "; name an HDF5 file, or a directory"
                    : "");
}
