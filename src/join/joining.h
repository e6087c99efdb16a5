/* A join while it is opened. */
#pragma once

#include "choosing.h"

typedef struct {
    Job *job;
    const Joined *joined;
    const ColumnChoice *choice;
    Question *question; /* that the join is asked */
    SourceSet *sources;
    GArray *listing; /* the members that are left, which it owns */
} Joining;

static inline const char *axis_name_of(const Joined *joined) {
    return subject_is_host(joined->directory) ? "file" : "name";
}

/* recipe.c: the members after they have each taken so many steps. */
JoinPlan *plan_after(const Joining *joining, unsigned count, Fit fit, bool is_partial,
                     Error *error);
/* Whether the first member that has the name is a stored table. It fails only if the error is
 * transient. */
bool joins_tables(const Joining *joining, bool *are_tables, Error *error);

/* each.c: binds steps to each member, for as long as no step needs them together. */
bool open_each(Joining *joining, Selection *selection, Error *error);
