/* Puts tables together from blocks of columns, and takes records apart.
 *
 * The blocks are zipped as they are. The table's type then only says where in such a record each
 * column lies, so no value is moved to bring the columns into their order. */
#include "../internal.h"

typedef struct {
    char *name;
    unsigned block;
    Type *type; /* NULL for the whole block */
    size_t offset;
} ColumnPart;

static void part_clear(void *self) {
    g_free(((ColumnPart *)self)->name);
    type_unref(((ColumnPart *)self)->type);
}

static void block_clear(void *self) {
    shared_unref((Array *)((ZipColumn *)self)->array);
}

void columns_clear(Columns *columns) {
    g_clear_pointer(&columns->blocks, g_array_unref);
    g_clear_pointer(&columns->parts, g_array_unref);
    g_clear_pointer(&columns->block_numbers, g_hash_table_unref);
}

void columns_add_part(Columns *columns, const char *name, const Array *array, const Type *type,
                      size_t offset) {
    if (!columns->blocks) {
        columns->blocks = g_array_new(false, false, sizeof(ZipColumn));
        columns->parts = g_array_new(false, false, sizeof(ColumnPart));
        columns->block_numbers = g_hash_table_new(NULL, NULL);
        g_array_set_clear_func(columns->blocks, block_clear);
        g_array_set_clear_func(columns->parts, part_clear);
    }
    ColumnPart part = {g_strdup(name), 0, type ? type_ref(type) : NULL, offset};
    if (!g_hash_table_contains(columns->block_numbers, array)) {
        g_hash_table_insert(columns->block_numbers, (void *)array,
                            GUINT_TO_POINTER(columns->blocks->len));
        g_array_append_val(columns->blocks, ((ZipColumn){part.name, shared_ref(array), NULL}));
    }
    part.block = GPOINTER_TO_UINT(g_hash_table_lookup(columns->block_numbers, array));
    g_array_append_val(columns->parts, part);
}

void columns_add(Columns *columns, const char *name, const Array *array) {
    columns_add_part(columns, name, array, NULL, 0);
}

Array *array_retype(const Array *array, const Type *type) {
    g_assert(type->size == array->type->size && type->class != TYPE_ARRAY);
    Array *result = array_alias(array);
    type_unref(result->type);
    result->type = type_ref(type);
    result->shared.bytes += type->footprint;
    return result;
}

static bool has_rows(const ZipColumn *block, const Shape *shape, Error *error) {
    const Shape *own = &block->array->shape;
    return (own->rank >= shape->rank &&
            memcmp(own->dims, shape->dims, shape->rank * sizeof *shape->dims) == 0) ||
           fail_on_lie(error, "column %s differs in length from the others", block->name);
}

Array *columns_join(const Columns *columns, const Shape *shape, Error *error) {
    if (!columns->blocks)
        return fail_null(error, ENOENT, "there is no such column");
    const ZipColumn *blocks = (const ZipColumn *)columns->blocks->data;
    for (unsigned i = 0; i < columns->blocks->len; i++)
        if (!has_rows(&blocks[i], shape, error))
            return NULL;
    g_autoptr(Array) zipped = array_zip(blocks, columns->blocks->len, shape, error);
    if (!zipped)
        return NULL;
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    for (unsigned i = 0; i < columns->parts->len; i++) {
        const ColumnPart *part = &g_array_index(columns->parts, ColumnPart, i);
        const Member *block = &zipped->type->members[part->block];
        type_append_member(type, part->name, part->type ? part->type : block->type);
        type->members[i].offset = block->offset + part->offset;
    }
    type->size = zipped->type->size;
    return type_finish(type, error) ? array_retype(zipped, type) : NULL;
}

static bool copy_member(const void *offset, const Batch *batch, Error *error G_GNUC_UNUSED) {
    strided_copy(batch->out, &batch->to->size, batch->in + *(const size_t *)offset,
                 &batch->from->size, &(uint64_t){batch->count}, 1, batch->to->size);
    return true;
}

/* The inner array has one record for each run of the axes that are appended. */
static bool read_unfolded(const Array *array, const Access *access, Error *error) {
    const Array *records = inner_of(array);
    unsigned rank = records->shape.rank;
    Access inner = *access;
    inner.want.rank = inner.scope.rank = rank;
    for (unsigned i = 0, place = 0; i < array->shape.rank; i++)
        if (access->order[i] < rank)
            inner.order[place++] = access->order[i];
    g_autofree uint8_t *packed =
        access->out ? g_malloc(slab_elements(&inner.want) * records->type->size) : NULL;
    if (!array_read_packed(records, &inner, packed, access->heap, error))
        return false;
    Slab held;
    slab_whole(&held, &array->shape);
    memcpy(held.axes, inner.want.axes, rank * sizeof *held.axes);
    if (packed)
        access_copy(array, access, &access->want, &held, packed, NULL);
    return true;
}

static uint64_t unfolded_cost(const Array *array, const Slab *box) {
    const Array *records = inner_of(array);
    Slab outer = *box;
    outer.rank = records->shape.rank;
    return array_cost(records, &outer);
}

Array *array_member(const Array *array, const Member *member, Error *error) {
    Shape shape = array->shape;
    const Type *base = type_unfold(member->type, &shape);
    bool unfolds = member->type->class == TYPE_ARRAY;
    g_autoptr(Type) type = unfolds ? record_of(member, 1, error) : type_ref(member->type);
    if (!type || !base)
        return fail_null(error, EIO, "field %s is past the limits on axes and nesting",
                         member->name);
    g_autoptr(Array) records =
        array_convert(array, type, copy_member, g_memdup2(&member->offset, sizeof member->offset));
    if (!unfolds)
        return g_steal_pointer(&records);
    Array *unfolded = wrapper_new(sizeof(Wrapper), records, base, read_unfolded);
    array_reshape(unfolded, &shape);
    memcpy(unfolded->grain, records->grain, records->shape.rank * sizeof *records->grain);
    unfolded->cost = unfolded_cost;
    return unfolded;
}

Array *array_leaf(const Array *array, const Leaf *leaf, Error *error) {
    size_t offset = leaf->offset;
    g_autoptr(Array) holder =
        SHORTCUTS ? array_holding(array, &offset, leaf->type->size) : shared_ref(array);
    return array_member(holder, &(Member){leaf->name, offset, (Type *)leaf->type, NULL}, error);
}
