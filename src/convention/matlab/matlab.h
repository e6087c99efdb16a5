/* MATLAB's version 7.3 files. Every array is stored with its axes reversed, so the stored order of
 * the elements is MATLAB's own. */
#pragma once

#include "../conventions.h"
#include "subsystem.h"

#define MOST_NAME_BYTES (4 * MIB) /* of all the names in one list */

/* arrays.c */

/* "" if it has none. */
const char *matlab_class(Study *study, const Subject *subject);
/* NUMBER_OTHER unless the class is that of numbers or of logical values. */
NumberKind matlab_number_kind(const char *class);
/* Whether the dataset holds only the lengths of an array that has no elements. */
bool matlab_is_empty(Study *study, const Subject *dataset);
/* Numbers, logical values, characters and whatever is empty. */
Open matlab_open_array, matlab_open_sparse;
/* A property that must hold numbers. One that is NULL holds none. */
Open matlab_open_numbers;
/* Reads only the first value. NULL if there is none. */
const Values *matlab_first(Study *study, const Array *array);
/* The first value of an array, or the fallback if the dataset is NULL or empty. */
double matlab_number(Study *study, const Subject *dataset, double fallback);
/* The same for the characters of a name, with "" for a fallback. */
const char *matlab_text(Study *study, const Subject *dataset);

/* cells.c */

Array *matlab_references(Study *study, const Subject *cell);
const Subject *matlab_element(Study *study, const Subject *cell, uint64_t position);

/* The text of each element, in the stored order and shape. One that is not a single value gives EIO
 * when it is read. */
Array *matlab_cell_texts(Study *study, const Subject *cell, Open *open_element);
/* The texts of a cell array of characters, and then NULL. */
char **matlab_names(Study *study, const Subject *cell);
/* As matlab_cell_texts(), for elements that are all numbers of one kind. */
Array *matlab_cell_numbers(Study *study, const Subject *cell, NumberKind kind);

/* objects.c */

/* The study owns what it points to. `class` is NULL for a value that is no object. */
typedef struct {
    const char *class;
    const Subject *cells; /* `#subsystem#/MCOS` */
    const Subsystem *subsystem;
    uint64_t number;
} MatlabObject;

MatlabObject matlab_object(Study *study, const Subject *value);
/* NULL if neither the object nor its class has it. */
const Subject *matlab_property(Study *study, const MatlabObject *object, const char *name);
/* Only the `cells` and the `subsystem` of the file that holds the value. */
MatlabObject matlab_subsystem_of(Study *study, const Subject *value);
bool matlab_is_enumeration(Study *study, const Subject *value);

/* values.c: one that is neither a container nor a table, in MATLAB's shape. Any other is refused.
 */
Open matlab_open_value;

/* times.c: a datetime or a duration. */
Array *matlab_open_times(Study *study, const MatlabObject *object);

/* regular_times.c: the row times that a timetable keeps as a struct. */
Array *matlab_open_regular_times(Study *study, const Subject *times, uint64_t rows);

/* strings.c: the array that the class `string` saves, in MATLAB's shape. */
Open matlab_open_strings;

/* tables.c */

/* Any object of a class that can be shown. */
Open matlab_open_object;
/* The fields of a struct that are equally long vectors, side by side. */
Array *matlab_join_vectors(Study *study, const Subject *group, char **names);
