/* What all subjects have in common. */
#include "h5mount/subject.h"

#include <errno.h>

void *subject_new(size_t size, void (*clear)(void *self), const SubjectOps *ops,
                  const Object *object, const Subject *parent, const char *name) {
    const Description *description = &object->description;
    Subject *subject = shared_new(size, clear);
    subject->shared.bytes += object->shared.bytes;
    subject->ops = ops;
    subject->kind = description->kind;
    subject->key = object->key;
    subject->object = shared_ref(object);
    subject->parent = shared_ref(parent);
    subject->name = g_strdup(name);
    subject->file = shared_ref(object->file);
    subject->number = description->address;
    /* To `find`, the link count of a directory tells how many directories it holds, unless it is 1.
     */
    subject->link_count = description->kind == OBJECT_GROUP
                              ? 1
                              : (uint32_t)CLAMP(description->link_count, 1, INT32_MAX);
    return subject;
}

void *subject_new_within(size_t size, void (*clear)(void *self), const SubjectOps *ops,
                         const Subject *directory, const char *name) {
    Subject *subject = shared_new(size, clear);
    subject->ops = ops;
    subject->kind = OBJECT_GROUP;
    subject->key = key_with_text(directory->key, name);
    subject->parent = shared_ref(directory);
    subject->name = g_strdup(name);
    subject->file = shared_ref(directory->file);
    subject->number = stable_hash(directory->number, name);
    subject->link_count = 1;
    return subject;
}

void subject_clear(void *self) {
    Subject *subject = self;
    shared_unref(subject->object);
    shared_unref(subject->parent);
    shared_unref(subject->file);
    g_free(subject->name);
}

bool subject_is_same(const Subject *a, const Subject *b) {
    return a->number == b->number && a->file->status.st_ino == b->file->status.st_ino &&
           a->file->status.st_dev == b->file->status.st_dev;
}

bool subject_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
                  Selection *selection, Error *error) {
    if (!subject->ops->open)
        return fail(error, ENOENT,
                    "it is a directory, and no convention makes it a table; its .table.csv "
                    "joins its 1-D datasets, and the .zarr in it has them all");
    /* A subject may open another into the same selection. */
    g_free(selection->schema.name);
    selection->schema.name = g_strdup(subject->name ? subject->name : "value");
    return subject->ops->open(job, subject, choice, sources, selection, error);
}

bool subject_is_spread(const Subject *subject) {
    return subject->is_join || subject_description(subject)->kind == OBJECT_GROUP;
}

bool subject_has_children(const Subject *subject) {
    return subject->ops->open_children;
}

Children *subject_open_children(Job *job, const Subject *subject, ChildrenUse use, Error *error) {
    if (!subject_has_children(subject))
        return fail_null(error, ENOENT, "a dataset is not a group");
    return subject->ops->open_children(job, subject, use, error);
}

void child_clear(Child *child) {
    shared_unref(child->subject);
    g_free(child->name);
    g_free(child->alias);
    g_free(child->destination);
    g_free(child->fault);
    *child = (Child){0};
}

char *child_fault(const Child *child) {
    return child->fault
               ? g_strdup(child->fault)
               : g_strdup_printf("it is a link to %s, which does not exist",
                                 child->destination + (g_str_has_prefix(child->destination, "//")));
}

bool subject_has_few_links(Job *job, const Subject *subject) {
    /* No link has this name, and asking for it lists only a small group. */
    g_autoptr(Listing) few = subject->object && subject_description(subject)->kind == OBJECT_GROUP
                                 ? listing_for_name(job, subject->object, "/", &(Error){0})
                                 : NULL;
    return few && few->is_whole;
}
