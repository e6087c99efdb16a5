#include "shelf.h"

#include "../names/names.h"
#include "portable.h"

#include <errno.h>

#define BYTES_OF_SLOT 64 /* in the table of names, and in the headers of an item's texts */

static void item_clear(void *self) {
    Item *item = self;
    g_free(item->name);
    g_free(item->text);
    g_free(item->child);
}

static void shelf_clear(void *self) {
    Shelf *shelf = self;
    shared_unref(shelf->subject);
    g_hash_table_unref(shelf->by_name);
    g_array_unref(shelf->items);
    g_string_free(shelf->remarks, true);
    source_set_clear(&shelf->found);
    shared_unref(shelf->sources);
}

Shelf *shelf_new(const Subject *subject) {
    Shelf *shelf = shared_new(sizeof *shelf, shelf_clear);
    static _Atomic uint64_t count;
    shelf->key = key_with_number((Key){0}, ++count);
    shelf->subject = shared_ref(subject);
    shelf->items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(shelf->items, item_clear);
    shelf->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    shelf->remarks = g_string_new("");
    if (subject)
        source_set_add(&shelf->found, subject->file);
    return shelf;
}

void shelf_add(Shelf *shelf, Item item) {
    item.name = g_strdup(item.name);
    item.text = g_strdup(item.text);
    item.child = g_strdup(item.child);
    shelf->shared.bytes += sizeof item + BYTES_OF_SLOT + 3 * strlen(item.name);
    g_array_append_val(shelf->items, item);
}

void shelf_remark(Shelf *shelf, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    keep_to_one_line(line);
    g_string_append_printf(shelf->remarks, "%s\n", line);
    shelf->shared.bytes += strlen(line);
}

typedef struct {
    Job *job;
    Namespace space;
} Ordinary;

static bool is_ordinary(void *context, const char *name, bool *is_used, Error *error) {
    const Ordinary *ordinary = context;
    g_auto(Entry) entry = {0};
    *is_used = entry_of_name(ordinary->job, &ordinary->space, name, &entry, error);
    return *is_used || error->code == ENOENT;
}

bool shelf_finish(Job *job, Shelf *shelf, const Children *children, Error *error) {
    g_autoptr(Register) taken = register_new();
    for (unsigned i = 0; i < shelf->items->len; i++) {
        Item *item = shelf_at(shelf, i);
        item->owns_name = item->owns_name && register_keep(taken, item->name);
    }
    for (unsigned i = 0; i < shelf->items->len; i++) {
        Item *item = shelf_at(shelf, i);
        if (!item->owns_name) {
            g_autofree char *wish = g_steal_pointer(&item->name);
            item->name = register_make(taken, wish, children ? is_ordinary : NULL,
                                       &(Ordinary){job, {children, synthetic_names}}, error);
        }
        if (!item->name)
            return false;
        g_hash_table_insert(shelf->by_name, item->name, item);
    }
    shelf->sources = source_bundle_new(&shelf->found);
    return true;
}

const Item *shelf_find(const Shelf *shelf, const char *name) {
    return g_hash_table_lookup(shelf->by_name, name);
}
