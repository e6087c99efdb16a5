/* Opens the source that a command names. */
#include "cli.h"
#include "h5mount/cache.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"
#include "h5mount/tree.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool services_start(Error *error) {
    GPtrArray *allowed = settings.allowed_paths;
    for (unsigned i = 0; i < allowed->len; i++) {
        g_autofree char *given = allowed->pdata[i];
        if (!(allowed->pdata[i] = realpath(given, NULL)))
            return fail(error, EXIT_USAGE, "allow_path=%s: %s", given, g_strerror(errno));
    }
    settings.readers = settings.readers ?: pool_default_readers(&settings);
    memory_start();
    budget_set(settings.cache_size);
    scheduler_start(settings.cores);
    return pool_start(&settings, error) || fail(error, EXIT_OTHER, "%s", error->text);
}

bool source_resolve(const char *source, Mount *mount, Error *error) {
    struct stat status;
    g_autofree char *real = realpath(source, NULL);
    if (!real || stat(real, &status) != 0 ||
        access(real, S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK) != 0)
        return fail(error, EXIT_UNREADABLE, "cannot read %s: %s; check its name and permissions",
                    source, g_strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return fail(error, EXIT_UNREADABLE, "cannot read %s: it must be a file or a directory",
                    source);
    g_autofree char *named_in = g_path_get_dirname(source);
    bool is_link = S_ISREG(status.st_mode) && g_file_test(source, G_FILE_TEST_IS_SYMLINK);
    mount->settings = &settings;
    mount->directory = S_ISDIR(status.st_mode) ? g_strdup(real) : g_path_get_dirname(real);
    mount->link_directory = is_link ? realpath(named_in, NULL) : NULL;
    mount->key = key_with_text(key_with_text((Key){0}, real),
                               mount->link_directory ? mount->link_directory : "");
    mount->source = g_steal_pointer(&real);
    return true;
}

bool source_start(const char *source, Mount *mount, Error *error) {
    if ((mount->root = tree_open_root(&(Job){.mount = mount}, error)))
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
