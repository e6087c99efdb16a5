/* What pandas' two formats share. PyTables pickles every attribute that is not a number or string.
 */
#pragma once

#include "../conventions.h"

/* A value of an attribute. Zeroed, it is None. */
typedef struct {
    const Pickle *pickle;
    PickleNode node;
} Python;

/* None if the attribute is absent or is no pickle. */
Python python_attribute(Study *study, const Subject *subject, const char *name);
Python python_item(Python container, uint64_t position);
Python python_find(Python dict, const char *key);
/* A label as a column's name, with the levels of a tuple joined by dots. NULL for None. */
const char *python_name(Study *study, Python label);
/* The same for an attribute, pickled or not. */
const char *pandas_name(Study *study, const Subject *subject, const char *attribute);

/* A zone as text, from its name or its object. It is empty for any other object, and NULL for None.
 */
const char *python_zone(Study *study, Python zone);

/* Gives stored values the type that pandas calls `kind`. That and the zone may be NULL. */
Array *pandas_typed(Study *study, Array *array, const char *kind, const char *zone);
/* The periods that whole numbers count, as text. `offset` is their pickled frequency. */
Array *pandas_periods(Study *study, const Array *numbers, Python offset);
/* Adds one column of a block of (rows, columns), or all of a block that has one axis. */
void pandas_add_column(Study *study, Columns *columns, const char *name, const Array *block,
                       uint64_t position);

/* Where a column is stored. `block` is NULL if it was not opened, as none of it is wanted. */
typedef struct {
    const Array *block;
    uint64_t position;
    size_t offset; /* of a block within a record, if `type` is not NULL */
    const Type *type;
} ColumnPlace;

/* The places of columns by name. A name may repeat, and its places are then taken in turn. */
typedef GHashTable ColumnPlaces;
ColumnPlaces *places_new(Study *study);
void places_add(Study *study, ColumnPlaces *places, const char *name, ColumnPlace place);
ColumnPlace places_take(Study *study, ColumnPlaces *places, const char *name);

Open pandas_open_fixed, pandas_open_table;
