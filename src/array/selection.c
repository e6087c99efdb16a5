#include "h5mount/selection.h"

void names_append(GString *names, const char *name) {
    g_autofree char *line = g_strdup(name);
    keep_to_one_line(line);
    g_string_append_printf(names, "%s%s", names->len > 0 ? "\n" : "", line);
}

Schema schema_copy(const Schema *schema) {
    Schema copy = *schema;
    copy.name = g_strdup(schema->name);
    copy.group_key = g_strdup(schema->group_key);
    copy.omitted = g_strdup(schema->omitted);
    copy.title = g_strdup(schema->title);
    copy.units = g_strdup(schema->units);
    copy.palette_fault = g_strdup(schema->palette_fault);
    copy.lacking = schema->lacking ? g_ptr_array_ref(schema->lacking) : NULL;
    shared_ref(copy.palette);
    return copy;
}

void schema_clear(Schema *schema) {
    g_free(schema->name);
    g_free(schema->group_key);
    g_free(schema->omitted);
    g_free(schema->title);
    g_free(schema->units);
    g_free(schema->palette_fault);
    g_clear_pointer(&schema->lacking, g_ptr_array_unref);
    shared_unref(schema->palette);
    *schema = (Schema){0};
}

void selection_clear(Selection *selection) {
    schema_clear(&selection->schema);
    shared_unref(selection->array);
    shared_unref(selection->sieve);
    *selection = (Selection){0};
}

bool selection_take(Selection *selection, Array *array) {
    shared_unref(selection->array);
    selection->array = array;
    return array;
}

static bool sift(Job *job, Selection *selection, unsigned axis, Error *error) {
    g_autoptr(Sieve) sieve = g_steal_pointer(&selection->sieve);
    g_autoptr(Counted) counted = sieve_count(job, sieve, error);
    return counted && selection_take(selection, labelled_sift(selection->array, axis, counted));
}

bool selection_count(Job *job, Selection *selection, Error *error) {
    return !selection->sieve || sift(job, selection, 0, error);
}

bool selection_list(Job *job, Selection *selection, Error *error) {
    return selection_count(job, selection, error);
}

bool selection_as_rows(Job *job, Selection *selection, Error *error) {
    /* The rows of a sparse matrix are its entries, and not the indices that a sieve or @index
     * speaks of. */
    const Labels *labels = selection->array->labels;
    selection->schema.shows_indices &= !labels || !labels->sparse;
    return (!labels || !labels->sparse || selection_count(job, selection, error)) &&
           selection_take(selection, array_as_rows(job, selection->array, error));
}

bool selection_filter(Job *job, Selection *selection, const Array *mask, const int *axes, Key key,
                      Error *error) {
    g_autoptr(Array) flat = NULL;
    unsigned axis = 0;
    selection_take(selection, labelled_merge(selection->array, mask, axes, &flat, &axis));
    const Array *array = selection->array;
    g_autoptr(Sieve) earlier = selection->sieve;
    selection->sieve = sieve_of_mask(
        earlier, flat, array->shape.rank == 1 ? array->type->size + array->heap_guess : 1, key);
    return array->shape.rank == 1 || sift(job, selection, axis, error);
}
