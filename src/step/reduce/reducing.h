/* What the parts of a reduction's step share. */
#pragma once

#include "h5mount/binding.h"
#include "h5mount/reduce.h"

/* qualifiers.c: adds the keys that @by and @per name to `keys`, as coordinates of ROLE_AXIS, and
 * the names of what they come from to `named`. */
bool find_keys(const Binding *binding, Labels *keys, GPtrArray *named, Error *error);

/* weights.c: adds the factors that weigh a mean of one column, or with NULL of all, over the axes
 * that have a bit in `reduced`. Returns whether they include the areas of cells. */
bool add_weights(const Array *array, const char *column, uint64_t reduced, bool is_partial,
                 Labels *beside);
/* Adds to the schema what the weights of a column are, for a join to compare. */
bool describe_weights(Job *job, const Array *array, const char *column, Schema *schema,
                      Error *error);

/* reductions.c */

/* The values that @fields has left to be reduced, with their labels. */
Array *shown_values(const Binding *binding, Error *error);
/* Says in the schema that a step has made new values, and ends the keys that it took. */
void note_computed(Binding *binding, bool keeps_units);
/* Finishes a reduction that the members of a join have each left partial. */
bool bind_merge(Binding *binding, const Step *step, Error *error);
