#include "../internal.h"
#include "h5mount/concat.h"
#include "h5mount/text.h"

#include <float.h>
#include <math.h>

#define COMPARED_BYTES MIB
#define SHARE_OF_SPACING 0.01

/* Replaces the values with some of the array's. */
static bool read_some(Job *job, const Array *array, uint64_t first, uint64_t count, Values *values,
                      Error *error) {
    values->heap.length = 0;
    return array_read_range(job, array, first, count,
                            buffer_reserve(&values->data, count * array->type->size), &values->heap,
                            error);
}

/* A grid that one writer stored as float32 and another as float64 is the same if it was rounded,
 * when its texts agree, and also if it was widened, when its numbers do. */
static bool are_alike(Datum a, Datum b, Buffer *texts) {
    if (!a.type || !b.type)
        return !a.type && !b.type;
    texts->length = 0;
    datum_put_plain(a, texts);
    size_t length = texts->length;
    datum_put_plain(b, texts);
    return (texts->length == 2 * length &&
            (length == 0 || memcmp(texts->data, texts->data + length, length) == 0)) ||
           (type_is_number(a.type) && type_is_number(b.type) && datum_exact(a) == datum_exact(b));
}

static double number_at(const Values *values, uint64_t position) {
    return datum_number(values_datum(values, position));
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
    g_auto(Values) left = {.type = type_ref(a->type)};
    g_auto(Values) right = {.type = type_ref(b->type)};
    g_auto(Buffer) texts = {0};
    for (uint64_t first = 0; *are_equal && first < total; first += at_once) {
        uint64_t count = MIN(at_once, total - first);
        if (!job_check(job, error) || !read_some(job, a, first, count, &left, error) ||
            !read_some(job, b, first, count, &right, error))
            return false;
        if (bytes_tell && memcmp(left.data.data, right.data.data, count * a->type->size) == 0)
            continue;
        for (uint64_t i = 0; *are_equal && i < count; i++)
            *are_equal = are_alike(values_datum(&left, i), values_datum(&right, i), &texts);
    }
    return *are_equal || !rounds || compare_rounded(job, a, b, are_equal, error);
}
