/* `@file=` as the first step of a join, which chooses members before any is opened. */
#pragma once

#include "condition.h"
#include "steps.h"

/* Whether one item of `@file=` takes the member at that path, or might take one beneath a
 * directory. A prefix ends inside a number only where that whole number reads as a date. */
bool term_takes_member(const Term *term, const char *path, bool is_directory);

/* If the first step starts so, it takes that part out of the steps and puts it in the choice.
 * The result is the choice's `member_test`, or NULL. */
GArray *steps_take_members(GArray *steps, ColumnChoice *choice);
