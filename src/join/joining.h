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
/* The first member that has the name, with no step bound; or none. It fails only if the error is
 * transient. */
bool open_first_member(const Joining *joining, Selection *first, Error *error);

/* each.c: binds steps to each member, for as long as no step needs them together. */
bool open_each(Joining *joining, Selection *selection, Error *error);
