#include "h5mount/row_counter.h"

#include "h5mount/labels.h"
#include "nodes/node.h"

#include <fcntl.h>

void row_counter_clear(RowCounter *counter) {
    g_clear_pointer(&counter->files, g_hash_table_unref);
    g_clear_pointer(&counter->type, type_unref);
}

static bool fail_as_replaced(const SourceFile *file, Error *error) {
    return fail(error, EIO, "%s was replaced or rewritten while it was followed; start again",
                strrchr(file->path, '/') + 1);
}

bool row_counter_check(const RowCounter *counter, Error *error) {
    g_autoptr(GList) files = counter->files ? g_hash_table_get_values(counter->files) : NULL;
    for (const GList *each = files; each; each = each->next) {
        const SourceFile *file = each->data;
        g_auto(Descriptor) fd = path_open(file->path, O_PATH);
        if (fd < 0 || !source_verify(file, fd, error))
            return fail_as_replaced(file, error);
    }
    return true;
}

static bool note_file(SourceFile *file, void *files) {
    if (!g_hash_table_contains(files, file->path))
        g_hash_table_insert(files, file->path, shared_ref(file));
    return true;
}

/* A virtual dataset may gain files. One that is gone was reached by a link that now leads away. */
static bool note_files(RowCounter *counter, const SourceSet *sources, Error *error) {
    g_autoptr(GHashTable) present =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, shared_unref);
    source_set_all(sources, note_file, present);
    g_autoptr(GList) files = counter->files ? g_hash_table_get_values(counter->files) : NULL;
    for (const GList *each = files; each; each = each->next) {
        SourceFile *file = each->data;
        if (!g_hash_table_contains(present, file->path))
            return fail_as_replaced(file, error);
        g_hash_table_replace(present, file->path, shared_ref(file));
    }
    g_clear_pointer(&counter->files, g_hash_table_unref);
    counter->files = g_steal_pointer(&present);
    return true;
}

/* A coordinate can come to have two columns: its axis may turn out to hold the edges of bins. */
static Key key_of_coordinates(const Array *array) {
    Key key = {0};
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        key = key_with_number(key, coordinate->values->type->member_count);
    }
    return key;
}

static bool has_same_columns(const RowCounter *counter, const Array *array) {
    return type_equal(counter->type, array->type) && counter->shape.rank == array->shape.rank &&
           key_equal(counter->coordinates, key_of_coordinates(array)) &&
           memcmp(counter->shape.dims + 1, array->shape.dims + 1,
                  (array->shape.rank - 1) * sizeof *array->shape.dims) == 0;
}

bool row_counter_count(Job *job, RowCounter *counter, Node *node, uint64_t *rows, Error *error) {
    if (!node->ops->subject)
        return fail(error, EIO, "-f needs a dataset or a table");
    g_autoptr(Subject) subject = node->ops->subject(job, node, error);
    if (subject && subject_is_made(subject))
        return fail(error, EIO, "-f needs a dataset or a table");
    if (!subject || (!counter->type && !steps_check_growth(job, subject, node->steps, error)))
        return false;
    g_auto(SourceSet) sources = {0};
    source_set_add(&sources, subject->file);
    g_autoptr(Array) array =
        steps_apply(job, subject, node->steps, view_of(node->view)->form, &sources, error);
    if (!array || !row_counter_check(counter, error) || !note_files(counter, &sources, error))
        return false;
    if (array->shape.rank == 0)
        return fail(error, EIO, "-f needs a dataset that has rows");
    if (!counter->type) {
        counter->type = type_ref(array->type);
        counter->shape = array->shape;
        counter->coordinates = key_of_coordinates(array);
    }
    if (!has_same_columns(counter, array))
        return fail(error, EIO,
                    "its columns have changed since the first rows were written; choose some "
                    "that stay, as in @:,0:3");
    *rows = array->shape.dims[0];
    return true;
}
