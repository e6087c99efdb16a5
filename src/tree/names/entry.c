#include "entry.h"

void entry_clear(Entry *entry) {
    child_clear(&entry->child);
    g_free(entry->steps);
    *entry = (Entry){0};
}

static Entry entry_of_child(Child child) {
    EntryKind kind = !child.name ? ENTRY_NONE : child.subject ? ENTRY_CHILD : ENTRY_DANGLING;
    return (Entry){.kind = kind, .child = child, .view = VIEW_BARE};
}

bool entry_find_child(Job *job, const Children *children, const char *name, Entry *entry,
                      Error *error) {
    Child child = {0};
    bool succeeded = children->ops->find(job, children, name, &child, error);
    *entry = entry_of_child(child);
    return succeeded;
}

bool entry_child_at(Job *job, const Children *children, size_t position, Entry *entry,
                    Error *error) {
    Child child = {0};
    bool succeeded = children->ops->at(job, children, position, &child, error);
    *entry = entry_of_child(child);
    return succeeded;
}

Entry entry_of_synthetic(const SyntheticName *synthetic) {
    return (Entry){.kind = ENTRY_SYNTHETIC, .synthetic = synthetic, .view = VIEW_BARE};
}

const char *entry_stem(const Entry *entry) {
    return entry->kind == ENTRY_SYNTHETIC ? entry->synthetic->stem : entry->child.name;
}

bool entry_is_dataset(const Entry *entry) {
    return entry->kind == ENTRY_CHILD && (entry->child.subject->kind == OBJECT_DATASET ||
                                          entry->child.subject->kind == OBJECT_UNKNOWN);
}

bool entry_is_directory(const Entry *entry, ViewKind view) {
    if (entry->kind == ENTRY_SYNTHETIC)
        return view == VIEW_BARE && entry->synthetic->is_directory;
    return entry->kind == ENTRY_CHILD && view == VIEW_BARE &&
           subject_has_children(entry->child.subject);
}

/* Its only views but the directory are those that a convention may give it, which are not listed.
 */
static bool is_group(const Entry *entry) {
    return entry->kind == ENTRY_CHILD && entry->child.subject->kind == OBJECT_GROUP;
}

bool entry_has_view(const Entry *entry, ViewKind view) {
    switch (entry->kind) {
    case ENTRY_CHILD:
        if (view == VIEW_META && entry->child.subject->is_join)
            return false;
        return is_group(entry) && (view == VIEW_BARE || view == VIEW_META)
                   ? view == VIEW_BARE
                   : view_suits(view_of(view), entry->child.subject->kind);
    case ENTRY_DANGLING:
        return view == VIEW_BARE;
    case ENTRY_SYNTHETIC:
        return entry->synthetic->has_view(view);
    default:
        return false;
    }
}

/* Any child but a dataset has only one view, which is listed whatever `views=` says. */
bool entry_is_listed(const Entry *entry, unsigned views, ViewKind view) {
    if (!entry_has_view(entry, view) || entry->child.is_unlisted)
        return false;
    const Type *type =
        entry->child.subject ? subject_description(entry->child.subject)->type : NULL;
    /* The raw view of one list of numbers opens only by name. */
    if ((view == VIEW_RAW || view == VIEW_BARE) && type && type->class == TYPE_SEQUENCE &&
        !entry_is_directory(entry, view))
        return false;
    if (is_group(entry))
        return view == VIEW_BARE;
    if (entry->child.subject && entry_is_directory(entry, view) &&
        entry->child.subject->lists_directory)
        return true;
    if (entry->kind == ENTRY_SYNTHETIC)
        return entry->synthetic->is_listed && entry->synthetic->is_listed(views, view);
    return !entry_is_dataset(entry) || views & 1U << view;
}

Subject *entry_subject(const Job *job, const Entry *entry, const Subject *directory) {
    g_assert(entry->kind == ENTRY_CHILD || entry->kind == ENTRY_SYNTHETIC);
    return entry->kind == ENTRY_CHILD ? shared_ref(entry->child.subject)
                                      : entry->synthetic->subject(job, directory);
}
