/* Chooses among the members of a join, by their paths or positions.  */
#pragma once

#include "h5mount/binding.h"
#include "plan.h"

/* A condition on `file` or `name`. Each item of a list must match something, unless the join is a
 * member itself. */
bool members_choose(GArray *listing, const Condition *condition, bool is_inner, Error *error);
GArray *members_copy(const GArray *listing);
/* Those of a plan's members that one item of a slice picks, or NULL. */
GArray *members_pick(const JoinPlan *plan, const char *item, bool *keeps_axis, Error *error);
