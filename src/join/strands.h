/* Finds the same coordinates and axes in two members. */
#pragma once

#include "plan.h"

static inline unsigned coordinate_count(const Array *array) {
    return array->labels ? array->labels->coordinates->len : 0;
}

static inline Coordinate *coordinate_at(const Array *array, unsigned number) {
    return &g_array_index(array->labels->coordinates, Coordinate, number);
}

static inline const char *value_name_of(const Array *array) {
    return array->labels                         ? array->labels->value_name
           : array->type->class == TYPE_COMPOUND ? NULL
                                                 : "value";
}

static inline Array *array_of_bytes(const Type *type, const Shape *shape, const void *bytes) {
    g_auto(Values) values = {.type = type_ref(type), .shape = *shape};
    buffer_put(&values.data, bytes, shape_elements(shape) * type->size);
    return array_of_values(&values);
}

/* The coordinate of `other` that plays the part of one of `array`, on the same axes; or NULL. */
const Coordinate *counterpart_in(const Array *other, const Array *array, unsigned number);
/* -1 if there is none. */
int axis_named(const Array *array, const char *name);
/* Its only coordinate of times, or NULL. */
const Coordinate *only_time(const Array *array);
/* The ids that add_station_ids() has given it, or NULL. */
const Coordinate *station_ids(const JoinPlan *plan, const Array *array);
/* The labels by which members are matched along an axis, or NULL. */
const Coordinate *matched_by(const JoinPlan *plan, const Array *array, unsigned axis);
/* Gives the member the reference's name for time, and its order of axes and of labels, as far as it
 * has the same ones. */
bool member_align(Job *job, const JoinPlan *plan, Opened *opened, Error *error);
