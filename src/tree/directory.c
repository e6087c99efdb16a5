/* Listing. A handle goes on with the version that it opened. */
#include "group.h"
#include "h5mount/settings.h"

/* Offsets 0 and 1 are `.` and `..`. After them each link has one for every view. */
#define FIRST_OFFSET 2

struct Directory {
    Shared shared;
    Group group; /* for a host directory, only the node */
    GPtrArray *names;
};

static void directory_clear(void *self) {
    Directory *directory = self;
    group_clear(&directory->group);
    if (directory->names)
        g_ptr_array_unref(directory->names);
}

Directory *directory_open(Job *job, Node *node, const Caller *caller, Error *error) {
    g_autoptr(Directory) directory = shared_new(sizeof *directory, directory_clear);
    bool opened = false;
    if (node->kind == NODE_HOST_DIRECTORY) {
        directory->group.node = shared_ref(node);
        opened = caller_may_read(caller, node->text, error) &&
                 (directory->names = host_names(node, error));
    } else {
        opened = group_open(job, node, &directory->group, error) &&
                 caller_may_read(caller, directory->group.object->file->path, error);
    }
    return opened ? g_steal_pointer(&directory) : NULL;
}

typedef enum { GIVEN, ABSENT, FULL, FAILED } Outcome;

static Outcome give(const EntrySink *sink, const char *name, Node *node, uint64_t offset,
                    const Error *error) {
    if (!node)
        return error->code == ENOENT ? ABSENT : FAILED;
    NodeStatus status;
    node_fill_status(node, &status);
    sink->take(sink->context, name, node, &status, offset + 1);
    return GIVEN;
}

static bool read_host(Job *job, const Directory *directory, uint64_t offset, const EntrySink *sink,
                      Error *error) {
    for (; offset - FIRST_OFFSET < directory->names->len; offset++) {
        const char *name = directory->names->pdata[offset - FIRST_OFFSET];
        if (!sink->has_room(sink->context, name))
            break;
        /* A name that cannot be examined must not hide those after it. Its own lookup will fail. */
        if (give(sink, name, host_lookup(job, directory->group.node, name, error), offset, error) ==
            FAILED)
            sink->take(sink->context, name, NULL, &(NodeStatus){.status.st_ino = UINT32_MAX},
                       offset + 1);
    }
    return true;
}

static bool is_listed(const Entry *entry, ViewKind view) {
    unsigned listed = settings.listed_views;
    if (!entry->link && view != VIEW_META) {
        ViewKind table =
            listed & 1U << VIEW_TSV && !(listed & 1U << VIEW_CSV) ? VIEW_TSV : VIEW_CSV;
        return listed & LISTED_TABLE && view == table;
    }
    return entry_has_view(entry, view) &&
           (listed & 1U << view || (entry->link && !entry_is_dataset(entry)));
}

static Outcome give_view(Job *job, const Group *group, Entry *entry, ViewKind view, uint64_t offset,
                         const EntrySink *sink, Error *error) {
    entry->view = view;
    g_autofree char *name = entry_name(job, group->listing, entry, error);
    if (!name || !sink->has_room(sink->context, name))
        return name ? FULL : FAILED;
    return give(sink, name, group_node(job, group, entry, name, error), offset, error);
}

/* Gives the views of one link from `first` on, or those of the group itself after the last link. */
static Outcome give_views(Job *job, const Group *group, size_t position, ViewKind first,
                          const EntrySink *sink, Error *error) {
    const Listing *listing = group->listing;
    uint64_t base = FIRST_OFFSET + position * VIEW_COUNT;
    g_auto(Entry) entry = {0};
    if (position < listing->count) {
        listing_prepare(job, listing, position);
        if (!entry_of_link(job, listing, &listing->links[position], &entry, error))
            return FAILED;
    }
    bool has_any = first > 0; /* a handle resumes only after an entry */
    for (ViewKind view = first; view < VIEW_COUNT; view++) {
        Outcome outcome = is_listed(&entry, view)
                              ? give_view(job, group, &entry, view, base + view, sink, error)
                              : ABSENT;
        if (outcome == FULL || outcome == FAILED)
            return outcome;
        has_any |= outcome == GIVEN;
    }
    if (has_any || !entry_is_dataset(&entry))
        return GIVEN;
    return give_view(job, group, &entry, VIEW_CSV, base + VIEW_COUNT - 1, sink, error);
}

static bool read_group(Job *job, const Group *group, uint64_t offset, const EntrySink *sink,
                       Error *error) {
    ViewKind first = (offset - FIRST_OFFSET) % VIEW_COUNT;
    for (size_t position = (offset - FIRST_OFFSET) / VIEW_COUNT; position <= group->listing->count;
         position++, first = 0) {
        Outcome outcome = give_views(job, group, position, first, sink, error);
        if (outcome == FULL || outcome == FAILED)
            return outcome == FULL;
    }
    return true;
}

bool directory_read(Job *job, const Directory *directory, uint64_t offset, const EntrySink *sink,
                    Error *error) {
    Node *node = directory->group.node;
    for (; offset < FIRST_OFFSET; offset++) {
        const char *name = offset == 0 ? "." : "..";
        NodeStatus status;
        if (!sink->has_room(sink->context, name))
            return true;
        node_fill_status(offset > 0 && node->parent ? node->parent : node, &status);
        sink->take(sink->context, name, NULL, &status, offset + 1);
    }
    return directory->names ? read_host(job, directory, offset, sink, error)
                            : read_group(job, &directory->group, offset, sink, error);
}
