/* Follows HDF5 paths and links. libhdf5 could, but would open whatever file a link names. */
#include "describe.h"

#include <errno.h>
#include <string.h>

typedef struct {
    SourceSet *passed;
    unsigned hops;
    Error *error;
} Journey;

static Object *follow(Job *job, Journey *journey, const Listing *listing, const Link *link);

static Object *step(Job *job, Journey *journey, const Object *group, const char *name) {
    g_autoptr(Listing) listing = listing_get(job, group, journey->error);
    if (!listing)
        return NULL;
    const Link *link = listing_find(listing, name);
    if (!link)
        return fail_null(journey->error, ENOENT, "there is no object named %s", name);
    return follow(job, journey, listing, link);
}

static Object *walk(Job *job, Journey *journey, const SourceFile *file, uint64_t start,
                    const char *path) {
    source_set_add(journey->passed, file);
    Object *object = object_get(job, file, *path == '/' ? ROOT_ADDRESS : start, journey->error);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; object && *name; name++)
        if (**name && strcmp(*name, ".") != 0) {
            g_autoptr(Object) group = object;
            object = step(job, journey, group, *name);
        }
    return object;
}

static Object *follow(Job *job, Journey *journey, const Listing *listing, const Link *link) {
    Error *error = journey->error;
    if (link->kind == LINK_HARD)
        return listing_object(job, listing, link, error);
    if (link->kind == LINK_USER_DEFINED)
        return fail_null(error, ENOENT, "only the program that made this link can follow it");
    if (++journey->hops > MAX_LINK_HOPS)
        return fail_null(error, ELOOP, "links form a loop, or a chain past the limit of %d",
                         MAX_LINK_HOPS);
    if (link->kind == LINK_SOFT)
        return walk(job, journey, listing->file, listing->address, link->path);
    g_autoptr(SourceFile) file = source_find(job, listing->file, link->file, error);
    if (file)
        return walk(job, journey, file, ROOT_ADDRESS, link->path);
    error_prefix(error, "%s", link->file);
    return NULL;
}

Object *link_follow(Job *job, const Listing *listing, const Link *link, SourceSet *passed,
                    Error *error) {
    return follow(job, &(Journey){passed, 0, error}, listing, link);
}

Object *object_find(Job *job, const SourceFile *file, const char *path, SourceSet *passed,
                    Error *error) {
    return walk(job, &(Journey){passed, 0, error}, file, ROOT_ADDRESS, path);
}
