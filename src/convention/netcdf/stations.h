/* CF's ragged arrays, which put the observations of all stations along one dimension. A station
 * stands for any feature here, so it may be a trajectory or a profile. */
#pragma once

#include "variable.h"

typedef struct {
    const Subject *scale; /* the dimension of the stations */
    Array *numbers;       /* for each observation, the index of its station; or -1 */
    int axis;             /* of the observations, in the variable */
} Stations;

/* Those of the variable's observations and then, if these are profiles, those of the profiles.
 * The study owns the list, which is of Stations. */
const GArray *stations_of(Study *study, const Variable *variable);
/* The values that a variable of the stations has for each observation. */
Array *stations_spread(Study *study, const Stations *stations, const Array *values);
/* The index of the station of each observation, which is missing if it has none. */
Array *stations_indices(Study *study, const Stations *stations);
