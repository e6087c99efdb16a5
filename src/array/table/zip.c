/* Columns side by side, as one array of records. Each column is read straight into its member. */
#include "../internal.h"
#include "h5mount/logical.h"

#include <assert.h>

typedef struct {
    Array array;
    GPtrArray *columns; /* one for each member of the type */
} Zip;

static bool read_zip(const Array *array, const Access *access, Error *error) {
    const GPtrArray *columns = ((const Zip *)array)->columns;
    Access inner = *access;
    inner.budget /= columns->len;
    for (unsigned i = 0; i < columns->len; i++) {
        const Array *column = columns->pdata[i];
        const Member *member = &array->type->members[i];
        inner.want.rank = inner.scope.rank = array->shape.rank;
        inner.out = access->out ? access->out + member->offset : NULL;
        size_t stride = member->type->size;
        for (unsigned axis = array->shape.rank; axis < column->shape.rank; axis++)
            access_append_axis(&inner, column->shape.dims[axis],
                               stride /= column->shape.dims[axis]);
        if (!array_read(column, &inner, error))
            return fail_within(error, "column %s", member->name);
    }
    return true;
}

static uint64_t zip_cost(const Array *array, const Slab *box) {
    const GPtrArray *columns = ((const Zip *)array)->columns;
    uint64_t cost = 0;
    for (unsigned i = 0; i < columns->len; i++)
        cost = saturating_add(cost, array_cost_of_rows(columns->pdata[i], box));
    return cost;
}

static Array *zip_holding(const Array *array, size_t *offset, size_t size) {
    const Member *member = array->type->members;
    while (*offset >= member->offset + member->type->size)
        member++;
    const Array *column = ((const Zip *)array)->columns->pdata[member - array->type->members];
    uint64_t position = (*offset - member->offset) / column->type->size;
    size_t within = (*offset - member->offset) % column->type->size;
    if (within + size > column->type->size)
        return shared_ref(array);
    Slab slab = {.rank = column->shape.rank};
    bool keep[MAX_RANK];
    for (unsigned axis = slab.rank; axis-- > 0;) {
        keep[axis] = axis < array->shape.rank;
        slab.axes[axis] = keep[axis] ? (Span){0, 1, array->shape.dims[axis]}
                                     : (Span){position % column->shape.dims[axis], 1, 1};
        position /= keep[axis] ? 1 : column->shape.dims[axis];
    }
    *offset = within;
    bool is_whole =
        slab.rank == array->shape.rank && slab_elements(&slab) == shape_elements(&column->shape);
    return is_whole ? array_holding(column, offset, size) : array_slice(column, &slab, keep);
}

static Type *member_type(const ZipColumn *column, const Shape *shape, Error *error) {
    const Array *array = column->array;
    assert(array->shape.rank >= shape->rank);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (array->shape.dims[axis] < shape->dims[axis])
            return fail_null(error, EIO, "column %s is shorter than its table", column->name);
    if (column->type || array->shape.rank == shape->rank)
        return type_ref(column->type ? column->type : array->type);
    return type_new_array(array->type, array->shape.dims + shape->rank,
                          array->shape.rank - shape->rank, error);
}

Array *array_zip(const ZipColumn *columns, size_t count, const Shape *shape, Error *error) {
    assert(count > 0);
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Type) member = member_type(&columns[i], shape, error);
        if (!member)
            return NULL;
        type_append_member(type, columns[i].name, member);
    }
    if (!type_finish(type, error))
        return NULL;
    Zip *zip = array_new(sizeof *zip, array_clear, type, shape);
    Array *array = &zip->array;
    zip->columns = array_own(array, g_ptr_array_new_full((unsigned)count, shared_unref),
                             (GDestroyNotify)g_ptr_array_unref);
    array->read = read_zip;
    array->cost = zip_cost;
    array->holding = zip_holding;
    array->shared.bytes += type->footprint;
    for (size_t i = 0; i < count; i++) {
        const Array *column = columns[i].array;
        uint64_t repeats = type->members[i].type->size / column->type->size;
        g_ptr_array_add(zip->columns, shared_ref(column));
        array->shared.bytes += column->shared.bytes;
        array->heap_guess += column->heap_guess * repeats;
        for (unsigned axis = 0; axis < shape->rank; axis++)
            array->grain[axis] = MAX(array->grain[axis], column->grain[axis]);
    }
    return array;
}
