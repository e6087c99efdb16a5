/* The ways in which a condition chooses, by what its name stands for. choose.c decides. */
#pragma once

#include "criterion.h"
#include "h5mount/binding.h"

/* Whether a 1-D coordinate rises or falls all along, as an axis does. */
bool coordinate_is_monotonic(Job *job, const Coordinate *coordinate, bool *is_monotonic,
                             Error *error);
/* Refuses a comparison on a longitude whose bound lies outside the stored convention or at its
 * edge, where the stored numbers would not give what is meant. Any other condition passes. */
bool check_lone_longitude(Job *job, const Coordinate *coordinate, const Condition *condition,
                          Error *error);
/* Leaves those runs of an axis. If they are one place, it `may_drop` the axis. */
bool keep_runs(Selection *value, int axis, GArray *runs, bool may_drop);
/* Leaves the places that the terms of an `=` name on an axis, in the order asked. */
bool choose_on_axis(Binding *binding, const Coordinate *axis, const Condition *condition,
                    Error *error);
/* Leaves the place that is nearest on the sphere. Both coordinates run along the same axes. */
bool choose_place(Binding *binding, const Coordinate *const coordinates[2],
                  const Condition *const conditions[2], Error *error);

/* Goes through the values of an array in C order. Set the first two fields, and zero the rest. */
typedef struct {
    Job *job;
    const Array *values;
    uint64_t position;
    const uint8_t *value;
    Datum datum; /* that value, resolved */
    bool has_failed;
    uint8_t *data;
    uint64_t left; /* of the values in `data`, with the present one */
    Buffer heap;
} Sweep;

/* False at the end, and if it `has_failed`. */
bool sweep_next(Sweep *sweep, Error *error);
void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)
