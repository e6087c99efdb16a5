#include "node.h"

#include "h5mount/lock.h"
#include "h5mount/settings.h"

/* It guards `nodes`, `next_generation`, and the fields of each node that node.h names. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *nodes;
static uint32_t next_generation;

void place_clear(Place *place) {
    shared_unref(place->file);
    shared_unref(place->found.directory);
    g_free(place->found.child);
}

static Place place_copy(const Place *place) {
    Place copy = *place;
    shared_ref(copy.file);
    shared_ref(copy.found.directory);
    copy.found.child = g_strdup(place->found.child);
    return copy;
}

Place place_of_host(const struct stat *status, const SourceFile *file) {
    return (Place){.file = shared_ref(file),
                   .shown = file ? file->version : (Key){0},
                   .found.kind = FOUND_ON_HOST,
                   .mode = status->st_mode,
                   .uid = status->st_uid,
                   .gid = status->st_gid,
                   .link_count = 1,
                   .mtime = status->st_mtim};
}

Place place_of_subject(const Subject *subject, const NodeOrigin *found) {
    const struct stat *status = &subject->file->status;
    return place_copy(&(Place){.file = subject->file,
                               .shown = subject->key,
                               .found = *found,
                               .mode = status->st_mode,
                               .uid = status->st_uid,
                               .gid = status->st_gid,
                               .link_count = subject->link_count,
                               .mtime = status->st_mtim});
}

static void node_clear(void *self) {
    Node *node = self;
    place_clear(&node->place);
    shared_unref(node->parent);
    g_free(node->name);
    g_free(node->text);
}

static Node *copy_of(const Node *model) {
    Node *node = shared_new(sizeof *node, node_clear);
    memcpy((Shared *)node + 1, (const Shared *)model + 1, sizeof *node - sizeof(Shared));
    shared_ref(node->parent);
    node->mount = node->parent ? node->parent->mount : model->mount;
    node->generation = next_generation++;
    node->name = g_strdup(model->name);
    node->text = g_strdup(model->text);
    return node;
}

/* What a node lets go of is freed after the lock is released, since freeing a source may close it.
 */
static void swap_places(Place *a, Place *b) {
    Place kept = *a;
    *a = *b;
    *b = kept;
}

Node *node_intern(const Node *model, const Place *place) {
    g_auto(Place) spare = place_copy(place);
    LOCKED(&lock);
    if (!nodes) {
        nodes = key_table_new();
        next_generation = g_random_int(); /* A handle may be left from an earlier mount. */
    }
    Node *node = g_hash_table_lookup(nodes, &model->key);
    if (!node) {
        node = copy_of(model);
        g_hash_table_insert(nodes, &node->key, node);
    }
    swap_places(&node->place, &spare);
    node->lookups++;
    return node;
}

/* A name that turns into another kind of node, or a symlink into another, gets another node. */
Node *node_intern_by_name(const Node *model, const Place *place) {
    Node named = *model;
    named.key = key_with_number(model->parent->key, (uintptr_t)model->ops);
    named.key =
        key_with_text(key_with_text(named.key, model->name), model->text ? model->text : "");
    named.inode_number = stable_hash(model->parent->inode_number, model->name);
    return node_intern(&named, place);
}

static bool drop_lookups(Node *node, uint64_t lookups) {
    LOCKED(&lock);
    node->lookups -= MIN(lookups, node->lookups);
    return node->lookups == 0 && node->parent && g_hash_table_remove(nodes, &node->key);
}

void node_forget(Node *node, uint64_t lookups) {
    if (drop_lookups(node, lookups))
        shared_unref(node);
}

Place node_place(const Node *node) {
    LOCKED(&lock);
    return place_copy(&node->place);
}

void node_move(Node *node, const Place *place) {
    g_auto(Place) spare = place_copy(place);
    LOCKED(&lock);
    swap_places(&node->place, &spare);
}

bool node_has_content(const Node *node) {
    LOCKED(&lock);
    return !key_equal(node->content_id, (Key){0});
}

bool node_adopt(Node *node, const Content *content) {
    LOCKED(&lock);
    if (key_equal(node->content_id, (Key){0})) {
        node->content_id = content->id;
        node->place.mtime = content->mtime;
    }
    return key_equal(node->content_id, content->id);
}

bool node_adopt_listing(Node *node, Key subject) {
    LOCKED(&lock);
    if (key_equal(node->listed, (Key){0}))
        node->listed = subject;
    return key_equal(node->listed, subject);
}

char *node_path(const Node *node) {
    GString *path = g_string_new("");
    for (; node->parent; node = node->parent)
        g_string_prepend_c(g_string_prepend(path, node->name), '/');
    return g_string_free(path, false);
}

uint64_t host_inode_number(const Mount *mount, const char *path) {
    const char *home = mount->directory;
    return stable_hash(0, path_is_within(path, home) ? path + strlen(home) : path);
}

static bool read_nothing(Job *job G_GNUC_UNUSED, const Directory *directory G_GNUC_UNUSED,
                         uint64_t index G_GNUC_UNUSED, const EntrySink *sink G_GNUC_UNUSED,
                         Error *error G_GNUC_UNUSED) {
    return true;
}

static void directory_clear(void *self) {
    shared_unref(((Directory *)self)->node);
}

Directory *open_empty_directory(Job *job G_GNUC_UNUSED, Node *node,
                                const Caller *caller G_GNUC_UNUSED, Error *error G_GNUC_UNUSED) {
    Directory *directory = shared_new(sizeof *directory, directory_clear);
    directory->node = shared_ref(node);
    directory->read = read_nothing;
    return directory;
}
