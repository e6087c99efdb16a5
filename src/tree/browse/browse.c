/* Two kinds of node list a shelf: a group, which also opens every name that it has in an ordinary
 * mount, and a folder of a dataset or of some of its parts. */
#include "browse.h"

#include "../names/entry.h"
#include "../nodes/file_node.h"
#include "../nodes/group_node.h"
#include "../nodes/origin.h"
#include "../nodes/status.h"
#include "about.h"
#include "filling.h"
#include "h5mount/cache.h"
#include "h5mount/note.h"
#include "h5mount/settings.h"
#include "parts.h"

static const NodeOps browsed_ops, folder_ops;

static Cache shelves = CACHE_INIT_AS("shelves", CACHE_COSTLY);
static Cache notes = CACHE_INIT_AS("notes", CACHE_COSTLY);

typedef struct {
    Node *node;
    Subject *subject;
    SourceFile *file; /* only at the top of one */
    Error damage;     /* why there is no subject */
} Request;

static bool fill_group(Job *job, const Request *request, Shelf *shelf, Children **children,
                       Error *error) {
    *error = request->damage;
    if (request->subject)
        *children = subject_open_children(job, request->subject, CHILDREN_IN_ORDER, error);
    if (!*children && is_transient(error))
        return false;
    shelf_add(shelf, *children ? (Item){.kind = ITEM_ABOUT, "about.txt"}
                               : (Item){.kind = ITEM_ERROR, "error.txt", error->text});
    if (request->file) {
        g_autofree char *name = g_path_get_basename(request->file->path);
        source_set_add(&shelf->found, request->file);
        shelf_add(shelf, (Item){.kind = ITEM_SOURCE, name});
    }
    return !*children || shelf_fill_group(job, shelf, *children, error);
}

static bool fill_folder(Job *job, const Request *request, Shelf *shelf, Children **children,
                        Error *error) {
    const Subject *subject = request->subject;
    if (request->node->text)
        return parts_fill(job, shelf, request->node->text, error);
    if (subject_has_children(subject) && !subject->is_table) {
        *children = subject_open_children(job, subject, CHILDREN_BY_NAME, error);
        if (!*children && is_transient(error))
            return false;
    }
    shelf_add(shelf, (Item){.kind = ITEM_ABOUT, "about.txt"});
    return shelf_fill_dataset(job, shelf, request->node->name, error);
}

/* It is the same for all callers. What each may read is checked when they ask. */
static void *make_shelf(Job *job, void *context, Error *error) {
    const Request *request = context;
    Job anyones = *job;
    anyones.caller = NULL;
    anyones.allowance = NULL;
    g_autoptr(Shelf) shelf = shelf_new(request->subject);
    g_autoptr(Children) children = NULL;
    bool done = (request->node->ops == &browsed_ops ? fill_group : fill_folder)(
                    &anyones, request, shelf, &children, error) &&
                shelf_finish(&anyones, shelf, children, error);
    return done ? g_steal_pointer(&shelf) : NULL;
}

static Shelf *shelf_of(Job *job, Node *node, const Caller *caller, Error *error) {
    g_autoptr(Subject) subject = node->ops->subject(job, node, error);
    g_auto(Place) place = node_place(node);
    bool is_top = place.found.kind == FOUND_ON_HOST;
    if (!subject && (!is_top || error->code != EIO || is_transient(error)))
        return NULL;
    Request request = {.node = node, subject, is_top ? place.file : NULL};
    if (!subject)
        request.damage = *error;
    if (!caller_may_read(caller, place.file->path, error))
        return NULL;
    Key key = key_with_key(node->key, subject ? subject->key : place.shown);
    g_autoptr(Shelf) shelf = cache_peek(&shelves, key);
    if (shelf && !source_bundle_holds(shelf->sources)) {
        cache_drop(&shelves, key);
        g_clear_pointer(&shelf, shared_unref);
    }
    if (!shelf && !(shelf = cache_get(job, &shelves, key, make_shelf, &request, error)))
        return NULL;
    if (node->ops == &browsed_ops)
        return g_steal_pointer(&shelf);
    /* The names of parts tell of labels, which may lie in other files. */
    g_auto(SourceSet) sources = {.caller = caller};
    source_set_add_bundle(&sources, shelf->sources);
    return source_set_check(&sources, error) ? g_steal_pointer(&shelf) : NULL;
}

typedef struct {
    Node *folder;
    const Shelf *shelf;
    const Item *item;
} Noted;

static void *write_note(Job *job, void *context, Error *error) {
    const Noted *noted = context;
    const Shelf *shelf = noted->shelf;
    Job anyones = *job;
    anyones.caller = NULL;
    anyones.allowance = NULL;
    g_autofree char *cause = noted->item->text ? g_utf8_make_valid(noted->item->text, -1) : NULL;
    g_autofree char *text =
        cause ? g_strdup_printf("This cannot be read: %s\n", cause)
              : about_text(&anyones, shelf, noted->folder->ops == &browsed_ops, error);
    g_auto(Place) place = node_place(noted->folder);
    g_auto(SourceSet) own = {0};
    source_set_add(&own, shelf->subject ? shelf->subject->file : place.file);
    g_autoptr(SourceBundle) sources = source_bundle_new(&own);
    return text ? content_of_note(key_with_text(noted->folder->key, noted->item->name), text,
                                  sources)
                : NULL;
}

static Content *note_of(Job *job, Node *folder, const Shelf *shelf, const Item *item,
                        Error *error) {
    return cache_get(job, &notes, key_with_text(shelf->key, item->name), write_note,
                     &(Noted){folder, shelf, item}, error);
}

static Content *note_content(Job *job, Node *node, Error *error) {
    g_autoptr(Shelf) shelf = shelf_of(job, node->parent, job->caller, error);
    const Item *item = shelf ? shelf_find(shelf, node->name) : NULL;
    bool is_note = item && (item->kind == ITEM_ABOUT || item->kind == ITEM_ERROR);
    g_autoptr(Content) content = is_note ? note_of(job, node->parent, shelf, item, error) : NULL;
    if (content && node_adopt(node, content))
        return g_steal_pointer(&content);
    if (content || (shelf && !is_note))
        error_set_stale(error);
    return NULL;
}

static const NodeOps note_ops = {
    .type = S_IFREG, .permissions = view_permissions, .content = note_content};

static Node *note_node(Job *job, Node *folder, const Shelf *shelf, const Item *item, Error *error) {
    g_autoptr(Content) content = note_of(job, folder, shelf, item, error);
    g_auto(Place) place = node_place(folder);
    place.link_count = 1;
    Node model = {.ops = &note_ops,
                  .inode_number = stable_hash(folder->inode_number, item->name),
                  .parent = folder,
                  .name = item->name};
    return content ? intern_file(job, &model, &place, content) : NULL;
}

static Node *dataset_node(Job *job, Node *group, const Item *item, Error *error) {
    NodeOrigin found = {item->child ? FOUND_AS_CHILD : FOUND_AS_SYNTHETIC, group, item->child,
                        item->child ? NULL : synthetic_table};
    g_autoptr(Subject) subject = origin_subject(job, &found, error);
    if (!subject)
        return NULL;
    g_auto(Place) place = place_of_subject(subject, &found);
    place.link_count = 1;
    return node_intern_by_name(&(Node){.ops = &folder_ops, .parent = group, .name = item->name},
                               &place);
}

/* The log tells of it by the name that it has in an ordinary mount. */
static Node *view_node(Job *job, const Place *place, const Shelf *shelf, const Item *item,
                       Error *error) {
    g_autoptr(Content) content = content_open(job, shelf->subject, item->view, item->text, error);
    const char *stem = place->found.child ?: place->found.synthetic->stem;
    g_autofree char *name = g_strconcat(stem, item->text ? "@" : "", item->text ?: "",
                                        view_of(item->view)->suffix, NULL);
    return content ? view_file_node(job, &place->found, name,
                                    &(ShownView){shelf->subject, item->view, item->text, content})
                   : NULL;
}

static Node *node_of_item(Job *job, Node *folder, const Shelf *shelf, const Item *item,
                          const Caller *caller, Error *error) {
    if (item->kind == ITEM_ORDINARY)
        return group_node_ops.lookup(job, folder, item->text, caller, error);
    g_auto(Place) place = node_place(folder);
    switch (item->kind) {
    case ITEM_DATASET:
        return dataset_node(job, folder, item, error);
    case ITEM_VIEW:
        return view_node(job, &place, shelf, item, error);
    case ITEM_PARTS:
        return node_intern_by_name(
            &(Node){.ops = &folder_ops, .parent = folder, .name = item->name, .text = item->text},
            &place);
    case ITEM_SOURCE:
        return plain_file_node(job, folder, item->name, place.file);
    default:
        return note_node(job, folder, shelf, item, error);
    }
}

/* A join is never listed, so whoever is in one has typed its name. It stays as it is. */
static bool is_join(Job *job, Node *node) {
    g_autoptr(Subject) subject = directory_subject(job, node, &(Error){0});
    return subject && subject->is_join;
}

/* Whether it is what a dataset's bare name shows in an ordinary mount. */
static bool may_give_way(Job *job, Node *found) {
    if (found->ops->type == S_IFREG)
        return found->ops->subject && found->view == VIEW_BARE && !found->steps;
    g_autoptr(Subject) subject =
        found->ops == &browsed_ops ? directory_subject(job, found, &(Error){0}) : NULL;
    return subject && subject->kind != OBJECT_GROUP && !subject->lists_directory;
}

/* The ordinary name is tried first, since that takes no listing. */
static Node *browsed_lookup(Job *job, Node *node, const char *name, const Caller *caller,
                            Error *error) {
    Node *found = group_node_ops.lookup(job, node, name, caller, error);
    bool is_settled = found ? !may_give_way(job, found)
                            : is_transient(error) || error->code == EACCES || *name == '.';
    if (is_settled || is_join(job, node))
        return found;
    Error failure;
    g_autoptr(Shelf) shelf = shelf_of(job, node, caller, &failure);
    const Item *item = shelf ? shelf_find(shelf, name) : NULL;
    if (!item && (shelf || !is_transient(&failure)))
        return found;
    if (found)
        node_forget(found, 1);
    if (!item)
        *error = failure;
    return item ? node_of_item(job, node, shelf, item, caller, error) : NULL;
}

/* Values that are spread over a group keep the names that they have within it. */
static Node *folder_lookup(Job *job, Node *node, const char *name, const Caller *caller,
                           Error *error) {
    g_autoptr(Shelf) shelf = shelf_of(job, node, caller, error);
    if (!shelf)
        return NULL;
    const Item *item = shelf_find(shelf, name);
    if (item)
        return node_of_item(job, node, shelf, item, caller, error);
    return !node->text && !shelf->subject->is_table && subject_has_children(shelf->subject)
               ? group_node_ops.lookup(job, node, name, caller, error)
               : fail_null(error, ENOENT, "there is no such name");
}

typedef struct {
    Directory directory;
    Shelf *shelf;
} OpenShelf;

static void open_shelf_clear(void *self) {
    shared_unref(((OpenShelf *)self)->directory.node);
    shared_unref(((OpenShelf *)self)->shelf);
}

static bool read_shelf(Job *job, const Directory *directory, uint64_t index, const EntrySink *sink,
                       Error *error) {
    const Shelf *shelf = ((const OpenShelf *)directory)->shelf;
    for (; index < shelf->items->len; index++) {
        const Item *item = shelf_at(shelf, index);
        if (!sink->has_room(sink->context, item->name))
            break;
        if (!job_check(job, error))
            return false;
        Node *node = node_of_item(job, directory->node, shelf, item, job->caller, error);
        /* The name is in a file that the caller may read, even if the values are not. */
        if (!node && error->code != EACCES && error->code != ENOENT)
            return false;
        if (node || error->code == EACCES)
            sink_give(sink, item->name, node, index);
    }
    return true;
}

static Directory *open_shelf(Job *job, Node *node, const Caller *caller, Error *error) {
    if (node->ops == &browsed_ops && is_join(job, node))
        return group_node_ops.open_directory(job, node, caller, error);
    Shelf *shelf = shelf_of(job, node, caller, error);
    if (!shelf) {
        node_note_failure(job, node, error);
        return NULL;
    }
    OpenShelf *open = shared_new(sizeof *open, open_shelf_clear);
    open->directory.node = shared_ref(node);
    open->directory.read = read_shelf;
    open->shelf = shelf;
    return &open->directory;
}

static bool browsed_refresh(Job *job, Node *node, Error *error) {
    return group_node_ops.refresh(job, node, error);
}

/* Like a group, a folder moves on to each new version of its file. */
static Subject *folder_subject(Job *job, Node *node, Error *error) {
    g_auto(Place) place = node_place(node);
    Subject *subject = origin_subject(job, &place.found, error);
    if (subject) {
        g_auto(Place) present = place_of_subject(subject, &place.found);
        present.link_count = 1;
        node_move(node, &present);
    }
    return subject;
}

static const NodeOps browsed_ops = {.type = S_IFDIR,
                                    .permissions = permissions_within_file,
                                    .refresh = browsed_refresh,
                                    .lookup = browsed_lookup,
                                    .open_directory = open_shelf,
                                    .subject = directory_subject,
                                    .groups = &browsed_ops};
static const NodeOps folder_ops = {.type = S_IFDIR,
                                   .permissions = permissions_within_file,
                                   .lookup = folder_lookup,
                                   .open_directory = open_shelf,
                                   .subject = folder_subject};

const NodeOps *file_root_ops(const Mount *mount) {
    return mount->settings->browse ? &browsed_ops : &group_node_ops;
}
