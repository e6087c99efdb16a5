/* Finds, among the names that exist, the one that a mistyped name was most likely meant to be. */
#pragma once

#include "h5mount/error.h"

#include <stddef.h>

#define MOST_SPELLED_BYTES 128 /* A longer name is neither corrected nor suggested. */

/* Set `typed`, which is borrowed, and zero the rest. */
typedef struct {
    const char *typed;
    char nearest[MOST_SPELLED_BYTES + 1]; /* empty while no name has come near */
    size_t distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *name);
/* Ends the error's text with the nearest name, between `before` and `after`, if there is one and it
 * is not what was typed. It yields false, as fail() does. */
bool spelling_suggest(const Spelling *spelling, const char *before, const char *after,
                      Error *error);
