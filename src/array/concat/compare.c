#include "h5mount/concat.h"
#include "h5mount/text.h"

#include <string.h>

#define COMPARED_BYTES MIB

typedef struct {
    const Array *array;
    Buffer data, heap, text;
} Side;

static void side_clear(Side *side) {
    buffer_clear(&side->data);
    buffer_clear(&side->heap);
    buffer_clear(&side->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static bool side_read(Job *job, Side *side, uint64_t first, uint64_t count, Error *error) {
    side->heap.length = 0;
    return array_read_range(job, side->array, first, count,
                            buffer_reserve(&side->data, count * side->array->type->size),
                            &side->heap, error);
}

static Datum side_print(Side *side, uint64_t position) {
    const Type *type = side->array->type;
    Datum datum = datum_resolve(type, side->data.data + position * type->size, side->heap.data);
    side->text.length = 0;
    buffer_put_char(&side->text, datum.type ? '=' : '-');
    datum_put_plain(datum, &side->text);
    return datum;
}

/* A grid that one writer stored as float32 and another as float64 is the same if it was rounded,
 * when its texts agree, and also if it was widened, when its numbers do. */
static bool are_alike(Side *a, Side *b, uint64_t position) {
    Datum left = side_print(a, position);
    Datum right = side_print(b, position);
    return (a->text.length == b->text.length &&
            memcmp(a->text.data, b->text.data, a->text.length) == 0) ||
           (left.type && right.type && type_is_number(left.type) && type_is_number(right.type) &&
            datum_exact(left) == datum_exact(right));
}

bool arrays_compare(Job *job, const Array *a, const Array *b, bool *are_equal, Error *error) {
    *are_equal = a->shape.rank == b->shape.rank &&
                 memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof(uint64_t)) == 0;
    bool bytes_tell = !a->type->variable && type_equal(a->type, b->type);
    uint64_t at_once = divide_up(COMPARED_BYTES, MAX(a->type->size, b->type->size) + a->heap_guess);
    uint64_t total = shape_elements(&a->shape);
    g_auto(Side) left = {.array = a};
    g_auto(Side) right = {.array = b};
    for (uint64_t first = 0; *are_equal && first < total; first += at_once) {
        uint64_t count = MIN(at_once, total - first);
        if (!job_check(job, error) || !side_read(job, &left, first, count, error) ||
            !side_read(job, &right, first, count, error))
            return false;
        if (bytes_tell && memcmp(left.data.data, right.data.data, count * a->type->size) == 0)
            continue;
        for (uint64_t i = 0; *are_equal && i < count; i++)
            *are_equal = are_alike(&left, &right, i);
    }
    return true;
}
