/* What the variables of a netCDF group say about each other. Each group is surveyed once. */
#pragma once

#include "../study.h"

typedef enum {
    PURPOSE_DATA,
    PURPOSE_COORDINATE,
    PURPOSE_GEOMETRY, /* the bounds of cells, or how nodes or ragged observations connect */
} Purpose;

Purpose purpose_of(Study *study, const Subject *dataset);
/* The variable beside it whose cells the dataset bounds, or NULL. */
const Subject *bounded_by(Study *study, const Subject *dataset);
/* Whether one of the first members of the group is a dimension as only netCDF writes them. */
bool has_netcdf_dimensions(Study *study, const Subject *group);
/* The names in an attribute such as `coordinates`, and then NULL. */
char **names_listed(Study *study, const Subject *dataset, const char *attribute);
