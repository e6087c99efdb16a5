/* A netCDF variable, or any dataset with dimension scales, and its dimensions. */
#pragma once

#include "../conventions.h"

/* The link of a variable that has the name of a dimension starts with this. */
#define NETCDF_NAMESAKE_PREFIX "_nc4_non_coord_"

/* The dimension of that name among those that the dataset's group implies, or NULL. */
const Subject *implied_dimension(Study *study, const Subject *dataset, const char *name);

typedef struct {
    const Subject *dataset;
    const char *name;
    unsigned rank;                   /* less the axis along which characters make a string */
    const Subject *scales[MAX_RANK]; /* NULL for an axis that has none */
} Variable;

/* The study owns it. */
const Variable *variable_of(Study *study, const Subject *dataset);
const char *variable_name(const Subject *dataset);
bool is_same_object(const Subject *a, const Subject *b);
/* The dataset of a variable in that group, or NULL. */
const Subject *variable_in(Study *study, const Subject *group, const char *name);
/* The same in the nearest group that has one, from that group upwards. */
const Subject *find_variable(Study *study, const Subject *group, const char *name);
/* Finds the axis of `whole` for each of `part`. False if `part` has a dimension that it lacks. */
bool match_axes(const Variable *part, const Variable *whole, int *axes);
/* Adds coordinates of ROLE_WEIGHT to the variable's others, if the study wants them. `coordinates`
 * has the Variable of each of those others, with the axes first. */
void add_cell_areas(Study *study, Labels *labels, const Variable *variable,
                    const GPtrArray *coordinates);
/* If `time` is a coordinate whose bounds make it cells for the variables, and steps could use them,
 * adds ROLE_CELLS where that holds for all, and ROLE_WEIGHT for those that are means. */
void add_time_cells(Study *study, Labels *labels, const GPtrArray *variables, const Variable *time);
/* Gives WRF's `Times` to the axis that it lies along, unless that has a time or values already. */
void add_wrf_times(Study *study, Labels *labels, const Variable *variable);
/* The present length of an axis. That of an unlimited dimension is its longest variable's. */
uint64_t variable_length(Study *study, const Variable *variable, unsigned axis);
Sense variable_sense(Study *study, const Variable *variable);
Heading variable_heading(Study *study, const Variable *variable);
/* Its values: decoded, padded to its dimensions, and as instants if its units count time. */
Array *variable_open(Study *study, const Variable *variable);
/* The array itself, unless the units of the dataset can be read as time. */
Array *with_times(Study *study, const Subject *dataset, Array *array);
