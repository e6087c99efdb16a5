/* A table with a column of lists, as one with a row for each element of those. It is made in parts,
 * each from some rows of the table, so it streams before anyone knows how long it is. */
#include "../internal.h"
#include "h5mount/parts.h"

#define PART_BYTES MIB

typedef struct {
    Shared shared;
    Array *table;
    Type *type;     /* of the result */
    size_t column;  /* that has the lists */
    uint64_t count; /* of the table's rows in a part */
} Nested;
DEFINE_SHARED(Nested)

static void nested_clear(void *self) {
    shared_unref(((Nested *)self)->table);
    type_unref(((Nested *)self)->type);
}

static void rows_clear(void *self) {
    buffer_clear(&((Rows *)self)->data);
    buffer_clear(&((Rows *)self)->heap);
}

static bool add_elements(const Nested *nested, const uint8_t *row, Rows *rows, Error *error) {
    const Type *type = nested->type;
    const Member *stored = nested->table->type->members;
    uint64_t count = 0;
    const uint8_t *items = heap_items(rows->heap.data, row + stored[nested->column].offset, &count);
    if (rows->data.length + saturating_multiply(count, type->size) > MAX_HEAP_BYTES)
        return fail(error, EIO,
                    "the rows of a list are past the limit of %d MiB; leave columns out with "
                    "@fields= before @long",
                    (int)(MAX_HEAP_BYTES / MIB));
    uint8_t *out = buffer_reserve(&rows->data, count * type->size);
    for (uint64_t i = 0; i < count; i++, out += type->size)
        for (size_t column = 0; column < type->member_count; column++) {
            size_t size = type->members[column].type->size;
            memcpy(out + type->members[column].offset,
                   column == nested->column ? items + i * size : row + stored[column].offset, size);
        }
    rows->data.length += count * type->size;
    return true;
}

static Rows *make_part(Job *job, const void *context, uint64_t part, Error *error) {
    const Nested *nested = context;
    const Array *table = nested->table;
    uint64_t first = part * nested->count;
    uint64_t count = MIN(nested->count, shape_elements(&table->shape) - first);
    g_autoptr(Rows) rows = shared_new(sizeof *rows, rows_clear);
    g_autofree uint8_t *data = g_malloc(count * table->type->size + 1);
    if (!array_read_range(job, table, first, count, data, &rows->heap, error))
        return NULL;
    for (uint64_t i = 0; i < count; i++)
        if (!add_elements(nested, data + i * table->type->size, rows, error))
            return NULL;
    return g_steal_pointer(&rows);
}

bool selection_unnest(Selection *selection, Key key, Error *error) {
    const Array *table = selection->array;
    g_autoptr(Nested) nested = shared_new(sizeof *nested, nested_clear);
    nested->table = shared_ref(table);
    nested->type = type_new(TYPE_COMPOUND, 0);
    const Member *lists = NULL;
    for (size_t i = 0; i < table->type->member_count; i++) {
        const Member *member = &table->type->members[i];
        bool has_lists = member->type->class == TYPE_SEQUENCE;
        if (has_lists && lists)
            return fail(error, ENOENT,
                        "%s and %s are both ragged; keep one with @fields= before @long",
                        lists->name, member->name);
        if (has_lists) {
            lists = member;
            nested->column = i;
        }
        type_append_member(nested->type, member->name,
                           has_lists ? member->type->base : member->type);
    }
    g_assert(lists);
    if (!type_finish(nested->type, error))
        return false;
    uint64_t elements_in_row = table->heap_guess / MAX(lists->type->base->size, 1) + 1;
    nested->count = MAX(PART_BYTES / saturating_multiply(elements_in_row, nested->type->size), 1);
    nested->shared.bytes += table->shared.bytes;
    uint64_t row_count = shape_elements(&table->shape);
    uint64_t part_count = MAX(divide_up(row_count, nested->count), 1);
    if (part_count > MAX_ELEMENTS / ROWS_OF_PART)
        return fail(error, EIO, "its rows are past the limit for @long");
    selection_of_parts(selection, nested->type, part_count, &(PartsOps){.make = make_part}, nested,
                       key_with_number(key, row_count));
    return true;
}
