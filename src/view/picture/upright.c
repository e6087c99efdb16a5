/* Turns a map so that north is up, and a section so that the sky is. */
#include "picture.h"

#include <math.h>

static const Coordinate *latitude_of(const Array *array) {
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->sense == SENSE_LATITUDE && coordinate->values->shape.rank > 0)
            return coordinate;
    }
    return NULL;
}

/* By how much it rises down the middle of the picture. On a curved grid a few places are tried,
 * since those at its edge may be missing. */
static bool find_rise(Job *job, const Coordinate *guide, double *rise, Error *error) {
    enum { PLACES = 9 };
    const Array *values = guide->values;
    Slab line = {.rank = values->shape.rank};
    bool keep[MAX_RANK] = {0};
    for (unsigned axis = 0; axis < line.rank; axis++) {
        uint64_t length = values->shape.dims[axis];
        uint64_t count = MIN(length, PLACES);
        keep[axis] = guide->axes[axis] == 0;
        line.axes[axis] = keep[axis] ? (Span){0, count > 1 ? (length - 1) / (count - 1) : 1, count}
                                     : (Span){length / 2, 1, 1};
    }
    g_autoptr(Array) some = array_slice(values, &line, keep);
    g_auto(Values) loaded = {0};
    if (!array_load(job, some, &loaded, error))
        return false;
    double first = NAN;
    for (uint64_t i = 0; i < values_count(&loaded); i++) {
        double number = datum_number(
            datum_resolve(loaded.type, loaded.data.data + i * loaded.type->size, loaded.heap.data));
        first = isnan(first) ? number : first;
        *rise = isnan(number) ? *rise : number - first;
    }
    return true;
}

static bool has_heading(const Array *array, unsigned axis, Heading heading) {
    const Coordinate *coordinate = coordinate_along(array, axis);
    return coordinate && coordinate->heading == heading;
}

/* Whether the second axis belongs down the side. A latitude against time stays across. */
static bool lies_on_side(const Array *array) {
    if (is_vertical(coordinate_along(array, 0)))
        return false;
    if (is_vertical(coordinate_along(array, 1)) ||
        (has_heading(array, 0, HEADING_X) && has_heading(array, 1, HEADING_Y)))
        return true;
    const Coordinate *latitude = latitude_of(array);
    EACH_COORDINATE (other, array->labels)
        if (other->sense == SENSE_LONGITUDE && other->values->shape.rank == 1 &&
            other->axes[0] == 0)
            return latitude && latitude->values->shape.rank == 1 && latitude->axes[0] == 1;
    return false;
}

/* The coordinate that says which end is up, or NULL. Around a pole latitudes cannot, so a
 * projection's own axis comes first. Mere indices that are marked as one have no units. */
static const Coordinate *guide_of(const Array *array) {
    const Coordinate *down = coordinate_along(array, 0);
    const Coordinate *latitude = latitude_of(array);
    bool is_y = has_heading(array, 0, HEADING_Y) && (down->units || !latitude);
    return (is_y || is_vertical(down)) && type_is_number(type_resolved(down->values->type))
               ? down
               : latitude;
}

Array *array_upright(const Opening *opening, const Array *array, Error *error) {
    if (array->shape.rank != 2)
        return shared_ref(array);
    g_autoptr(Array) turned = lies_on_side(array) && !opening->schema->is_turned
                                  ? labelled_transpose(array)
                                  : shared_ref(array);
    const Coordinate *guide = guide_of(turned);
    double rise = 0;
    if (guide && !find_rise(opening->job, guide, &rise, error))
        return NULL;
    return guide && (guide->heading == HEADING_DOWN ? rise < 0 : rise > 0)
               ? labelled_reverse(turned, 0)
               : g_steal_pointer(&turned);
}
