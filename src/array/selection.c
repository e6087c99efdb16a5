#include "h5mount/selection.h"

void names_append(GString *names, const char *name) {
    g_autofree char *line = g_strdup(name);
    keep_to_one_line(line);
    g_string_append_printf(names, "%s%s", names->len > 0 ? "\n" : "", line);
}

void selection_clear(Selection *selection) {
    g_free(selection->schema.name);
    g_free(selection->schema.group_key);
    g_free(selection->schema.omitted);
    g_free(selection->schema.title);
    g_free(selection->schema.units);
    g_free(selection->schema.palette_fault);
    shared_unref(selection->schema.palette);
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
