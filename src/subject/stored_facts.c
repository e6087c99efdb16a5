/* What a file says about a subject, for those who do not know whether it has an object. */
#include "h5mount/stored_facts.h"

#include <errno.h>

bool subject_is_made(const Subject *subject) {
    return !subject->object;
}

const Description *subject_description(const Subject *subject) {
    static const Description empty;
    return subject->object ? &subject->object->description : &empty;
}

bool subject_check(const Subject *subject, Error *error) {
    return !subject->object || object_check(subject->object, error);
}

AttributeNames *subject_attribute_names(Job *job, const Subject *subject, Error *error) {
    return subject->object ? attribute_names_get(job, subject->object, error)
                           : shared_new(sizeof(AttributeNames), NULL);
}

Attribute *subject_attribute(Job *job, const Subject *subject, const char *name, Error *error) {
    return subject->object ? attribute_get(job, subject->object, name, error)
                           : fail_null(error, ENODATA, "no such attribute");
}

bool subject_find_shape(Job *job, const Subject *subject, SourceSet *sources, Shape *shape,
                        Error *error) {
    return !subject->object || dataset_find_shape(job, subject->object, sources, shape, error);
}

bool subject_stored_bytes(Job *job, const Subject *subject, uint64_t *bytes, Error *error) {
    *bytes = 0;
    return !subject->object || dataset_stored_bytes(job, subject->object, bytes, error);
}

bool subject_verify(Job *job, const Subject *subject, SourceSet *sources, Error *error) {
    return subject_description(subject)->kind == OBJECT_DATASET
               ? dataset_verify(job, subject->object, sources, error)
               : subject_check(subject, error);
}

bool subject_link_target(Job *job, const Subject *group, const char *name, char **target,
                         Error *error) {
    if (subject_description(group)->kind != OBJECT_GROUP)
        return true;
    g_autoptr(Listing) listing = listing_get(job, group->object, error);
    const Link *link = listing ? listing_find(listing, name) : NULL;
    if (link && link->kind == LINK_SOFT)
        *target = g_strdup(link->path);
    if (link && link->kind == LINK_EXTERNAL)
        *target = g_strconcat(link->file, ":", link->path, NULL);
    return listing;
}
