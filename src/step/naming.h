/* What a name in a step stands for: a coordinate, a column, or the values themselves. */
#pragma once

#include "condition.h"
#include "h5mount/spelling.h"
#include "steps.h"

/* In the order in which they are tried. A short name is `type` for `obs.type`, and a sense is
 * `lat`. */
typedef enum { BY_OWN_NAME, BY_SHORT_NAME, AS_AXIS_BY_SENSE, BY_SENSE, WAY_COUNT } Way;

/* These leave `found` NULL, and succeed, if no coordinate has the name in those ways, or in any. */
bool find_coordinate(const Array *array, const char *name, Way first, Way last,
                     const Coordinate **found, Error *error);
bool coordinate_named(const Array *array, const char *name, const Coordinate **found, Error *error);
/* The values of a field, or the array itself if the name is its own. NULL if it is neither. */
Array *values_named(const StepInput *input, const Array *array, const char *name, Error *error);
bool has_axis_or_column(const Array *array, const char *name);

/* With commas between them. The caller frees it. */
char *axis_names(const Array *array);
/* Those of its axes and columns. */
GPtrArray *names_in(const Array *array);
void consider_names_in(const Array *array, Spelling *spelling);
/* Says that there is no such name, and which there are. */
Array *fail_on_name(const Array *array, const char *name, Error *error);
