/* What the steps that reduce share with those that come before them. */
#pragma once

#include "h5mount/reduce.h"
#include "naming.h"

/* The groups that @by or @per asked for. `key` gets the coordinate that they make, but for its
 * values and axis; the caller frees its name. A key of several axes makes them one in the
 * selection. */
Groups *groups_asked_for(const StepInput *input, Coordinate *key, unsigned *axis, Error *error);
/* Leaves `weights` NULL unless the reduction goes over a latitude. Sets their axes in the plan. */
bool area_weights(const Array *array, Reduction *plan, Array **weights, Error *error);
