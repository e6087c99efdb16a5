#include "h5mount/concat.h"
#include "h5mount/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define COMPARED_BYTES MIB
#define SHARE_OF_SPACING 0.01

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

static double number_at(const Values *values, uint64_t position) {
    return datum_number(datum_resolve(
        values->type, values->data.data + position * values->type->size, values->heap.data));
}

/* The distance to the nearer neighbour, on the axis along which that is greatest; or 0. */
static double spacing_at(const Values *values, uint64_t position) {
    double spacing = 0;
    double own = number_at(values, position);
    uint64_t stride = 1;
    for (unsigned axis = values->shape.rank; axis-- > 0; stride *= values->shape.dims[axis]) {
        uint64_t index = position / stride % values->shape.dims[axis];
        double before = index > 0 ? number_at(values, position - stride) : NAN;
        double after =
            index + 1 < values->shape.dims[axis] ? number_at(values, position + stride) : NAN;
        spacing = fmax(spacing, fmin(fabs(own - before), fabs(own - after)));
    }
    return spacing;
}

/* A value near 0 has the errors of the greatest, from which it may have been computed. */
static bool compare_rounded(Job *job, const Array *a, const Array *b, bool *are_equal,
                            Error *error) {
    g_auto(Values) left = {0};
    g_auto(Values) right = {0};
    if (!array_load_within(job, a, MAX_LOADED_BYTES, &left, error) ||
        !array_load_within(job, b, MAX_LOADED_BYTES, &right, error))
        return error->cause == CAUSE_TOO_LARGE;
    uint64_t count = values_count(&left);
    double greatest = 0;
    for (uint64_t i = 0; i < count; i++)
        if (isfinite(number_at(&left, i)))
            greatest = fmax(greatest, fabs(number_at(&left, i)));
    *are_equal = true;
    for (uint64_t i = 0; *are_equal && i < count; i++) {
        double x = number_at(&left, i);
        double y = number_at(&right, i);
        if (x == y || (isnan(x) && isnan(y)))
            continue;
        double spacing = spacing_at(&left, i);
        *are_equal = fabs(x - y) <= greatest * FLT_EPSILON &&
                     (spacing == 0 || fabs(x - y) < spacing * SHARE_OF_SPACING);
    }
    return true;
}

bool arrays_agree(Job *job, const Array *a, const Array *b, bool rounds, bool *are_equal,
                  Error *error) {
    *are_equal = a->shape.rank == b->shape.rank &&
                 memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof(uint64_t)) == 0;
    rounds &= *are_equal && type_resolved(a->type)->class == TYPE_FLOAT &&
              type_resolved(b->type)->class == TYPE_FLOAT;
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
    return *are_equal || !rounds || compare_rounded(job, a, b, are_equal, error);
}
