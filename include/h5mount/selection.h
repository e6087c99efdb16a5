/* What a subject opens as, what each step passes to the next, and what a view shows. */
#pragma once

#include "h5mount/labels.h"
#include "h5mount/sieve.h"

/* How the values are named and meant to be shown. It goes beside the array and not in it, so a step
 * that makes another array keeps all of it without knowing what it holds. It owns its texts. */
typedef struct {
    char *name;              /* of values that have no fields */
    char *omitted;           /* the names that a table leaves out, a line each; or NULL */
    GPtrArray *lacking;      /* the labels and columns that steps named, and a member was let off */
    char *weights;           /* of a mean that is left partial, in words; or NULL */
    bool has_header;         /* even if the values have no fields */
    bool shows_indices;      /* Each line of text starts with its indices in the dataset. */
    bool is_logarithmic;     /* A picture is scaled so. */
    bool is_complex;         /* Its fields `real` and `imag` are the parts of one number. */
    bool has_ragged_columns; /* Any lists in its columns are rows to @long. */
    bool is_derived;         /* The values have no stored form. */
    bool is_computed;        /* A step has reduced them, or chosen by them. */
    bool has_other_units;    /* than those that are stored, as a count has */
    bool is_list;            /* as selection_is_list() says of each member of a join */
    bool is_of_arrays;       /* They are those of @each, though perhaps listed as rows. */
    bool has_fields;         /* The members of a join have, before they are put end to end. */
    bool has_range;          /* for a picture */
    double range[2];

    /* These are set only for a join. */
    struct Subject *first_member; /* whose attributes speak for all; or NULL */
    GHashTable *meanings;         /* what the members say that they hold; only join/ looks inside */
    GArray *seams; /* If no labels place its members, a Key for the name and start of each. */

    /* These are set only for a picture. */
    char *title;         /* the name before any reduction, to which the view adds the steps */
    char *units;         /* or NULL */
    char *binned;        /* what @hist has counted, like `mass (GeV)`; or NULL */
    Array *palette;      /* the red, green and blue that each byte stands for; or NULL */
    char *palette_fault; /* why the one that it names cannot be opened; or NULL */
    bool is_grey;
    bool wants_grey; /* after @gray */
    bool is_turned;  /* by @T */
    bool has_planes; /* Its colours run along the first axis, and not the last. */
} Schema;

/* Adds a line to a list such as `omitted`. */
void names_append(GString *names, const char *name);

struct Coordinate;

/* It owns all that it points to. Zero-initialise. */
typedef struct {
    Schema schema;
    Array *array;
    Key key; /* names the value for the cache */
    /* Unless it is NULL, the array has one axis, and only the rows that this keeps exist. */
    Sieve *sieve;
    Shared *plan;    /* of a join whose members differ in type, for a join that it is a member of */
    bool is_outline; /* It serves only to check the steps and the view; see parts.h. */
} Selection;

void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

/* The copy owns its own texts. */
Schema schema_copy(const Schema *schema);
void schema_clear(Schema *schema);
/* Its list of what is lacking, which is made if need be. */
GPtrArray *schema_lacking(Schema *schema);
/* Takes over an array in place of the one that it has. False if that is NULL. */
bool selection_take(Selection *selection, Array *array);
/* Does away with any sieve, for whoever needs the rows by number. That takes a pass over them. */
bool selection_count(Job *job, Selection *selection, Error *error);
/* Whether a choice has marked what is present, so that a view or a slice has a list to go by. */
bool selection_is_list(const Selection *selection);
/* Leaves only the values that are listed. The axes along which that is decided become one. */
bool selection_list(Job *job, Selection *selection, Error *error);
/* Makes it a table, with a record for each value that is listed, and its coordinates. */
bool selection_as_rows(Job *job, Selection *selection, Error *error);
/* Makes it what a view of values alone shows: only those that are present, with any gaps. */
bool selection_as_box(Job *job, Selection *selection, Error *error);
/* Gives each element of the table's one column of lists a row, in which the other columns repeat.
 * It has no sieve yet, and `key` names it. It reads nothing. */
bool selection_unnest(Selection *selection, Key key, Error *error);
/* Keeps the places where a mask is 1. Its axes, and any between them, become one. If no other axis
 * is left, it reads nothing. */
bool selection_filter(Job *job, Selection *selection, const struct Coordinate *mask, Error *error);
