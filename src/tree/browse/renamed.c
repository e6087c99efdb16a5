#include "renamed.h"

#include "h5mount/cache.h"
#include "h5mount/host.h"
#include "portable.h"

#include <string.h>

#define BYTES_OF_SLOT 64 /* in the table, and in the headers of its two texts */

typedef struct {
    Shared shared;
    GHashTable *real_names; /* by the listed name */
} Renamed;
DEFINE_SHARED(Renamed)

static Cache directories = CACHE_INIT("renamed files");

static void renamed_clear(void *self) {
    g_hash_table_unref(((Renamed *)self)->real_names);
}

static Renamed *renamed_new(const GPtrArray *names, const GPtrArray *listed) {
    Renamed *renamed = shared_new(sizeof *renamed, renamed_clear);
    renamed->real_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned i = 0; i < names->len; i++) {
        const char *real = names->pdata[i];
        const char *shown = listed->pdata[i];
        if (!shown || strcmp(shown, real) == 0)
            continue;
        g_hash_table_insert(renamed->real_names, g_strdup(shown), g_strdup(real));
        renamed->shared.bytes += strlen(shown) + strlen(real) + BYTES_OF_SLOT;
    }
    return renamed;
}

static bool find_version(const char *path, Key *version, Error *error) {
    struct stat status;
    if (!path_stat(path, &status, error))
        return false;
    uint64_t stamp[] = {status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    *version = key_with_bytes(key_with_text((Key){0}, path), stamp, sizeof stamp);
    return true;
}

void renamed_forget(const char *path) {
    Key version;
    if (find_version(path, &version, &(Error){0}))
        cache_drop(&directories, version);
}

static void *load_renamed(Job *job G_GNUC_UNUSED, void *path, Error *error) {
    g_autoptr(GPtrArray) names = read_names(path, error);
    g_autoptr(GPtrArray) listed = names ? portable_host_names(names) : NULL;
    return listed ? renamed_new(names, listed) : NULL;
}

bool renamed_find(Job *job, const char *path, const char *listed, char **real, Error *error) {
    Key version;
    g_autoptr(Renamed) renamed =
        find_version(path, &version, error)
            ? cache_get(job, &directories, version, load_renamed, (void *)path, error)
            : NULL;
    *real = renamed ? g_strdup(g_hash_table_lookup(renamed->real_names, listed)) : NULL;
    return renamed;
}
