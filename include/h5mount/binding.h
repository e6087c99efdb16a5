/* A name is parsed into steps, and each step is then bound: it makes the next value from the one
 * before, and from nothing else. Nothing is read until a view asks, but for the labels and keys by
 * which a step finds its shape.
 *
 *     tas              time 24, lat 90, lon 180
 *     @tas>303         the same axes, and a mask of what is present
 *     @per=year        the same; the binding keeps it for the next reduction
 *     @count           time 2, lat 90, lon 180
 *
 * A new step is a StepKind, and a row of STEPS below. */
#pragma once

#include "h5mount/condition.h"
#include "h5mount/labels.h"
#include "h5mount/step.h"

typedef struct StepKind StepKind;

/* A step can ask for the subject in one form. The strongest of a name's steps is followed. */
typedef enum { BASIS_ANY, BASIS_RATHER_STORED, BASIS_INTERPRETED, BASIS_STORED } Basis;

typedef struct {
    const StepKind *kind;
    Basis basis; /* its kind's, unless the parser has changed it */
    char *text;
    const char *word; /* which of its kind's `words` it has, or NULL */
    char **items;     /* what its parser found between the commas, or NULL */
    bool takes_all;   /* It is a slice that leaves nothing out, whatever the shape. */
} Step;

/* In which form the members of @each are wanted, once the steps have gone to each. */
typedef enum { WANT_LIST, WANT_ROWS, WANT_BOX, WANT_FLAT } Want;

/* What is asked of a subject. All of it is borrowed. */
struct Question {
    GArray *steps;  /* All of them say how the subject is opened. */
    unsigned count; /* So many are bound. */
    ValueForm form;
    Want want;
    /* The rest is for a member of a join. */
    bool is_member;
    bool is_anonymous; /* It is one of a group's datasets, whose values are all called `value`. */
    bool is_partial;   /* Its last step is a reduction, which will be merged with others. */
    /* The names of the axes of the members of @each, outermost first; or NULL. A step leaves these
     * to the join, and counts them when it numbers axes. */
    char *const *outer;
    /* A join that is asked sets these. */
    unsigned bound;         /* It has bound so many steps to its members. */
    bool needs_merge;       /* The last of them was partial. */
    uint64_t chose_members; /* a bit for each step whose first condition it has taken */
};

static inline const Step *question_step(const Question *question, unsigned position) {
    return &g_array_index(question->steps, Step, position);
}

static inline unsigned question_depth(const Question *question) {
    return question->outer ? g_strv_length((char **)question->outer) : 0;
}

#define MOST_STEPS_BEFORE_FILE 64

static inline bool question_chose_members(const Question *question, const Step *step) {
    for (unsigned i = 0; i < MIN(question->count, MOST_STEPS_BEFORE_FILE); i++)
        if (question_step(question, i) == step)
            return question->chose_members >> i & 1;
    return false;
}

/* Whether the name is that of an enclosing join's axis, which a member leaves to it. */
bool question_leaves_out(const Question *question, const char *name);

/* Opens a subject and binds the steps. Clear the selection whatever the result. */
bool steps_bind(Job *job, const Subject *subject, Question question, SourceSet *sources,
                Selection *selection, Error *error);

/* What @by, @per, @unweighted and @range say of the next reduction. */
typedef struct {
    GPtrArray *groupings; /* the steps */
    bool is_unweighted, has_range;
    double range[2];
} Qualifiers;

typedef struct {
    Job *job;
    const Subject *subject;
    const Question *question;
    SourceSet *sources; /* to which a step that opens other datasets adds their files */
    Selection *value;   /* which a step replaces */
    Qualifiers asked;
    bool is_whole; /* Every element is still where the subject has it, or transposed. */
    /* Its labels are only there to weigh a mean, and are not shown unless that happens. */
    bool hides_labels;
} Binding;

/* What a step does to the axes, by which a join knows whether each member can take it. */
typedef enum {
    EFFECT_NONE,
    EFFECT_QUALIFY,
    EFFECT_FIELDS,
    EFFECT_CHOOSE,
    EFFECT_SLICE,
    EFFECT_TURN,
    EFFECT_ON_WHOLE, /* It has no meaning for one member. */
    /* The rest leave other values. */
    EFFECT_WIDEN,
    EFFECT_REDUCE,
    EFFECT_SUMMARISE,
} Effect;

typedef enum {
    KEEPS_SIEVE = 1 << 0,  /* It works on each row by itself, so they need not be counted for it. */
    MIXES_ROWS = 1 << 1,   /* A new row can change earlier ones of its result, so -f refuses it. */
    SHOWS_NAME = 1 << 2,   /* the subject's, in the result */
    OPENS_OTHERS = 1 << 3, /* near the subject, so its result depends on where that was found */
    NEEDS_ALL_COLUMNS = 1 << 4, /* even if a later @fields= leaves some out */
    COMPUTES = 1 << 5, /* with the values of any column, which are masked and scaled first */
} Trait;

struct StepKind {
    /* A step is this word alone; or one of `words`, with any `=` and items after it; or whatever
     * `parse` accepts, which also has the last say on the others. Parsing reads no file. Where the
     * array has an axis or column named as one of `words`, a step with items chooses by that. */
    const char *word;
    const char *const *words;
    bool (*parse)(const char *text, Step *step);
    /* Says what the subject must know before it opens its array. It may be NULL. */
    void (*prepare)(const Step *step, ColumnChoice *choice);
    const char *usage; /* for a hint, if it has no word */
    Basis basis;
    Effect effect;
    unsigned traits; /* a sum of Trait */
    /* Gives ENOENT if the step does not fit the value. */
    bool (*bind)(Binding *binding, const Step *step, Error *error);
};

/* The first that accepts a step's text is the one that is meant. */
/* clang-format off */
#define STEPS(ROW) \
    ROW(slice_step) \
    ROW(transpose_step) \
    ROW(fields_step) \
    ROW(index_step) \
    ROW(decoded_step) \
    ROW(stats_step) \
    ROW(long_step) \
    ROW(wide_step) \
    ROW(header_step) \
    ROW(log_step) \
    ROW(gray_step) \
    ROW(stored_step) \
    ROW(interpreted_step) \
    ROW(reduce_step) \
    ROW(histogram_step) \
    ROW(grouping_step) \
    ROW(unweighted_step) \
    ROW(range_step) \
    ROW(with_step) \
    ROW(label_step)
/* clang-format on */

#define DECLARE_STEP(name) extern const StepKind name;
STEPS(DECLARE_STEP)

/* An array of Step, from text like "0:10,3@T" or from NULL. NULL, with ENOENT, if it is malformed.
 */
GArray *steps_parse(const char *text, Error *error);
/* The words that start the steps, each with its `=` if it needs one. */
GPtrArray *step_words(void);
/* Adds the nearest of them to an error, in the place of the first word of `text`. */
void suggest_step(const char *text, Error *error);

/* What a slice picks from a shape. */
typedef struct {
    Slab slab;
    bool keep[MAX_RANK];
    bool is_reversed[MAX_RANK];
} SlicePicks;

bool step_picks(const Step *step, const Shape *shape, SlicePicks *picks, Error *error);
/* The same slice without its items for the first axes. */
Step slice_past(const Step *step, unsigned axis_count);

/* Whether a choice by that name can be made. `coordinate` gets the one that it goes by, or NULL if
 * that is the values or a column. */
bool choice_goes_by(const Array *array, const char *name, const Coordinate **coordinate);
/* The mask that a condition gives for a member of a join, in the shape of what it goes by. Nothing
 * in a column that the member lacks meets it. */
Array *choice_test(const Array *member, const Condition *condition, Error *error);
/* A key of @by like `time.day`, or with `as_start` of @per, in a member's own zone. Its coordinate
 * of ROLE_VERDICT has the key's name. */
Array *member_periods(const Array *member, const char *name, bool as_start, Error *error);
/* The name of the coordinate of ROLE_VERDICT for a condition. The caller frees it. */
char *verdict_name(const Condition *condition);
/* That of a key is named for the key, after this if it is the start of a period. */
#define START_VERDICT "per="
