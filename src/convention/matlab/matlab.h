/* MATLAB's version 7.3 files. Every array is stored with its axes reversed, so the stored order of
 * the elements is MATLAB's own. */
#pragma once

#include "../conventions.h"

/* "" if it has none. */
const char *matlab_class(Study *study, const Subject *subject);
/* Whether the class is that of numbers or of logical values. */
bool matlab_is_numeric(const char *class);
/* Whether the dataset holds only the lengths of an array that has no elements. */
bool matlab_is_empty(Study *study, const Subject *dataset);
/* Numbers, logical values, characters and whatever is empty. */
Open matlab_open_array, matlab_open_sparse;
