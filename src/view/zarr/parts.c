/* The parts of a store, and their names. */
#include "store.h"

#include <limits.h>

#define PART_BYTES (2 * KIB)         /* with its names and its entries in tables */
#define LONGEST_NAME (NAME_MAX - 16) /* which leaves room for a mark */

static void part_free(void *self) {
    Part *part = self;
    g_free(part->path);
    buffer_clear(&part->attributes);
    buffer_clear(&part->omitted);
    buffer_clear(&part->fill_value);
    g_ptr_array_unref(part->parts);
    g_clear_pointer(&part->dimensions, g_hash_table_unref);
    shared_unref(part->meant);
    encoded_clear(&part->encoded);
    g_ptr_array_unref(part->axis_names);
    g_ptr_array_unref(part->coordinate_names);
    g_clear_pointer(&part->seams, g_array_unref);
    g_free(part);
}

static void store_clear(void *self) {
    Store *store = self;
    g_hash_table_unref(store->by_path);
    g_hash_table_unref(store->omitted_paths);
    g_ptr_array_unref(store->parts);
    g_ptr_array_unref(store->joins);
    shared_unref(store->sources);
    buffer_clear(&store->text);
    room_clear(&store->room);
}

Store *store_new(void) {
    Store *store = shared_new(sizeof *store, store_clear);
    store->parts = g_ptr_array_new_with_free_func(part_free);
    store->joins = g_ptr_array_new_with_free_func(shared_unref);
    store->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    store->omitted_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return store;
}

/* Readers take a backslash for a slash, and keep names like `.zarray` for themselves. */
char *name_in_store(const char *name) {
    GString *escaped = g_string_new(*name ? "" : "value");
    bool is_utf8 = g_utf8_validate(name, -1, NULL);
    for (const char *at = name; *at; at++)
        if (strchr("/\\", *at) || (!is_utf8 && (uint8_t)*at > 127) ||
            (at == name && store_guess(name) != STORE_HAS_CHUNK &&
             store_guess(name) != STORE_HAS_DIRECTORY))
            g_string_append_printf(escaped, "%%%02X", (uint8_t)*at);
        else
            g_string_append_c(escaped, *at);
    if (escaped->len > LONGEST_NAME) {
        const char *cut = g_utf8_find_prev_char(escaped->str, escaped->str + LONGEST_NAME - 17);
        g_string_append_printf(g_string_truncate(escaped, (size_t)(cut - escaped->str)),
                               "~%016" G_GINT64_MODIFIER "x", stable_hash(0, name));
    }
    return g_string_free(escaped, false);
}

StoreHas store_guess(const char *name) {
    static const char *const metadata[] = {".zarray", ".zattrs", ".zgroup", ".zmetadata", NULL};
    if (g_strv_contains(metadata, name))
        return STORE_HAS_METADATA;
    if (*name == '.' || strcmp(name, "zarr.json") == 0)
        return STORE_HAS_NOTHING;
    return name[strspn(name, "0123456789.")] ? STORE_HAS_DIRECTORY : STORE_HAS_CHUNK;
}

char *path_in_store(const char *directory, const char *name) {
    return g_strconcat(directory, *directory ? "/" : "", name, NULL);
}

static char *path_of(const Part *group, const char *name) {
    g_autofree char *escaped = name_in_store(name);
    return path_in_store(group->path, escaped);
}

Part *part_named(const Store *store, const Part *group, const char *name) {
    g_autofree char *path = path_of(group, name);
    return g_hash_table_lookup(store->by_path, path);
}

Part *part_new(Job *job, Store *store, Part *group, const char *name, Error *error) {
    if (store->parts->len == MAX_PARTS)
        return fail_null(error, EIO, "a store is limited to %d arrays and groups", MAX_PARTS);
    if (!job_check(job, error) || !room_take(job, &store->room, PART_BYTES, error))
        return NULL;
    g_autofree char *wanted = group ? path_of(group, name) : g_strdup("");
    Part *part = g_new0(Part, 1);
    part->path = g_strdup(wanted);
    for (unsigned mark = 1; g_hash_table_contains(store->by_path, part->path); mark++) {
        g_free(part->path);
        part->path = g_strdup_printf("%s~%u", wanted, mark);
    }
    const char *slash = strrchr(part->path, '/');
    part->name = slash ? slash + 1 : part->path;
    part->parts = g_ptr_array_new();
    part->axis_names = g_ptr_array_new_with_free_func(g_free);
    part->coordinate_names = g_ptr_array_new_with_free_func(g_free);
    part->open_axis = NO_AXIS;
    g_ptr_array_add(store->parts, part);
    g_hash_table_insert(store->by_path, part->path, part);
    if (group)
        g_ptr_array_add(group->parts, part);
    return part;
}

void part_omit(Store *store, Part *group, const char *name, const char *cause) {
    size_t before = group->omitted.length;
    if (g_hash_table_insert(store->omitted_paths, path_of(group, name), g_strdup(cause)))
        attributes_put(&group->omitted, name, cause);
    room_set(&store->room, store->room.bytes + 2 * (group->omitted.length - before));
}
