/* Turns a map so that north is up. */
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
static bool find_rise(Job *job, const Coordinate *latitude, double *rise, Error *error) {
    enum { PLACES = 9 };
    const Array *values = latitude->values;
    Slab line = {.rank = values->shape.rank};
    bool keep[MAX_RANK] = {0};
    for (unsigned axis = 0; axis < line.rank; axis++) {
        uint64_t length = values->shape.dims[axis];
        uint64_t count = MIN(length, PLACES);
        keep[axis] = latitude->axes[axis] == 0;
        line.axes[axis] = keep[axis] ? (Span){0, count > 1 ? (length - 1) / (count - 1) : 1, count}
                                     : (Span){length / 2, 1, 1};
    }
    g_autoptr(Array) some = array_slice(values, &line, keep);
    g_auto(Values) loaded = {0};
    if (!array_load(job, some, &loaded, error))
        return false;
    double first = NAN;
    for (uint64_t i = 0; i < values_count(&loaded); i++) {
        double degrees = datum_number(
            datum_resolve(loaded.type, loaded.data.data + i * loaded.type->size, loaded.heap.data));
        first = isnan(first) ? degrees : first;
        *rise = isnan(degrees) ? *rise : degrees - first;
    }
    return true;
}

Array *array_north_up(const Opening *opening, const Array *array, Error *error) {
    const Coordinate *latitude = latitude_of(array);
    if (!latitude || array->shape.rank != 2)
        return shared_ref(array);
    /* A section of height against latitude keeps that across, and so does one who asked for @T. */
    bool has_longitude_down = false;
    for (unsigned i = 0; i < array->labels->coordinates->len; i++) {
        const Coordinate *other = &g_array_index(array->labels->coordinates, Coordinate, i);
        has_longitude_down |= other->sense == SENSE_LONGITUDE && other->values->shape.rank == 1 &&
                              other->axes[0] == 0;
    }
    bool is_across = latitude->values->shape.rank == 1 && latitude->axes[0] == 1;
    g_autoptr(Array) map = is_across && has_longitude_down && !opening->schema->is_turned
                               ? labelled_transpose(array)
                               : shared_ref(array);
    double rise = 0;
    if (!find_rise(opening->job, latitude_of(map), &rise, error))
        return NULL;
    return rise > 0 ? labelled_reverse(map, 0) : g_steal_pointer(&map);
}
