/* A pass goes through the members of a join in order, to make a plan or to find their names. Passes
 * that run together share each visit to a member, which may have left the cache by the next.
 *
 * Members are examined side by side, a batch at a time, and their findings are then taken in order.
 * So neither a result nor a refusal depends on which thread came first. */
#pragma once

#include "members.h"

typedef struct Pass Pass;

/* A failure of any of these ends all passes. */
typedef struct {
    size_t finding_size;
    /* Any thread calls it, with a finding that is zeroed. */
    bool (*examine)(Job *job, Pass *pass, const HostFile *member, void *finding, Error *error);
    /* These two may end the pass, start it again, and add others to those that run. `finish` comes
     * after the last member, and must do one of the first two. */
    bool (*take)(Job *job, Pass *pass, void *finding, Error *error);
    bool (*finish)(Job *job, Pass *pass, Error *error);
    void (*clear_finding)(void *finding);
} PassOps;

struct Pass {
    Shared shared;
    const PassOps *ops;
    unsigned next;    /* the first member that it has not taken */
    bool goes_singly; /* Its next member must be taken before another is examined. */
    bool has_ended;
};
DEFINE_SHARED(Pass)

/* Runs each Pass of the array to its end, through the same HostFiles. */
bool passes_run(Job *job, GArray *listing, const GPtrArray *passes, Error *error);
