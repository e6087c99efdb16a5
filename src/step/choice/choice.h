/* The ways in which a condition chooses, by what its name stands for. choose.c decides. */
#pragma once

#include "../reduce/reducing.h"
#include "criterion.h"

/* All of it is borrowed. */
typedef struct {
    Job *job;
    const Array *array;
    Selection *selection; /* which holds the array */

} Chooser;

/* Whether a 1-D coordinate rises or falls all along, as an axis does. */
bool coordinate_is_monotonic(Job *job, const Coordinate *coordinate, bool *is_monotonic,
                             Error *error);
/* The places that the terms of an `=` name on an axis, in the order asked. */
Array *choose_on_axis(const Chooser *chooser, const Coordinate *axis, const Condition *condition,
                      Error *error);
/* The place that is nearest on the sphere. Both coordinates run along the same axes. */
Array *choose_place(const Chooser *chooser, const Coordinate *const coordinates[2],
                    const Condition *const conditions[2], Error *error);

/* Gets each value of an array, in C order. It may fail. */
typedef bool Look(void *context, uint64_t position, const uint8_t *value, const uint8_t *heap,
                  Error *error);
bool look_at_each(Job *job, const Array *values, Look *look, void *context, Error *error);
