#include "h5mount/selection.h"
#include "h5mount/compose.h"

void names_append(GString *names, const char *name) {
    g_autofree char *line = g_strdup(name);
    keep_to_one_line(line);
    g_string_append_printf(names, "%s%s", names->len > 0 ? "\n" : "", line);
}

Schema schema_copy(const Schema *schema) {
    Schema copy = *schema;
    copy.name = g_strdup(schema->name);
    copy.omitted = g_strdup(schema->omitted);
    copy.weights = g_strdup(schema->weights);
    copy.title = g_strdup(schema->title);
    copy.units = g_strdup(schema->units);
    copy.binned = g_strdup(schema->binned);
    copy.palette_fault = g_strdup(schema->palette_fault);
    copy.lacking = schema->lacking ? g_ptr_array_ref(schema->lacking) : NULL;
    copy.seams = schema->seams ? g_array_ref(schema->seams) : NULL;
    copy.meanings = schema->meanings ? g_hash_table_ref(schema->meanings) : NULL;
    shared_ref(copy.palette);
    shared_ref(copy.first_member);
    return copy;
}

void schema_clear(Schema *schema) {
    g_free(schema->name);
    g_free(schema->omitted);
    g_free(schema->weights);
    g_free(schema->title);
    g_free(schema->units);
    g_free(schema->binned);
    g_free(schema->palette_fault);
    g_clear_pointer(&schema->lacking, g_ptr_array_unref);
    g_clear_pointer(&schema->seams, g_array_unref);
    g_clear_pointer(&schema->meanings, g_hash_table_unref);
    shared_unref(schema->palette);
    shared_unref(schema->first_member);
    *schema = (Schema){0};
}

GPtrArray *schema_lacking(Schema *schema) {
    return schema->lacking = schema->lacking ?: g_ptr_array_new_with_free_func(g_free);
}

void selection_clear(Selection *selection) {
    schema_clear(&selection->schema);
    shared_unref(selection->array);
    shared_unref(selection->sieve);
    shared_unref(selection->plan);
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

bool selection_filter(Job *job, Selection *selection, const Coordinate *mask, Error *error) {
    uint64_t axes = coordinate_axes(mask);
    unsigned first = axes ? (unsigned)__builtin_ctzll(axes) : 0;
    unsigned count = g_bit_storage(axes) * (axes != 0) - first;

    Shape shape = {count, {0}};
    int own_axes[MAX_RANK];
    memcpy(shape.dims, selection->array->shape.dims + first, count * sizeof *shape.dims);
    bool is_in_order = mask->values->shape.rank == count;
    for (unsigned axis = 0; axis < mask->values->shape.rank; axis++)
        is_in_order &= (own_axes[axis] = mask->axes[axis] - (int)first) == (int)axis;
    g_autoptr(Array) along =
        is_in_order ? shared_ref(mask->values) : array_broadcast(mask->values, own_axes, &shape);
    g_autoptr(Array) flat = array_flatten(along);
    selection_take(selection, labelled_merge(selection->array, first, count));
    const Array *array = selection->array;
    g_autoptr(Sieve) earlier = selection->sieve;
    selection->key = key_with_text(selection->key, "filtered");
    selection->sieve = sieve_of_mask(
        earlier, flat, array->shape.rank == 1 ? array->type->size + array->heap_guess : 1,
        selection->key);
    return (SHORTCUTS && array->shape.rank == 1) || sift(job, selection, first, error);
}

bool selection_is_list(const Selection *selection) {
    const Labels *labels = selection->array->labels;
    return labels_find(labels, ROLE_MASK) ||
           (labels && labels->shown && (labels->sparse || labels_find(labels, ROLE_GAPS)));
}

static bool drop_unlisted(Job *job, Selection *selection, Error *error) {
    g_autoptr(Array) array = shared_ref(selection->array);
    Coordinate presence = {0};
    if (!labels_find(array->labels, ROLE_MASK) && !labels_find(array->labels, ROLE_GAPS))
        return true;
    if (!labels_presence(array, true, &presence, error))
        return false;
    g_autoptr(Array) mask G_GNUC_UNUSED = presence.values;
    g_autoptr(Labels) labels = labels_without(array->labels, 1 << ROLE_MASK | 1 << ROLE_GAPS);
    return selection_take(selection, array_with_labels(array, labels, error)) &&
           selection_filter(job, selection, &presence, error);
}

/* The rows of a sparse matrix are its entries, and not the indices that a sieve or @index speaks
 * of. Its masks all follow from its values, which are the last column. */
static bool list_entries(Job *job, Selection *selection, Error *error) {
    selection->schema.shows_indices = false;
    g_autoptr(Labels) masks = labels_in_role(selection->array->labels, ROLE_MASK);
    if (!selection_count(job, selection, error) ||
        !selection_take(selection, array_as_rows(job, selection->array, error)))
        return false;
    const Array *rows = selection->array;
    const Member *last = &rows->type->members[rows->type->member_count - 1];
    g_autoptr(Array) values =
        masks->coordinates->len > 0
            ? array_leaf(rows, &(Leaf){last->name, last->offset, last->type}, error)
            : NULL;
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    g_autoptr(Array) mask =
        values ? array_convert_with(values, byte, labels_test_values, masks) : NULL;
    return masks->coordinates->len == 0 ||
           (mask && selection_filter(job, selection, &(Coordinate){.values = mask}, error));
}

bool selection_as_rows(Job *job, Selection *selection, Error *error) {
    g_autoptr(Labels) labels = shared_ref(selection->array->labels);
    if (!labels)
        return true;
    bool is_listed =
        labels->sparse ? list_entries(job, selection, error)
                       : drop_unlisted(job, selection, error) &&
                             selection_take(selection, array_as_rows(job, selection->array, error));
    return is_listed &&
           (!labels->shown ||
            selection_take(selection, array_fields(selection->array, labels->shown, error)));
}

bool selection_list(Job *job, Selection *selection, Error *error) {
    const Labels *labels = selection->array->labels;
    return (labels && labels->sparse ? selection_as_rows : drop_unlisted)(job, selection, error) &&
           selection_count(job, selection, error);
}

bool selection_as_box(Job *job, Selection *selection, Error *error) {
    const Labels *labels = selection->array->labels;
    if (labels && (labels->shown || (labels->sparse && selection_is_list(selection))))
        return selection_as_rows(job, selection, error);
    return !selection_is_list(selection) || drop_unlisted(job, selection, error);
}
