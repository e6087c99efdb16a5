#include "h5mount/parts.h"

#include "../internal.h"
#include "h5mount/cache.h"

#define ASSUMED_HEAP_BYTES 128

typedef struct {
    Array array;
    PartsOps ops;
    Shared *context;
    Key key;
} Parts;

typedef struct {
    const Parts *parts;
    uint64_t number;
} PartLoad;

static void *load_part(Job *job, void *context, Error *error) {
    const PartLoad *load = context;
    Job own = *job;
    own.heap_limit = 0;
    Rows *rows = load->parts->ops.make(&own, load->parts->context, load->number, error);
    if (rows)
        rows->shared.bytes += rows->data.capacity + rows->heap.capacity;
    return rows;
}

static Rows *part_get(Job *job, const Parts *parts, uint64_t number, Error *error) {
    static Cache cache = CACHE_INIT_AS("parts of tables", CACHE_PIECES);
    if (!parts->ops.make) {
        postpone(error);
        return NULL;
    }
    return cache_get(job, &cache, key_with_number(parts->key, number), load_part,
                     &(PartLoad){parts, number}, error);
}

static bool count_rows(Job *job, const Array *array, uint64_t part, uint64_t *count, Error *error) {
    g_autoptr(Rows) rows = part_get(job, (const Parts *)array, part, error);
    if (rows)
        *count = rows->data.length / array->type->size;
    return rows;
}

static bool read_parts(const Array *array, const Access *access, Error *error) {
    const Parts *parts = (const Parts *)array;
    size_t size = array->type->size;
    Span want = access->want.axes[0];
    g_autoptr(Rows) rows = NULL;
    for (uint64_t i = 0, held = 0; access->out && i < want.count; i++) {
        uint64_t part = (want.start + i * want.step) / ROWS_OF_PART;
        uint64_t row = (want.start + i * want.step) % ROWS_OF_PART;
        if (!rows || part != held) {
            shared_unref(rows);
            if (!(rows = part_get(access->job, parts, held = part, error)))
                return false;
        }
        if (row >= rows->data.length / size)
            return fail_as(error, CAUSE_TRANSIENT, ESTALE,
                           "the data has changed since it was counted");
        uint8_t *record = access->out + i * access->strides[0];
        memcpy(record, rows->data.data + row * size, size);
        values_rehome(array->type, record, rows->heap.data, access->heap);
        if ((parts->ops.complete &&
             !parts->ops.complete(access->job, rows, row, record, access->heap, error)) ||
            !access_check_heap(access, error))
            return false;
    }
    return true;
}

static Parts *parts_new(const Type *type, const Shape *shape, const PartsOps *ops,
                        const void *context, Key key);

/* A condition on another column does not fetch the large values. */
static Array *parts_holding(const Array *array, size_t *offset, size_t size) {
    const Parts *parts = (const Parts *)array;
    const Type *type = array->type;
    if (!parts->ops.complete || *offset + size > type->members[type->member_count - 1].offset)
        return shared_ref(array);
    return &parts_new(type, &array->shape, &(PartsOps){.make = parts->ops.make}, parts->context,
                      parts->key)
                ->array;
}

static Parts *parts_new(const Type *type, const Shape *shape, const PartsOps *ops,
                        const void *context, Key key) {
    Parts *parts = array_new(sizeof *parts, array_clear, type, shape);
    parts->ops = *ops;
    parts->context = array_keep(&parts->array, context);
    parts->key = key;
    parts->array.read = read_parts;
    parts->array.holding = parts_holding;
    parts->array.heap_guess = ASSUMED_HEAP_BYTES;
    parts->array.origin_rank = 0; /* Its indices have gaps that mean nothing. */
    parts->array.shared.bytes += context ? parts->context->bytes : 0;
    return parts;
}

void selection_of_parts(Selection *selection, const Type *type, uint64_t count, const PartsOps *ops,
                        const void *context, Key key) {
    selection_take(selection,
                   &parts_new(type, &(Shape){1, {count * ROWS_OF_PART}}, ops, context, key)->array);
    selection->sieve = sieve_of_parts(selection->array, count_rows, key);
}

void selection_of_outline(Selection *selection, const Type *type) {
    selection_of_parts(selection, type, 1, &(PartsOps){0}, NULL, (Key){0});
    selection->is_outline = true;
}
