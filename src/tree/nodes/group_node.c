#include "group_node.h"

#include "../failure.h"
#include "../names/link_target.h"
#include "../names/names.h"
#include "date_node.h"
#include "file_node.h"
#include "h5mount/log.h"
#include "h5mount/settings.h"
#include "origin.h"
#include "status.h"
#include "symlink_node.h"
#include "zarr_node.h"

/* A listing that the kernel has kept brings no status, so `ls -l` then looks up each name. */
#define FEW_CHILDREN 32

/* One version of the children of a node. */
typedef struct {
    Directory directory;
    Children *children;
    Namespace space;
} Group;
DEFINE_SHARED(Group)

static void group_clear(void *self) {
    Group *group = self;
    shared_unref(group->directory.node);
    shared_unref(group->children);
}

static Group *group_open(Job *job, Node *node, ChildrenUse use, const Caller *caller,
                         Error *error) {
    g_autoptr(Subject) subject = directory_subject(job, node, error);
    Children *children = subject && caller_may_read(caller, subject->file->path, error)
                             ? subject_open_children(job, subject, use, error)
                             : NULL;
    if (!children) {
        node_note_failure(job, node, error);
        return NULL;
    }
    Group *group = shared_new(sizeof *group, group_clear);
    group->directory.node = shared_ref(node);
    group->children = children;
    group->space = (Namespace){children, synthetic_names};
    return group;
}

static bool has_child(Job *job, const void *children, const char *name, bool *exists,
                      Error *error) {
    g_auto(Entry) entry = {0};
    bool succeeded = entry_find_child(job, children, name, &entry, error);
    *exists = entry.kind != ENTRY_NONE;
    return succeeded;
}

static Node *node_of_dangling(Job *job, const Group *group, const Child *child, const char *name,
                              Error *error) {
    Node *directory = group->directory.node;
    /* A symlink can have no attribute that would tell the cause, so only the log can. */
    if (child->fault)
        failure_note(job, directory, name, key_with_text(group->children->parent->key, name),
                     child->fault);
    return dangling_node(job, directory, name, child->destination, has_child, group->children,
                         error);
}

/* ENOENT if the entry's view is absent, or its steps do not fit. */
static Node *node_of_entry(Job *job, const Group *group, const Entry *entry, const char *name,
                           Error *error) {
    if (entry->kind == ENTRY_DANGLING)
        return node_of_dangling(job, group, &entry->child, name, error);
    Node *directory = group->directory.node;
    g_autoptr(Subject) subject = entry_subject(job, entry, group->children->parent);
    bool is_file = !entry_is_directory(entry, entry->view);
    Job hurried = *job;
    hurried.allowance = &(uint64_t){LOOKUP_ALLOWANCE_BYTES};
    g_autoptr(Content) content =
        is_file ? content_open(&hurried, subject, entry->view, entry->steps, error) : NULL;
    if (is_file && !content && !is_postponed(error))
        return NULL;

    bool is_child = entry->kind == ENTRY_CHILD;
    g_autofree char *target = NULL;
    if (is_child && !link_target(job, group->children->parent, entry, &target, error))
        return NULL;
    if (target)
        return symlink_node(directory, name, target);

    NodeOrigin found = {is_child ? FOUND_AS_CHILD : FOUND_AS_SYNTHETIC, directory,
                        entry->child.name, entry->synthetic};
    if (is_file)
        return view_file_node(job, &found, name,
                              &(ShownView){subject, entry->view, entry->steps, content});
    g_auto(Place) place = place_of_subject(subject, &found);
    const NodeOps *ops = directory->ops->groups ?: &group_node_ops;
    return node_intern_by_name(&(Node){.ops = ops, .parent = directory, .name = (char *)name},
                               &place);
}

/* Whether the name would select from an entry, if its date were finished and it had a suffix. */
static bool starts_selection(Job *job, const Group *group, const char *name, Error *error) {
    g_autofree char *as_csv = g_strconcat(name, view_of(VIEW_CSV)->suffix, NULL);
    g_auto(Entry) entry = {0};
    return entry_of_name(job, &group->space, as_csv, &entry, error) && entry.steps;
}

static Node *lookup_within(Job *job, Node *node, const char *name, const Caller *caller,
                           Error *error) {
    g_autoptr(Group) group = group_open(job, node, CHILDREN_BY_NAME, caller, error);
    if (!group)
        return NULL;
    g_auto(Entry) entry = {0};
    bool is_named = entry_of_name(job, &group->space, name, &entry, error);
    Node *found = is_named ? node_of_entry(job, group, &entry, name, error) : NULL;
    if (!is_named)
        node_note_failure(job, node, error);
    if (found || error->code != ENOENT)
        return found;
    if (ends_within_date(name) && starts_selection(job, group, name, error))
        return date_node(node, name);
    if (error->code != ENOENT)
        return NULL;
    if (entry.steps) {
        g_autofree char *path = node_path(node);
        log_line("%s/%s: %s", path, name, error->text);
    }
    return NULL;
}

/* A file's own bytes give way to whatever it stores under that name, unless it is too damaged to
 * tell. They pass through as those of any other file do. */
static Node *group_lookup(Job *job, Node *node, const char *name, const Caller *caller,
                          Error *error) {
    bool is_store = false;
    Node *found = zarr_node(job, node, name, caller, &is_store, error);
    if (is_store)
        return found;
    found = lookup_within(job, node, name, caller, error);
    if (found || !name_means_source(name) || is_transient(error) || error->code == EACCES)
        return found;
    g_auto(Place) place = node_place(node);
    if (!place.file || place.found.kind != FOUND_ON_HOST)
        return NULL;
    g_autoptr(SourceFile) file = root_catch_up(job, node, &place, error);
    return file && caller_may_read(caller, file->path, error)
               ? plain_file_node(job, node, name, file)
               : NULL;
}

/* In a listing the children come first and then the synthetic names. Each has one index for every
 * view, listed or not, so that a listing can resume at any index without going through the rest. */
typedef enum { ENTRY_GIVEN, VIEW_ABSENT, SINK_FULL, LISTING_FAILED } Outcome;

static Outcome give_view(Job *job, const Group *group, const Entry *entry, uint64_t index,
                         const EntrySink *sink, Error *error) {
    g_autofree char *name = name_of_entry(job, &group->space, entry, error);
    if (!name)
        return LISTING_FAILED;
    if (!sink->has_room(sink->context, name))
        return SINK_FULL;
    Node *node = node_of_entry(job, group, entry, name, error);
    /* The name is in a file that the caller may read, even if the values are not. */
    if (!node && error->code != EACCES)
        return error->code == ENOENT ? VIEW_ABSENT : LISTING_FAILED;
    sink_give(sink, name, node, index);
    return ENTRY_GIVEN;
}

/* Gives the listed views of one entry, from the one at `index` on. */
static Outcome give_views(Job *job, const Group *group, Entry *entry, uint64_t index,
                          const EntrySink *sink, Error *error) {
    bool has_any =
        index % VIEW_KIND_COUNT > 0; /* a listing resumes only after something was given */
    for (entry->view = index % VIEW_KIND_COUNT; entry->view < VIEW_KIND_COUNT;
         entry->view++, index++) {
        Outcome outcome = entry_is_listed(entry, job->mount->settings->listed_views, entry->view)
                              ? give_view(job, group, entry, index, sink, error)
                              : VIEW_ABSENT;
        if (outcome == SINK_FULL || outcome == LISTING_FAILED)
            return outcome;
        has_any |= outcome == ENTRY_GIVEN;
    }
    if (has_any || !entry_is_dataset(entry) || entry->child.is_unlisted)
        return ENTRY_GIVEN;
    /* A dataset that has none of the listed views must not vanish, so it is listed as CSV. */
    entry->view = VIEW_CSV;
    return give_view(job, group, entry, index - 1, sink, error);
}

static bool group_read(Job *job, const Directory *directory, uint64_t index, const EntrySink *sink,
                       Error *error) {
    const Group *group = (const Group *)directory;
    size_t child_count = group->children->count;
    size_t count = child_count;
    while (synthetic_names[count - child_count].stem)
        count++;
    for (size_t position = index / VIEW_KIND_COUNT; position < count;
         index = ++position * VIEW_KIND_COUNT) {
        g_auto(Entry) entry = {0};
        if (!job_check(job, error))
            return false;
        if (position >= child_count)
            entry = entry_of_synthetic(&synthetic_names[position - child_count]);
        else if (!entry_child_at(job, group->children, position, &entry, error))
            return false;
        Outcome outcome = give_views(job, group, &entry, index, sink, error);
        if (outcome == SINK_FULL || outcome == LISTING_FAILED)
            return outcome == SINK_FULL;
    }
    return true;
}

static Directory *group_open_directory(Job *job, Node *node, const Caller *caller, Error *error) {
    Group *group = group_open(job, node, CHILDREN_IN_ORDER, caller, error);
    if (!group)
        return NULL;
    group->directory.read = group_read;
    const Subject *subject = group->children->parent;
    group->directory.is_lasting = !job->mount->settings->allow_other &&
                                  group->children->count <= FEW_CHILDREN && subject->file &&
                                  survey_found_closed(subject->file) &&
                                  node_adopt_listing(node, subject->key);
    return &group->directory;
}

/* The status of an HDF5 file's root is that of the file, for which no reader is needed. */
static bool group_refresh(Job *job, Node *node, Error *error) {
    g_auto(Place) place = node_place(node);
    if (source_is_current(place.file))
        return true;
    if (place.found.kind == FOUND_ON_HOST) {
        g_autoptr(SourceFile) file = root_catch_up(job, node, &place, error);
        return file;
    }
    g_autoptr(Subject) subject = directory_subject(job, node, error);
    return subject;
}

const NodeOps group_node_ops = {.type = S_IFDIR,
                                .permissions = permissions_within_file,
                                .refresh = group_refresh,
                                .lookup = group_lookup,
                                .open_directory = group_open_directory,
                                .subject = directory_subject};
