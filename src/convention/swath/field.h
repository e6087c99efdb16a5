/* A dataset of an Earth observation product, whose axes have no dimension scales. */
#pragma once

#include "../conventions.h"

typedef struct {
    const Subject *dataset;
    char **dimensions; /* a name for each axis; or NULL, and then only lengths tell them apart */
} Field;

/* Names between commas, which may be in quotes. NULL unless there is one for each axis. */
char **dimensions_listed(Study *study, const Subject *dataset, const char *text);
/* Finds the axis of `whole` for each of `part`. Both must have names for theirs. */
bool field_match_names(Field part, Field whole, int *axes);
/* Its values, masked and scaled. */
Array *field_open(Study *study, const Subject *dataset);
/* Adds `other` to the coordinates of a field, unless it is that field or does not fit its axes. */
void field_add_coordinate(Study *study, Labels *coordinates, Field field, Field other, Role role);
/* Its values with these coordinates. An axis that none of them stands for gets its indices. */
Array *field_labelled(Study *study, Field field, const Labels *coordinates);
