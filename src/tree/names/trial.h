/* Tries a name before it is suggested. It makes no node, and logs nothing. */
#pragma once

#include "names.h"

/* Whether the name is that of a file whose steps and view fit, as far as a lookup would tell. */
bool name_opens(Job *job, const Children *children, const char *name);
