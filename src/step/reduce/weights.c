/* The weights of a mean. A convention gives what the file knows as coordinates of ROLE_WEIGHT: the
 * length of each cell's time, and factors of its area. Where none of those runs along the latitude,
 * its cosine stands in. */
#include "h5mount/logical.h"
#include "reducing.h"

#include <math.h>

#define CORNER_LENGTH 64

/* A cell whose weight is not known is left out. */
static bool to_weights(const void *is_latitude, const Batch *batch, Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        double weight =
            datum_number(datum_resolve(batch->from, batch->in + i * batch->from->size, NULL));
        if (*(const bool *)is_latitude)
            weight = fabs(weight) <= 90 ? cos(weight * G_PI / 180) : 0;
        memcpy(batch->out + i * sizeof weight, &(double){isfinite(weight) ? fabs(weight) : 0},
               sizeof weight);
    }
    return true;
}

static void add_factor(Labels *beside, Coordinate factor) {
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    g_autoptr(Array) weights =
        array_convert(factor.values, real, to_weights,
                      g_memdup2(&(bool){factor.role != ROLE_WEIGHT}, sizeof(bool)));
    factor.role = ROLE_WEIGHT;
    factor.values = weights;
    labels_add(beside, &factor);
}

static bool weighs(const Coordinate *coordinate, const char *column) {
    return coordinate->role == ROLE_WEIGHT &&
           (!coordinate->column || g_strcmp0(coordinate->column, column) == 0);
}

bool add_weights(const Array *array, const char *column, uint64_t reduced, bool is_partial,
                 Labels *beside) {
    const Coordinate *latitude = NULL;
    EACH_COORDINATE (each, array->labels) {
        /* A member that is one cell of time is weighed against the others. */
        if (weighs(each, column) && each->sense == SENSE_TIME &&
            (coordinate_axes(each) & reduced || (is_partial && coordinate_axes(each) == 0)))
            add_factor(beside, *each);
        if (each->sense == SENSE_LATITUDE && each->role < ROLE_SIBLING &&
            coordinate_axes(each) & reduced)
            latitude = each;
    }
    bool has_heights = false;
    EACH_COORDINATE (each, array->labels)
        has_heights |= latitude && weighs(each, column) && each->sense != SENSE_TIME &&
                       coordinate_axes(each) & coordinate_axes(latitude);
    /* Only where latitude is an axis do cells shrink with its cosine. Stations and tracks have no
     * cells, and those of a swath or a projected grid may all be alike. */
    if (!latitude || (!has_heights && latitude->role != ROLE_AXIS))
        return false;
    EACH_COORDINATE (each, array->labels)
        if (weighs(each, column) && each->sense != SENSE_TIME && coordinate_axes(each) & reduced)
            add_factor(beside, *each);
    if (!has_heights)
        add_factor(beside, *latitude);
    return true;
}

/* Degrees that are stored for every cell of a regular grid repeat, so a corner tells of them all.
 */
static Array *sample_of(const Array *degrees) {
    Slab corner = {.rank = degrees->shape.rank};
    bool keep[MAX_RANK];
    for (unsigned axis = 0; axis < corner.rank; axis++) {
        corner.axes[axis] = (Span){0, 1, MIN(degrees->shape.dims[axis], CORNER_LENGTH)};
        keep[axis] = true;
    }
    return corner.rank > 1 ? array_slice(degrees, &corner, keep) : shared_ref(degrees);
}

/* Adds the least step between neighbours that differ in their degrees, if any do. */
static bool append_spacing(Job *job, const Coordinate *angle, GString *text, Error *error) {
    g_auto(Values) degrees = {0};
    g_autoptr(Array) sample = sample_of(angle->values);
    if (!array_load(job, sample, &degrees, error))
        return false;
    double least = INFINITY;
    double last = NAN;
    for (uint64_t i = 0; i < values_count(&degrees); i++) {
        double own = datum_number(datum_resolve(
            degrees.type, degrees.data.data + i * degrees.type->size, degrees.heap.data));
        double step = fabs(remainder(own - last, 360));
        least = step > 0 ? fmin(least, step) : least;
        last = own;
    }
    if (isfinite(least))
        g_string_append_printf(text, "%s%s in steps of %.3g", text->len > 0 ? " and " : "",
                               angle->sense == SENSE_LATITUDE ? "latitudes" : "longitudes", least);
    return true;
}

/* Weights of two members have one scale only if they are of one kind and unit. Along an angle that
 * has no bounds they leave out the size of a cell, so there the grids must be equally fine. */
bool describe_weights(Job *job, const Array *array, const char *column, Schema *schema,
                      Error *error) {
    g_autoptr(GString) text = g_string_new("");
    const Coordinate *angles[SENSE_TIME + 1] = {0};
    uint64_t measured = 0;
    bool is_regular = false;
    EACH_COORDINATE (each, array->labels)
        is_regular |= each->lacks_size;
    EACH_COORDINATE (each, array->labels) {
        if (!each->is_scattered && ((each->role == ROLE_AXIS && each->values->shape.rank == 1) ||
                                    (each->role == ROLE_BEFORE && is_regular)))
            angles[each->sense] = each;
        if (each->role != ROLE_WEIGHT ||
            (column && each->column && strcmp(each->column, column) != 0))
            continue;
        measured |= each->lacks_size ? 0 : coordinate_axes(each);
        g_string_append_printf(text, "%s%s%s%s", text->len > 0 ? " and " : "", each->name,
                               each->units ? " in " : "", each->units ?: "");
    }
    for (Sense sense = SENSE_LATITUDE; angles[SENSE_LATITUDE] && sense <= SENSE_LONGITUDE; sense++)
        if (angles[sense] && !(coordinate_axes(angles[sense]) & measured) &&
            !append_spacing(job, angles[sense], text, error))
            return false;
    g_autofree char *earlier = schema->weights;
    const char *own = text->len > 0 ? text->str : "none";
    schema->weights = earlier ? g_strjoin("; ", earlier, own, NULL) : g_strdup(own);
    return true;
}
