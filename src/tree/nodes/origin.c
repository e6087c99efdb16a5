#include "origin.h"

#include "../names/entry.h"
#include "../siblings.h"
#include "h5mount/cache.h"
#include "h5mount/convention.h"
#include "h5mount/host.h"
#include "h5mount/settings.h"

/* Without this, each lookup would have to come down from the root of the file. */
static Cache directory_subjects = CACHE_INIT("subjects of directories");

Subject *root_subject(Job *job, const SourceFile *file, Error *error) {
    g_autoptr(Subject) root = subject_of_file(job, file, error);
    return root && job->mount->settings->interpret ? subject_interpreted(job, root, error)
                                                   : g_steal_pointer(&root);
}

SourceFile *root_catch_up(Job *job, Node *node, const Place *place, Error *error) {
    g_autoptr(SourceFile) file = source_get(job, place->file->path, place->file->named_in, error);
    if (!file)
        return NULL;
    /* In a host directory, its name now stands for a plain file. The mount's root stays, and so
     * does a name that `match=` trusts. */
    if (!file->format && node->parent && !job->mount->settings->patterns)
        return fail_null(error, ENOENT, "it is gone");
    g_auto(Place) present = place_of_host(&file->status, file);
    node_move(node, &present);
    return g_steal_pointer(&file);
}

Subject *origin_subject(Job *job, const NodeOrigin *found, Error *error) {
    g_autoptr(Subject) directory = directory_subject(job, found->directory, error);
    if (!directory)
        return NULL;
    if (found->kind == FOUND_AS_SYNTHETIC)
        return found->synthetic->subject(job, directory);
    g_autoptr(Children) children = subject_open_children(job, directory, CHILDREN_BY_NAME, error);
    g_auto(Entry) entry = {0};
    if (!children || !entry_find_child(job, children, found->child, &entry, error))
        return NULL;
    return entry.kind == ENTRY_CHILD ? entry_subject(job, &entry, directory)
                                     : fail_null(error, ENOENT, "it is gone");
}

static Subject *keep(const Node *node, Key shown, Subject *subject) {
    if (subject && !subject->is_join)
        cache_put(&directory_subjects, key_with_key(node->key, shown), subject);
    return subject;
}

Subject *directory_subject(Job *job, Node *node, Error *error) {
    g_auto(Place) place = node_place(node);
    if (!place.file)
        return subject_of_host(job, node->path, error);
    Subject *kept = source_is_current(place.file)
                        ? cache_peek(&directory_subjects, key_with_key(node->key, place.shown))
                        : NULL;
    if (kept)
        return kept;
    if (place.found.kind == FOUND_ON_HOST) {
        g_autoptr(SourceFile) file = root_catch_up(job, node, &place, error);
        Subject *root = file ? root_subject(job, file, error) : NULL;
        if (root && node->parent)
            siblings_note_visit(job, file);
        return file ? keep(node, file->version, root) : NULL;
    }
    g_autoptr(Subject) subject = origin_subject(job, &place.found, error);
    if (!subject)
        return NULL;
    if (!subject_has_children(subject))
        return fail_null(error, ENOENT, "it is gone");
    g_auto(Place) present = place_of_subject(subject, &place.found);
    node_move(node, &present);
    return keep(node, present.shown, g_steal_pointer(&subject));
}

/* A file that a SWMR writer holds has a new version at every flush, but the same subjects. */
static bool has_only_grown(const Place *place, const Subject *subject) {
    return place->file->is_growing && strcmp(place->file->path, subject->file->path) == 0;
}

Subject *file_subject(Job *job, Node *node, Error *error) {
    g_auto(Place) place = node_place(node);
    g_autoptr(Subject) subject = origin_subject(job, &place.found, error);
    if (!subject && error->code != ENOENT)
        return NULL;
    if (subject && (key_equal(subject->key, place.shown) || has_only_grown(&place, subject)))
        return g_steal_pointer(&subject);
    error_set_stale(error);
    return NULL;
}
