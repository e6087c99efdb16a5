/* Finds the file that a name inside another file means.
 *
 * The order is that of libhdf5's H5F_prefix_open_file(): an absolute name as it stands; then its
 * last part, or a relative name, under each prefix in the environment, beside the symlink that led
 * to the owner, and beside the owner. The working directory is left out, as a mount has none.
 *
 * The first place that has such a file ends the search, even if the file is out of reach. To go on
 * would be to read a namesake. */
#include "h5mount/source.h"
#include "storage.h"

#include <errno.h>
#include <string.h>

#define ORIGIN "${ORIGIN}"

typedef struct {
    Job *job;
    Naming naming;
    Error *error;
    SourceFile *found;
} Search;

/* Whether the search is over. */
static bool try_path(Search *search, const char *path) {
    Error *error = search->error;
    g_autofree char *resolved = path_resolve(path, error);
    if (!resolved)
        return is_transient(error);
    if (!path_is_allowed(search->job->mount, resolved))
        return !fail(error, EACCES,
                     "it lies outside the source's directory; allow it with -o allow_path=DIR");
    if (search->naming == NAMED_AS_STORAGE &&
        !storage_check_reach(search->job->mount, resolved, error))
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *named_in = strcmp(path, resolved) == 0 ? NULL : path_resolve(parent, error);
    search->found = source_get(search->job, resolved, named_in, error);
    return search->found || error->code != ENOENT;
}

static bool try_in(Search *search, const char *directory, const char *name) {
    g_autofree char *path = g_strconcat(directory, "/", name, NULL);
    return try_path(search, path);
}

static bool try_prefixes(Search *search, char *const *prefixes, const char *origin,
                         const char *name) {
    for (; prefixes && *prefixes; prefixes++) {
        g_autofree char *directory = g_str_has_prefix(*prefixes, ORIGIN)
                                         ? g_strconcat(origin, *prefixes + strlen(ORIGIN), NULL)
                                         : g_strdup(*prefixes);
        if (try_in(search, directory, name))
            return true;
    }
    return false;
}

static char **prefixes_of[NAMED_AS_STORAGE + 1];

void source_read_environment(void) {
    static const char *const variables[] = {[NAMED_BY_LINK] = "HDF5_EXT_PREFIX",
                                            [NAMED_BY_MAPPING] = "HDF5_VDS_PREFIX",
                                            [NAMED_AS_STORAGE] = "HDF5_EXTFILE_PREFIX"};
    for (Naming naming = 0; naming < G_N_ELEMENTS(variables); naming++) {
        const char *value = g_getenv(variables[naming]);
        g_auto(GStrv) given =
            g_strsplit(value ? value : "", ":", naming == NAMED_AS_STORAGE ? 1 : -1);
        g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
        for (char **each = given; *each; each++) {
            g_autofree char *absolute = g_str_has_prefix(*each, ORIGIN)
                                            ? g_strdup(*each)
                                            : g_canonicalize_filename(*each, NULL);
            if (**each)
                g_strv_builder_add(kept, absolute);
        }
        prefixes_of[naming] = given[0] ? g_strv_builder_end(kept) : NULL;
    }
}

SourceFile *source_find(Job *job, const SourceFile *owner, const char *name, Naming naming,
                        Error *error) {
    Search search = {job, naming, error, NULL};
    if (g_path_is_absolute(name)) {
        if (try_path(&search, name))
            return search.found;
        name = strrchr(name, '/') + 1;
    }
    g_autofree char *directory = g_path_get_dirname(owner->path);
    char *const *prefixes = prefixes_of[naming];
    /* For external storage, libhdf5 looks nowhere but under a prefix that is given. */
    if (try_prefixes(&search, prefixes, owner->named_in ? owner->named_in : directory, name) ||
        (prefixes && naming == NAMED_AS_STORAGE))
        return search.found;
    if (!owner->named_in || !try_in(&search, owner->named_in, name))
        try_in(&search, directory, name);
    return search.found;
}
