#include "node.h"

#include "h5mount/lock.h"

#define DANGLING_PREFIX ".missing"
#define LONGEST_DANGLING 200

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *nodes;

static void node_clear(void *self) {
    Node *node = self;
    place_clear(&node->place);
    shared_unref(node->parent);
    g_free(node->name);
    g_free(node->text);
}

static void set_place(Node *node, const Place *place) {
    shared_ref(place->file);
    place_clear(&node->place);
    node->place = *place;
}

static Node *copy_of(const Node *model, Key key) {
    Node *node = shared_new(sizeof *node, node_clear);
    memcpy((Shared *)node + 1, (const Shared *)model + 1, sizeof *node - sizeof(Shared));
    node->key = key;
    if (node->kind != NODE_FILE && node->parent)
        node->inode_number = stable_hash(node->parent->inode_number, node->name);
    shared_ref(node->parent);
    shared_ref(node->place.file);
    node->name = g_strdup(model->name);
    node->text = g_strdup(model->text);
    return node;
}

Node *node_intern(const Node *model) {
    Key key = model->key;
    if (model->kind != NODE_FILE && model->parent)
        key = key_with_text(
            key_with_text(key_with_number(model->parent->key, model->kind), model->name),
            model->text ? model->text : "");
    LOCKED(&lock);
    if (!nodes)
        nodes = key_table_new();
    Node *node = g_hash_table_lookup(nodes, &key);
    if (!node) {
        node = copy_of(model, key);
        g_hash_table_insert(nodes, &node->key, node);
    }
    set_place(node, &model->place);
    node->lookups++;
    return node;
}

void node_forget(Node *node, uint64_t lookups) {
    LOCKED(&lock);
    node->lookups -= MIN(lookups, node->lookups);
    if (node->lookups == 0 && node->parent) {
        g_hash_table_remove(nodes, &node->key);
        shared_unref(node);
    }
}

Place node_place(const Node *node) {
    LOCKED(&lock);
    shared_ref(node->place.file);
    return node->place;
}

void node_move(Node *node, const Place *place) {
    LOCKED(&lock);
    set_place(node, place);
}

Place place_of_host(const struct stat *status, SourceFile *file) {
    return (Place){file, ROOT_ADDRESS,   status->st_mode, status->st_uid, status->st_gid,
                   1,    status->st_mtim};
}

Place place_of_object(const Object *object) {
    const Description *description = &object->description;
    Place place = place_of_host(&object->file->status, object->file);
    place.address = description->address;
    if (description->kind != OBJECT_GROUP)
        place.link_count = (uint32_t)CLAMP(description->link_count, 1, INT32_MAX);
    if (description->mtime > 0)
        place.mtime = (struct timespec){.tv_sec = description->mtime};
    return place;
}

char *node_path(const Node *node) {
    GString *path = g_string_new("");
    for (; node->parent; node = node->parent)
        g_string_prepend_c(g_string_prepend(path, node->name), '/');
    return g_string_free(path, false);
}

char *relative_target(const Node *directory, const Node *anchor, const char *path) {
    GString *target = g_string_new("");
    for (; directory != anchor; directory = directory->parent)
        g_string_append(target, "../");
    if (!*path && target->len > 0)
        g_string_truncate(target, target->len - 1);
    g_string_append(target, *path || target->len > 0 ? path : ".");
    return g_string_free(target, false);
}

char *dangling_target(const char *wanted, bool (*exists)(const void *directory, const char *name),
                      const void *directory) {
    GString *target = g_string_new(DANGLING_PREFIX);
    while (exists(directory, target->str))
        g_string_append_c(target, '_');
    g_autofree char *start = g_strndup(wanted, LONGEST_DANGLING);
    g_auto(GStrv) names = g_strsplit(start, "/", -1);
    for (char **name = names; *name; name++)
        if (**name)
            g_string_append_printf(target, "/%s", strcmp(*name, "..") == 0 ? "%2E%2E" : *name);
    return g_string_free(target, false);
}

Node *symlink_node(Node *directory, const char *name, const char *target) {
    g_auto(Place) place = node_place(directory);
    return node_intern(&(Node){.kind = NODE_SYMLINK,
                               .parent = directory,
                               .name = (char *)name,
                               .text = (char *)target,
                               .place = place});
}
