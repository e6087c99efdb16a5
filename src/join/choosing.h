/* Chooses among the members of a join, by their paths or positions.  */
#pragma once

#include "h5mount/binding.h"
#include "plan.h"

/* Those that meet a condition on `file` or `name`, or NULL. Each item of a list must match
 * something, unless the join is a member itself. */
GArray *members_choose(const GArray *listing, const Condition *condition, bool is_inner,
                       Error *error);
/* Those of a plan's members that one item of a slice picks, or NULL. */
GArray *members_pick(const JoinPlan *plan, const char *item, bool *keeps_axis, Error *error);
