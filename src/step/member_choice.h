/* `@file=` as the first step of a join, which chooses members before any is opened. */
#pragma once

#include "steps.h"

/* If the first step starts so, it takes that part out of the steps and puts it in the choice.
 * The result is the choice's `member_test`, or NULL. */
GArray *steps_take_members(GArray *steps, ColumnChoice *choice);
