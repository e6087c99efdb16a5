/* What the steps leave to DuckDB and xarray, and how it is done there. */
#pragma once

#include "h5mount/error.h"

/* If the error is that a step of the name does not exist, and other tools have it, the error comes
 * to say how. `steps` are those of the name. */
bool advise_other_tools(const char *name, const char *steps, Error *error);
