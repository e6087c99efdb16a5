/* What one member of a join is like, beside the reference. Any thread may make one. */
#pragma once

#include "plan.h"

/* It owns what it points to. Zero-initialise. */
typedef struct {
    Opened *opened; /* NULL after a failure */
    Error failure;
    Participant member;
    GHashTable *units; /* by the name of a coordinate or column, or "" for the values */
    char *misfit;      /* what keeps it from being laid beside the reference, or NULL */
    bool *differs;     /* for each strand that was compared: whether its values are others */
} Finding;

void participant_clear(void *self);
void finding_clear(Finding *finding);
/* Chooses the arrangement, the axis and the strands by the first member that has the name. */
void plan_take_reference(Plan *plan, const Opened *opened, const HostFile *origin);
void plan_drop_reference(Plan *plan);
/* Fills in the rest of a finding whose member has been opened, and has the name. */
bool finding_examine(Job *job, const Plan *plan, Finding *finding, Error *error);
