/* What one member of a join is like, beside the reference. Any thread may make one. */
#pragma once

#include "strands.h"

/* It owns what it points to. Zero-initialise. */
typedef struct {
    Opened *opened; /* NULL after a failure */
    Error failure;
    Participant member;
    GHashTable *meanings; /* texts, by the same names as the plan's */
    char *misfit;         /* what keeps it from being laid beside the reference, or NULL */
    bool has_other_masks; /* That is the misfit. */
    bool *differs;        /* for each strand */
} Finding;

void participant_clear(void *self);
void finding_clear(void *self);
/* Fills in the rest of a finding whose member has been opened, and has the name. */
bool finding_examine(Job *job, const JoinPlan *plan, Finding *finding, Error *error);

/* reference.c: chooses the arrangement, the axis and the strands by the first member. */
bool plan_take_reference(Job *job, JoinPlan *plan, Opened *opened, const HostFile *origin,
                         Error *error);
void plan_drop_reference(JoinPlan *plan);
/* Whether, for want of a time, the members may lie along any axis whose labels are disjoint. */
bool plan_may_turn(const JoinPlan *plan);
/* Gives the member the ids of its stations, only to be compared, as a ROLE_PICK. */
bool add_station_ids(Job *job, const JoinPlan *plan, Opened *opened, Error *error);

#define WEIGHTS_MEANING "the weights"

/* meanings.c: what the attributes say that the values are. */
bool note_meanings(Job *job, const JoinPlan *plan, Finding *finding, Error *error);
/* The attribute's words, or none. It is NULL only after a transient error. */
char **attribute_words(Job *job, const Subject *subject, const char *name, Error *error);
