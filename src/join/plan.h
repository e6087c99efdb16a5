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

#include "h5mount/binding.h"
#include "h5mount/budget.h"
#include "h5mount/concat.h"
#include "passes.h"

/* What the members have to share, and so how they are put together. Where it says "stacked", stored
 * tables lie end to end all the same. */
typedef enum {
    FIT_ALL,
    FIT_ANYHOW, /* for a listing: stacked if shapes and coordinates fit, and else as rows */
    FIT_ROWS,   /* as one table of the rows that each lists */
    FIT_BOX,    /* stacked, or ENOENT. The same labels are put in one order, and others may vary. */
    FIT_LABELS, /* stacked, to be reduced over. Labels agree in any order, and so do meanings. */
    FIT_GROUPS, /* the same, but end to end along the axis of the keys, and without `file` */
    FIT_FLAT,   /* values of any shape end to end, with at most a mask. Meanings agree. */
    FIT_NONE,   /* It only finds who takes part. */
} Fit;

/* How each member is opened. */
typedef struct {
    Shared shared;
    Fit fit;
    Key key;
    Question question; /* It owns the steps and the names. */
    bool turns_back;
    unsigned reductions; /* among its steps. Each has added a word to the names of columns. */
    bool has_counted; /* One of them has left counts, which mean the same whatever was counted. */
    bool has_fields;  /* A @fields is among them, so a coordinate may have become the values. */
} Recipe;
DEFINE_SHARED(Recipe)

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
    bool is_rearranged; /* by member_align() */
    bool descends;
} Participant;

#define VALUES_STRAND 0 /* Strand N + 1 is coordinate N of the reference. */
#define NO_STRAND (-1)

typedef struct {
    Type *type;  /* which holds the values of every member */
    Array *held; /* the labels of the reference, if they are few, to compare members with */
    bool varies;
    bool is_mixed;    /* Its type differs between members. */
    bool is_left_out; /* Only some members have it. */
} Strand;

/* What a plan does otherwise, because the members did not fit as they are. */
typedef struct {
    bool takes_rows;   /* Each is turned into a table first. */
    bool merges_masks; /* Each gets one mask over all of its axes. */
    int along;         /* the strand of the labels along which they lie, or VALUES_STRAND */
} Remedy;

typedef struct {
    Shared shared;
    Key key;
    Room room;
    Joined *joined;
    Recipe *recipe;
    Remedy remedy;
    GArray *listing, *members, *starts;
    struct Opened *first;
    Array *reference; /* which is the array of `first` */
    const HostFile *reference_origin;
    Arrangement arrangement;
    unsigned axis;
    int time_strand; /* by which the members are ordered, or NO_STRAND */
    bool has_time;
    char *station_id; /* the name of a variable beside the reference, or NULL */
    bool has_own_ids; /* They are those of profiles or trajectories, which may be new in each. */
    GArray *strands;
    SourceBundle *sources;
    GHashTable *meanings; /* of FirstMeaning, by names like "units" and "units of lat" */
    Schema schema;
    bool is_table;
    bool has_mixed_types; /* The type of some strand differs between members. */
    bool has_lost_types;  /* A member is a join whose values have only their common type left. */
} JoinPlan;
DEFINE_SHARED(JoinPlan)

typedef struct {
    const HostFile *origin;     /* in the plan's listing, which a Schema may outlive */
    const char *apart_by;       /* the axis_name_of() that join, if the members differ; or NULL */
    const char *inner_apart_by; /* the same if those of a member do, which is a join itself */
    char *rival;                /* the first text that differs, or NULL */
    char text[];
} FirstMeaning;

static inline bool is_disputed(const FirstMeaning *meaning) {
    return meaning && (meaning->apart_by || meaning->inner_apart_by);
}

static inline const char *axis_name_of(const Joined *joined) {
    return subject_is_host(joined->directory) ? "file" : "name";
}

/* Whether the members are only shown together, so that they need not mean the same. */
static inline bool only_shows(const JoinPlan *plan) {
    Fit fit = plan->recipe->fit;
    return fit == FIT_ANYHOW || fit == FIT_ROWS || fit == FIT_BOX || fit == FIT_NONE;
}

/* Whether the values of a member that is a join itself still lie where its own members put them. */
static inline bool has_rows_of(const JoinPlan *plan, const JoinPlan *inner) {
    return !plan->remedy.takes_rows ||
           (inner->recipe->fit == FIT_ROWS &&
            inner->recipe->question.count == plan->recipe->question.count);
}

/* Whether a step named that label or column in vain. In a plan's schema, it did in all members. */
static inline bool lacks(const Schema *schema, const char *what) {
    return schema->lacking &&
           g_ptr_array_find_with_equal_func(schema->lacking, what, g_str_equal, NULL);
}

/* plan.c: examines the HostFiles of a listing, on all cores. `sources` gains what it rests on. */
JoinPlan *plan_get(Job *job, const Joined *joined, GArray *listing, const Recipe *recipe,
                   SourceSet *sources, Error *error);
/* A pass that makes the same plan, unless it is at hand, and keeps it at hand for plan_get(). */
Pass *planning_new(Job *job, const Joined *joined, GArray *listing, const Recipe *recipe,
                   Error *error);

/* opened.c: a member's values, in the form in which they are joined. */
typedef struct Opened {
    Shared shared;
    Subject *subject;
    Selection given; /* by the recipe */
    Array *array;    /* NULL if the member is left out */
    char *absence;   /* why the recipe left it out, or NULL */
    char *misfit;    /* why it is a join whose own members do not fit, or NULL */
    SourceFile *file;
    SourceSet sources;
    Key sources_key;
} Opened;
DEFINE_SHARED(Opened)

/* Opens that version of the member, or with NULL the present one. Once it has been examined, it can
 * be kept for member_reopen(). */
Opened *member_open(Job *job, const JoinPlan *plan, const HostFile *origin, const SourceFile *file,
                    Error *error);
void member_keep(const JoinPlan *plan, const HostFile *origin, Opened *opened);
/* Opens it as it was planned, or gives ESTALE. */
Opened *member_reopen(Job *job, const JoinPlan *plan, const Participant *member, Error *error);

/* strands.c: the coordinate of the reference. It is NULL for the values. */
const Coordinate *strand_coordinate(const JoinPlan *plan, int strand);
/* A member's part of a strand, which it lends; or NULL if it has none that fits. */
const Array *strand_of(const JoinPlan *plan, const Array *member, int strand);
/* Which axis of a strand is the plan's, or -1. */
int strand_axis(const JoinPlan *plan, int strand);

/* weave.c: gives the selection the joined values and their schema. */
bool weave(Job *job, const JoinPlan *plan, Selection *selection, Error *error);

/* What each member works out for itself: the mask of a condition, or a key by period. */
typedef struct {
    Shared shared;
    GArray *conditions; /* or NULL */
    unsigned position;
    char *name;
    const char *about; /* the name that it goes by, which one of the above owns */
    bool as_start;
} Verdict;
DEFINE_SHARED(Verdict)

/* Joins the members' parts of a strand or, with a verdict, what each makes of its part. It sets the
 * axes of `joined`, and its values, which the caller then owns. */
bool weave_like(Job *job, const JoinPlan *plan, int strand, const Verdict *verdict,
                Coordinate *joined, Error *error);

/* open.c: see SubjectOps. */
bool join_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
               Selection *selection, Error *error);
