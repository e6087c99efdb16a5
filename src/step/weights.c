/* The area of each cell, for a mean over a latitude. A convention gives what the file knows as
 * coordinates of ROLE_WEIGHT, whose product is the area. Where none of those runs along the
 * latitude, its cosine stands in. */
#include "reducing.h"

#include <math.h>

static bool to_cosines(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        double degrees =
            datum_number(datum_resolve(batch->from, batch->in + i * batch->from->size, NULL));
        memcpy(batch->out + i * sizeof degrees,
               &(double){fabs(degrees) <= 90 ? cos(degrees * G_PI / 180) : NAN}, sizeof degrees);
    }
    return true;
}

/* A cell whose area is not known is left out. */
static bool multiply(const void *unused G_GNUC_UNUSED, const Batch *batch,
                     Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        double product = 1;
        for (const Member *factor = batch->from->members;
             factor < batch->from->members + batch->from->member_count; factor++)
            product *= datum_number(datum_resolve(
                factor->type, batch->in + i * batch->from->size + factor->offset, NULL));
        memcpy(batch->out + i * sizeof product, &(double){isfinite(product) ? fabs(product) : 0},
               sizeof product);
    }
    return true;
}

static bool share_an_axis(const Coordinate *a, const Coordinate *b) {
    for (unsigned i = 0; i < a->values->shape.rank; i++)
        for (unsigned k = 0; k < b->values->shape.rank; k++)
            if (a->axes[i] == b->axes[k])
                return true;
    return false;
}

bool area_weights(const Array *array, Reduction *plan, Array **weights, Error *error) {
    g_autoptr(GArray) factors = g_array_new(false, false, sizeof(Coordinate));
    const Coordinate *latitude = NULL;
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role == ROLE_WEIGHT && runs_along_any(coordinate, plan->is_reduced))
            g_array_append_val(factors, *coordinate);
        if (coordinate->sense == SENSE_LATITUDE && runs_along_any(coordinate, plan->is_reduced))
            latitude = coordinate;
    }
    /* Only where latitude is an axis do cells shrink with its cosine. Stations and tracks have no
     * cells, and those of a swath or a projected grid may all be alike. */
    bool has_cells = latitude && latitude->role == ROLE_AXIS;
    bool has_heights = false;
    for (unsigned i = 0; latitude && i < factors->len; i++)
        has_heights |= share_an_axis(&g_array_index(factors, Coordinate, i), latitude);
    if (!has_heights && !has_cells)
        return true;
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    g_autoptr(Array) cosines = array_convert(latitude->values, real, to_cosines, NULL);
    Coordinate heights = *latitude;
    heights.values = cosines;
    if (!has_heights)
        g_array_append_val(factors, heights);
    Shape shape = {0};
    int places[MAX_RANK];
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        bool is_used = false;
        for (unsigned i = 0; i < factors->len; i++)
            for (unsigned own = 0; own < g_array_index(factors, Coordinate, i).values->shape.rank;
                 own++)
                is_used |= g_array_index(factors, Coordinate, i).axes[own] == (int)axis;
        places[axis] = (int)shape.rank;
        plan->weight_axes[shape.rank] = (int)axis;
        shape.dims[shape.rank] = array->shape.dims[axis];
        shape.rank += is_used;
    }
    g_auto(Columns) columns = {0};
    for (unsigned i = 0; i < factors->len; i++) {
        Coordinate *factor = &g_array_index(factors, Coordinate, i);
        for (unsigned own = 0; own < factor->values->shape.rank; own++)
            factor->axes[own] = places[factor->axes[own]];
        g_autoptr(Array) spread = array_broadcast(factor->values, factor->axes, &shape);
        columns_add(&columns, "factor", spread);
    }
    g_autoptr(Array) records = columns_join(&columns, &shape, error);
    *weights = records ? array_convert(records, real, multiply, NULL) : NULL;
    return records;
}
