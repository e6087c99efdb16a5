/* A join while it is opened. */
#pragma once

#include "plan.h"

typedef struct {
    Job *job;
    const Joined *joined;
    const ColumnChoice *choice;
    Question *question; /* that the join is asked */
    SourceSet *sources;
    /* The members before each step, as far as the last that chose among them; and those left. */
    GPtrArray *listings;
} Joining;

static inline GArray *members_left(const Joining *joining) {
    return joining->listings->pdata[joining->listings->len - 1];
}

static inline bool is_count(const Step *step) {
    return step->kind->effect == EFFECT_REDUCE && strcmp(step->word, "count") == 0;
}

/* choosing.c: the step at a position leaves those that meet a condition on `file` or `name`. Each
 * item of a list must match something, unless the join is a member itself. */
bool members_choose(Joining *joining, unsigned at, const Condition *condition, Error *error);
/* The same for those of a plan's members that one item of a slice picks. */
bool members_pick(Joining *joining, unsigned at, const JoinPlan *plan, const char *item,
                  bool *keeps_axis, Error *error);

/* recipe.c: the members after they have each taken so many steps. */
JoinPlan *plan_after(const Joining *joining, unsigned count, Fit fit, bool is_partial,
                     Error *error);
/* What a name without steps will ask of them for a box, to judge by one member's `model`. */
Recipe *recipe_without_steps(const Joined *joined, const Subject *model);
/* The first member that has the name, with no step bound; or none. It fails only if the error is
 * transient. */
bool open_first_member(const Joining *joining, Opened **first, Error *error);

/* together.c: gives the selection the joined values, ready for the steps that the members have not
 * taken; or refuses those. */
bool put_together(const Joining *joining, const JoinPlan *plan, Selection *selection, Error *error);
/* Refuses members in which one label stands for stations with other ids, on their last axis or on
 * any. */
bool check_station_labels(Job *job, const JoinPlan *plan, bool on_any_axis, Error *error);

/* each.c: binds steps to each member, for as long as no step needs them together. */
bool open_each(Joining *joining, Selection *selection, Error *error);
