/* Rows of different lengths, stored as all their values and the offsets at which the rows end. */
#include "../internal.h"

typedef struct {
    Wrapper wrapper; /* over the ends, as int64 */
    Array *values;
} Ragged;

static bool read_rows(const void *context, const Access *access, Line line, Error *error) {
    const Ragged *ragged = context;
    Span run = line.positions;
    const Array *values = ragged->values;
    size_t size = ragged->wrapper.array.type->base->size;
    g_autofree int64_t *ends = g_new0(int64_t, run.count + 1);
    bool has_before = run.start > 0;
    if (!array_read_range(access->job, ragged->wrapper.inner, run.start - has_before,
                          run.count + has_before, (uint8_t *)(ends + !has_before), NULL, error))
        return false;
    for (uint64_t i = 0; i < run.count; i++)
        if (ends[i] < 0 || ends[i + 1] < ends[i] || (uint64_t)ends[i + 1] > values->shape.dims[0])
            return fail_on_lie(error,
                               "the offsets of row %" G_GUINT64_FORMAT
                               " go backwards or past the end of the values",
                               run.start + i);
    uint64_t count = (uint64_t)(ends[run.count] - ends[0]);
    uint64_t limit = access->job->heap_limit ? access->job->heap_limit : MAX_HEAP_BYTES;
    if (saturating_multiply(count, size) > limit)
        return fail_as(error, CAUSE_TOO_LARGE, EIO, "a row is past the limit of %d MiB",
                       (int)(MAX_HEAP_BYTES / MIB));
    uint64_t in_each = size / values->type->size;
    g_autofree uint8_t *items = g_malloc(count * size + 1);
    if (!array_read_range(access->job, values, (uint64_t)ends[0] * in_each, count * in_each, items,
                          access->heap, error))
        return false;
    for (uint64_t i = 0; i < run.count; i++) {
        uint64_t slot = heap_add(access->heap, items + (uint64_t)(ends[i] - ends[0]) * size,
                                 (uint64_t)(ends[i + 1] - ends[i]), size);
        memcpy(line.out + i * line.stride, &slot, SLOT_BYTES);
    }
    return true;
}

static bool read_ragged(const Array *array, const Access *access, Error *error) {
    return access_read_lines(array, access, true, read_rows, array, error);
}

static uint64_t ragged_cost(const Array *array, const Slab *box) {
    return divide_up(array_whole_cost(((const Ragged *)array)->values),
                     array->shape.dims[0] / slab_elements(box));
}

Array *array_ragged(const Array *values, const Array *ends, Error *error) {
    const Shape *shape = &values->shape;
    if (shape->rank == 0 || ends->shape.rank != 1)
        return fail_null_on_lie(error,
                                "a ragged column needs a list of values and a list of offsets");
    g_autoptr(Array) integers = array_as_integers(ends, error);
    g_autoptr(Type) item =
        shape->rank > 1 ? type_new_array(values->type, shape->dims + 1, shape->rank - 1, error)
                        : type_ref(values->type);
    g_autoptr(Type) type = integers && item ? type_new_sequence(item, error) : NULL;
    if (!type)
        return NULL;
    Ragged *ragged = wrapper_new(sizeof *ragged, integers, type, read_ragged);
    Array *array = &ragged->wrapper.array;
    uint64_t count = shape_elements(shape);
    ragged->values = array_keep(array, values);
    array->cost = ragged_cost;
    array->is_resident &= values->is_resident;
    array->heap_guess =
        SLOT_BYTES + saturating_multiply(count, values->type->size + values->heap_guess) /
                         MAX(ends->shape.dims[0], 1);
    return array;
}
