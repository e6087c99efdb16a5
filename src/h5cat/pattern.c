/* Finds the files that a pattern in a path stands for, one level of directories at a time. */
#include "h5cat.h"
#include "h5mount/host.h"
#include "h5mount/sort.h"

#include <fnmatch.h>

#define WILDCARDS "*?["

/* Real names go first, so a pattern starts at the first name that the host lacks. Steps may have
 * wildcards of their own. */
char *pattern_start(const char *path, const char **pattern) {
    for (const char *name = path; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        g_autofree char *so_far = g_strndup(path, (size_t)(name - path) + length);
        if (length > 0 && !g_file_test(so_far, G_FILE_TEST_IS_DIR)) {
            *pattern = name;
            return strcspn(name, WILDCARDS) >= length || g_file_test(so_far, G_FILE_TEST_EXISTS) ||
                           name_may_be_synthetic(so_far + (name - path))
                       ? NULL
                   : name > path ? g_strndup(path, (size_t)(name - path))
                                 : g_strdup(".");
        }
        name += length;
    }
    return NULL;
}

typedef struct {
    GPtrArray *directories, *files; /* as paths from the start */
} Level;

static void level_clear(Level *level) {
    g_ptr_array_unref(level->directories);
    g_ptr_array_unref(level->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Level, level_clear)

/* A symlink that leads nowhere counts as a file, so that it is reported and not passed over. */
static void add_match(Level *level, const char *start, const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *whole = g_build_filename(start, path, NULL);
    struct stat status;
    if (stat(whole, &status) == 0 ? S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)
                                  : lstat(whole, &status) == 0)
        g_ptr_array_add(S_ISDIR(status.st_mode) ? level->directories : level->files,
                        g_steal_pointer(&path));
}

static bool add_matches(Level *level, const char *start, const char *directory, const char *pattern,
                        Error *error) {
    g_autofree char *whole = g_build_filename(start, directory, NULL);
    g_autofree char *real = realpath(whole, NULL);
    if (!strpbrk(pattern, WILDCARDS)) {
        add_match(level, start, directory, pattern);
        return true;
    }
    g_autoptr(GPtrArray) names = read_names(real ? real : whole, error);
    for (unsigned i = 0; names && i < names->len; i++)
        if (fnmatch(pattern, names->pdata[i], FNM_PERIOD) == 0)
            add_match(level, start, directory, names->pdata[i]);
    return names || fail_within(error, "cannot read %s", whole);
}

static int compare_paths(const void *a, const void *b) {
    return compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

// The files are those that match the most names. For `*/*.h5/x`, a README that matches the first
// is not one of them.
GPtrArray *pattern_matches(const char *start, const char *pattern, const char **inside,
                           Error *error) {
    g_autoptr(GPtrArray) matches = NULL;
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(directories, g_strdup(""));
    for (const char *at = pattern; *at && directories->len > 0; at += strspn(at, "/")) {
        g_autofree char *name = g_strndup(at, strcspn(at, "/"));
        at += strlen(name);
        g_auto(Level) level = {g_ptr_array_new_with_free_func(g_free),
                               g_ptr_array_new_with_free_func(g_free)};
        for (unsigned i = 0; i < directories->len; i++)
            if (!add_matches(&level, start, directories->pdata[i], name, error))
                return NULL;
        g_ptr_array_unref(directories);
        directories = g_ptr_array_ref(level.directories);
        if (level.files->len == 0)
            continue;
        g_clear_pointer(&matches, g_ptr_array_unref);
        matches = g_ptr_array_ref(level.files);
        *inside = at;
    }
    if (!matches)
        return fail_null(error, EIO, "no file matches it");
    g_ptr_array_sort(matches, compare_paths);
    return g_steal_pointer(&matches);
}
