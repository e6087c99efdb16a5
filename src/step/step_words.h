/* The words of the table of steps, for one who has mistyped a step or not yet finished it. */
#pragma once

#include "steps.h"

/* The words that start the steps, each with its `=` if it needs one. */
GPtrArray *step_words(void);
/* Adds the nearest of them to an error, in the place of the first word of `text`. */
void suggest_step(const char *text, Error *error);
