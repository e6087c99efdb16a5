/* Follows HDF5 paths and links. libhdf5 could, but would open whatever file a link names. */
#include "describe.h"

#include <errno.h>
#include <string.h>

typedef struct {
    SourceSet *passed;
    unsigned hops;
    Error *error;
} Resolution;

static Object *follow(Job *job, Resolution *resolution, const Listing *listing, const Link *link);

static Object *step(Job *job, Resolution *resolution, const Object *group, const char *name) {
    g_autoptr(Listing) listing = listing_for_name(job, group, name, resolution->error);
    if (!listing)
        return NULL;
    const Link *link = listing_find(listing, name);
    if (!link)
        return fail_null(resolution->error, ENOENT, "there is no object named %s", name);
    return follow(job, resolution, listing, link);
}

static Object *walk(Job *job, Resolution *resolution, const SourceFile *file, uint64_t start,
                    const char *path) {
    source_set_add(resolution->passed, file);
    if (!source_set_check(resolution->passed, resolution->error))
        return NULL;
    Object *object = object_get(job, file, *path == '/' ? ROOT_ADDRESS : start, resolution->error);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; object && *name; name++)
        if (**name && strcmp(*name, ".") != 0) {
            g_autoptr(Object) group = object;
            object = step(job, resolution, group, *name);
        }
    return object;
}

static Object *follow(Job *job, Resolution *resolution, const Listing *listing, const Link *link) {
    Error *error = resolution->error;
    if (link->kind == LINK_HARD)
        return listing_object(job, listing, link, error);
    if (link->kind == LINK_USER_DEFINED)
        return fail_null(error, ENOENT, "only the program that made this link can follow it");
    if (++resolution->hops > MAX_LINK_HOPS)
        return fail_null(error, ELOOP, "links form a loop, or a chain past the limit of %d",
                         MAX_LINK_HOPS);
    if (link->kind == LINK_SOFT)
        return walk(job, resolution, listing->file, listing->address, link->path);
    g_autoptr(SourceFile) file = source_find(job, listing->file, link->file, NAMED_BY_LINK, error);
    if (file)
        return walk(job, resolution, file, ROOT_ADDRESS, link->path);
    error_prefix(error, "%s", link->file);
    return NULL;
}

Object *link_follow(Job *job, const Listing *listing, const Link *link, SourceSet *passed,
                    Error *error) {
    return follow(job, &(Resolution){passed, 0, error}, listing, link);
}

Object *object_find(Job *job, const SourceFile *file, const char *path, SourceSet *passed,
                    Error *error) {
    return walk(job, &(Resolution){passed, 0, error}, file, ROOT_ADDRESS, path);
}
