/* A slash ends a name, so a step with a date like 2020/02/01 arrives in parts. Each part but the
 * last is an empty directory, in which a lookup goes on with the name so far:
 *
 *   v@time=2020/02/01.csv   is   v@time=2020%2F02%2F01.csv */
#pragma once

#include "node.h"

/* Whether the name ends with the year or the month of what may be a date in a step. */
bool ends_within_date(const char *name);
/* Counts a lookup. */
Node *date_node(Node *directory, const char *name);
