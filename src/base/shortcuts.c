/* This file holds nothing else, so that the test build has only to link another in its place. */
#include "h5mount/limits.h"

#include <stdbool.h>

const bool SHORTCUTS = true;
