/* Subjects that show one HDF5 object as it is stored. The children of a group are its links. */
#include "h5mount/subject.h"

#include <string.h>

typedef struct {
    Children children;
    Listing *listing; /* NULL if the children are only to be found by name */
} Links;

static bool child_of_link(Job *job, const Children *children, const Listing *listing,
                          const Link *link, Child *child, Error *error) {
    Error cause;
    g_autoptr(Object) object = link_follow(job, listing, link, NULL, &cause);
    if (!object && is_transient(&cause)) {
        *error = cause;
        return false;
    }
    child->name = g_strdup(link->name);
    /* The root of a file that cannot be opened is no object at all. */
    if (object && (object->description.address != ROOT_ADDRESS || object_check(object, &cause))) {
        child->subject = subject_of_member(object, children->parent, link->name);
        child->alias = link->kind == LINK_SOFT ? g_strdup(link->path) : NULL;
    } else {
        child->destination = g_strjoin("/", link->file ? link->file : "", link->path, NULL);
        child->fault = link->kind == LINK_SOFT ? NULL : g_strdup(cause.text);
    }
    return true;
}

static bool find_link(Job *job, const Children *children, const char *name, Child *child,
                      Error *error) {
    const Listing *whole = ((const Links *)children)->listing;
    g_autoptr(Listing) listing =
        whole ? shared_ref(whole) : listing_for_name(job, children->parent->object, name, error);
    if (!listing)
        return false;
    const Link *link = listing_find(listing, name);
    return !link || child_of_link(job, children, listing, link, child, error);
}

static bool link_at(Job *job, const Children *children, size_t position, Child *child,
                    Error *error) {
    const Listing *listing = ((const Links *)children)->listing;
    g_assert(listing && position < listing->count);
    listing_prepare(job, listing, position);
    return child_of_link(job, children, listing, &listing->links[position], child, error);
}

static bool names_starting(Job *job, const Children *children, const char *start, GPtrArray *names,
                           Error *error) {
    g_autoptr(Listing) listing = listing_get(job, children->parent->object, error);
    if (!listing)
        return false;
    const Link *link = NULL;
    for (size_t rank = listing_rank(listing, start);
         (link = listing_by_name(listing, rank)) && g_str_has_prefix(link->name, start); rank++)
        g_ptr_array_add(names, g_strdup(link->name));
    return true;
}

static void links_clear(void *self) {
    Links *links = self;
    shared_unref(links->children.parent);
    shared_unref(links->listing);
}

Children *subject_open_links(Job *job, const Subject *group, ChildrenUse use, Error *error) {
    static const ChildrenOps ops = {
        .find = find_link, .at = link_at, .names_starting = names_starting};
    if (!object_check(group->object, error))
        return NULL;
    unsigned depth = 0;
    for (const Subject *above = group->parent; above; above = above->parent)
        if (++depth > MAX_GROUP_DEPTH)
            return fail_null(error, EIO, "groups nest past the limit of %d", MAX_GROUP_DEPTH);
    Listing *listing = use == CHILDREN_IN_ORDER ? listing_get(job, group->object, error) : NULL;
    if (use == CHILDREN_IN_ORDER && !listing)
        return NULL;
    Links *links = shared_new(sizeof *links, links_clear);
    links->children.ops = &ops;
    links->children.parent = shared_ref(group);
    links->children.count = listing ? listing->count : 0;
    links->listing = listing;
    return &links->children;
}

static bool open_dataset(Job *job, const Subject *subject, const ColumnChoice *choice,
                         SourceSet *sources, Selection *selection, Error *error) {
    Array *array = choice->fields
                       ? dataset_open_fields(job, subject->object, choice->fields, sources, error)
                       : NULL;
    return selection_take(
        selection,
        array ? array : dataset_open_part(job, subject->object, choice->needed, sources, error));
}

static const SubjectOps group_ops = {.open_children = subject_open_links};
static const SubjectOps dataset_ops = {.open = open_dataset};
static const SubjectOps datatype_ops = {0};

/* An object too damaged to tell its kind passes for a dataset, so that opening it gives the cause.
 */
Subject *subject_of_member(const Object *object, const Subject *parent, const char *name) {
    ObjectKind kind = object->description.kind;
    const SubjectOps *ops = kind == OBJECT_GROUP      ? &group_ops
                            : kind == OBJECT_DATATYPE ? &datatype_ops
                                                      : &dataset_ops;
    return subject_new(sizeof(Subject), subject_clear, ops, object, parent, name);
}

Subject *subject_of_file(Job *job, const SourceFile *file, Error *error) {
    g_autoptr(Object) root = object_get(job, file, ROOT_ADDRESS, error);
    return root ? subject_new(sizeof(Subject), subject_clear, &group_ops, root, NULL, NULL) : NULL;
}
