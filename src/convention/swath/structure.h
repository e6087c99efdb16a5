/* A swath or grid of HDF-EOS5: what the text declares, matched with the datasets that exist. To ask
 * about one field takes no longer where there are many. */
#pragma once

#include "field.h"
#include "metadata.h"

typedef struct FieldIndex FieldIndex;

typedef struct {
    const Subject *group;
    const Declaration *declaration;
    const FieldIndex *index;
} Structure;

typedef struct {
    Field field;
    bool is_axis; /* It is alone on its dimension, as the pressure of each level is. */
} Geolocation;

/* NULL if the text does not have the group. The study owns it. */
const Structure *structure_of(Study *study, const Subject *group);
/* A dataset of it, which may be NULL, with the dimensions that are declared under any name. */
Field structure_field(Study *study, const Structure *structure, const Subject *dataset);
/* A Geolocation for each that may label the field, in the order of the text. */
GArray *structure_geolocation(Study *study, const Structure *structure, Field field);

/* Adds latitude and longitude to the coordinates of a field that has dimensions. See grid.c. */
void add_grid_positions(Study *study, Labels *coordinates, Field field, const Structure *structure);
