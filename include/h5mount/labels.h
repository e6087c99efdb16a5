/* A labelled array knows what its axes mean. It still reads as its values alone, and becomes a
 * table only when a view asks for its rows:
 *
 *      tas (time 2, lat 2)     time = Jan, Feb  on axis 0        time,lat,tas
 *                              lat  = 60, 45    on axis 1   ->   Jan,60,280
 *                                                                Jan,45,282 ...
 *
 * A coordinate is an array over some of the axes, and is sliced along with them. When its axis is
 * dropped it is left with one value, and stays a column. */
#pragma once

#include "h5mount/compose.h"
#include "h5mount/sieve.h"

typedef enum {
    ROLE_AXIS,   /* Its column stands for an axis. */
    ROLE_BEFORE, /* Its column comes after those of the axes, and before the value. */
    ROLE_AFTER,
    ROLE_KEY,        /* A step can select by it, but it is no column. */
    ROLE_ANNOTATION, /* The same, but it filters as a column does. Its name is like `obs.type`. */
    ROLE_SIBLING,    /* A dataset beside it, by which a step chooses as by the values themselves. */
    /* No step can name the rest. */
    ROLE_PICK,    /* It has the stored indices that are left on an axis of a sparse matrix. */
    ROLE_WEIGHT,  /* A factor of a cell's area or, with SENSE_TIME, the length of its time. */
    ROLE_CELLS,   /* Records of the `start` and `end` of each bin of the time that has its name. */
    ROLE_MASK,    /* Bytes. A value is present where all of these are 1. */
    ROLE_GAPS,    /* Bytes that are 0 at the zeros which count, but which a listing leaves out. */
    ROLE_VERDICT, /* The mask that the members of a join give for the condition in its name. */
} Role;

/* What a convention marks a coordinate as. A step can then call it lat, lon or time. */
typedef enum { SENSE_NONE, SENSE_LATITUDE, SENSE_LONGITUDE, SENSE_TIME } Sense;

/* Which way the values of an axis grow, for a picture. X and Y are those of a projection. */
typedef enum { HEADING_NONE, HEADING_X, HEADING_Y, HEADING_UP, HEADING_DOWN } Heading;

typedef struct Coordinate {
    char *name;
    char *units; /* or NULL */
    Role role;
    Sense sense;
    Heading heading;
    bool is_scattered; /* Its axis has been merged with others, so it only filters. */

    bool is_key;     /* Its values are the groups that @by or @per has just made. */
    bool lacks_size; /* It is a weight that leaves out how large the cells of its grid are. */
    char *column;    /* the only one of a table that a weight is for; or NULL */
    Array *values;
    int axes[MAX_RANK];   /* for each axis of `values`, the axis that it runs along */
    unsigned stored_axis; /* only for ROLE_PICK */
    /* A mask that follows from the values alone says how, so that a sparse matrix can put just its
     * entries to the test. The context is a Shared value. */
    Conversion *test;
    const void *test_context;
} Coordinate;

/* A matrix that is stored as compressed rows or columns. */
typedef struct {
    Array *values, *indices, *starts; /* SciPy's data, indices and indptr */
    Shape shape;
    unsigned major; /* the axis that `starts` runs along */
    const char *names[2];
    Array *labels[2];
} SparseParts;

/* Labels never change once an array has them. */
struct Labels {
    Shared shared;
    char *value_name; /* NULL if the values are records, each of whose fields is a column */
    GArray *coordinates;
    char *other_names; /* for a hint: annotations that open only if a step names them; or NULL */
    char **shown;      /* the only columns of its rows, after @fields; or NULL */
    bool is_plain; /* They are all of ROLE_VERDICT, and the array has no axes that it could name. */
    bool is_table; /* The rows are those of stored tables, which a choice drops. */
    Array *sparse; /* the whole matrix, if the rows are only its stored entries */
};
DEFINE_SHARED(Labels)

static inline Coordinate *labels_at(const Labels *labels, unsigned position) {
    return &g_array_index(labels->coordinates, Coordinate, position);
}

/* Goes through the coordinates of some labels, which may be NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that it declares. */
#define EACH_COORDINATE(each, labels)                                                              \
    for (Coordinate *each = coordinates_first(labels); each;                                       \
         (each) = coordinates_next(labels, each))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline Coordinate *coordinates_first(const Labels *labels) {
    return labels && labels->coordinates->len > 0 ? labels_at(labels, 0) : NULL;
}

static inline Coordinate *coordinates_next(const Labels *labels, Coordinate *last) {
    return labels && last < labels_at(labels, labels->coordinates->len - 1) ? last + 1 : NULL;
}

/* The coordinate that stands for an axis, or NULL. */
const Coordinate *axis_labels(const Array *array, unsigned axis);
/* A bit for each axis that it runs along. */
uint64_t coordinate_axes(const Coordinate *coordinate);
/* Its values for a box of the array that it labels. Clear them whatever the result. */
bool coordinate_read(Job *job, const Coordinate *coordinate, const Slab *box, Values *values,
                     Error *error);
/* Makes records of some coordinates, along all the axes that any of them has. The caller drops the
 * values of the result. */
bool coordinates_zip(const Labels *some, const Shape *shape, Coordinate *zipped, Error *error);

/* These two take NULL. The first coordinate in a role, or NULL; and all of them. */
const Coordinate *labels_find(const Labels *labels, Role role);
Labels *labels_in_role(const Labels *labels, Role role);
/* A Conversion to a byte that is 1 if the value passes the test of every mask that has one. */
bool labels_test_values(const void *labels, const Batch *batch, Error *error);

Labels *labels_new(const char *value_name);
Labels *labels_copy(const Labels *labels);
/* A copy that lacks the coordinates whose roles have a bit in `roles`. */
Labels *labels_without(const Labels *labels, uint64_t roles);
/* A copy under which a sparse matrix is an array like any other, with zeros in its gaps. */
Labels *labels_with_gaps(const Labels *labels, const char *value_name);
/* Copies what the coordinate points to. */
void labels_add(Labels *labels, const Coordinate *coordinate);
/* Gives an axis its indices as a coordinate. With `name` NULL it is like `index0`, or `index`. */
void labels_add_index(Labels *labels, const char *name, const Shape *shape, unsigned axis);
/* EIO if a coordinate does not have the length of its axis. */
Array *array_with_labels(const Array *array, const Labels *labels, Error *error);
Array *array_without_labels(const Array *array);
/* Whether it is the rows of a stored table, which have no axes of their own. */
bool array_is_table(const Array *array);
/* Labels each value with its indices in the dataset. */
Array *array_with_indices(const Array *array, Error *error);
/* It reads as a dense matrix with zeros in the gaps. */
Array *array_sparse(const SparseParts *parts, Error *error);

/* These take the labels along, if there are any. */
Array *labelled_slice(const Array *array, const Slab *slab, const bool *keep);
Array *labelled_transpose(const Array *array);
Array *labelled_take(const Array *array, unsigned axis, GArray *runs);
Array *labelled_pick(const Array *array, unsigned axis, uint64_t index);
Array *labelled_sift(const Array *array, unsigned axis, const Counted *counted);
/* `count` axes from `first` on become one, in C order. */
Array *labelled_merge(const Array *array, unsigned first, unsigned count);
Array *labelled_reverse(const Array *array, unsigned axis);

/* A record for each value, with its coordinates, whether or not it is present. For a sparse matrix
 * they are its entries. An array without labels is given back as it is. */
Array *array_as_rows(Job *job, const Array *array, Error *error);
/* The same columns as selection_as_rows() would show, for their names. It reads nothing. */
Array *array_of_no_rows(const Array *array, Error *error);
/* One mask for all that the array has, and with `heeds_gaps` for its gaps too. It must have one.
 * The caller drops the values of the result. */
bool labels_presence(const Array *array, bool heeds_gaps, Coordinate *presence, Error *error);
/* The stored entries of a sparse matrix that still has both axes: records of a row and a column in
 * what is left of it, as int64 from 1, and the value. ENOENT for any other array. */
Array *array_as_entries(Job *job, const Array *array, Error *error);
/* A record for each run along the last axis, with a field for each label on it. */
Array *array_as_wide(Job *job, const Array *array, Error *error);
