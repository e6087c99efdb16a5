/* Stands in for src/base/shortcuts.c in the build of `make check-unhurried`. */
#include "h5mount/limits.h"

#include <stdbool.h>

const bool SHORTCUTS = false;
