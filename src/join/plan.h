/* A plan says how the members of a join fit together. It keeps a few words for each of them, and
 * none of their arrays: those are opened again as they are read, through the cache.
 *
 * The values and each coordinate are strands. A strand that is the same in all members is taken
 * from the first, the reference. Every other is a concatenation:
 *
 *                  jan.nc          feb.nc          @all
 *      t           31 x 180        28 x 180        59 x 180    joined
 *      time        31              28              59          joined
 *      lat         180             180             180         the reference's */
#pragma once

#include "h5mount/budget.h"
#include "h5mount/concat.h"
#include "members.h"

typedef enum {
    LAID_ALONG, /* end to end, along an axis that they have */
    STACKED,    /* along a new first axis */
    SHOWN_ONCE, /* They are all the same, so only the reference is shown. */
} Arrangement;

typedef struct {
    const HostFile *origin; /* in the plan's listing */
    SourceFile *file;       /* of a file of the host */
    Key sources;            /* of all that its values rest on */
    uint64_t length;        /* along the plan's axis */
    long double first_time, last_time;
    /* A few times are kept, so that a choice among them opens no member. */
    Type *time_type;
    Buffer times;
} Participant;

#define VALUES_STRAND 0 /* Strand N + 1 is coordinate N of the reference. */
#define NO_STRAND (-1)

typedef struct {
    Type *type; /* which holds the values of every member */
    bool varies;
} Strand;

typedef struct {
    Shared shared;
    Key key;
    Room room;
    Joined *joined;
    ColumnChoice choice; /* for the members; it owns what that points to */
    bool takes_rows;     /* Members of unlike shapes are turned into tables first. */
    GArray *listing, *members, *starts;
    Array *reference;
    const HostFile *reference_origin;
    Arrangement arrangement;
    unsigned axis;
    int time_strand; /* by which the members are ordered, or NO_STRAND */
    GArray *strands;
    SourceBundle *sources;
    GString *omitted;
    char *units;
    bool has_header;
    char *position_names[2]; /* as in the reference's Opened */
} Plan;
DEFINE_SHARED(Plan)

/* plan.c: examines every member, on all cores. `sources` gains what the plan rests on. */
Plan *plan_get(Job *job, const Joined *joined, const ColumnChoice *choice, SourceSet *sources,
               Error *error);

/* opened.c: a member's values, in the form in which they are joined. */
typedef struct {
    Shared shared;
    Subject *subject; /* NULL if the member lacks the name */
    Array *array;
    SourceFile *file;
    SourceSet sources;
    Key sources_key;
    bool has_header;
    char *position_names[2]; /* of the columns that were its latitude and longitude; or NULL */
} Opened;
DEFINE_SHARED(Opened)

/* The first opens the member as it is now, and the second as it was planned, or gives ESTALE. */
Opened *member_open(Job *job, const Plan *plan, const HostFile *origin, Error *error);
Opened *member_reopen(Job *job, const Plan *plan, const Participant *member, Error *error);
/* The coordinate of the reference. It is NULL for the values. */
const Coordinate *strand_coordinate(const Plan *plan, int strand);
/* A member's part of a strand, which it lends; or NULL if it has none that fits. */
const Array *strand_of(const Plan *plan, const Array *member, int strand);
/* Which axis of a strand is the plan's, or -1. */
int strand_axis(const Plan *plan, int strand);

/* weave.c: see SubjectOps. */
bool join_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
               Selection *selection, Error *error);
