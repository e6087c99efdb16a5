/* What the steps that reduce share with those that come before them. */
#pragma once

#include "h5mount/reduce.h"
#include "naming.h"

/* Whether it runs along an axis that is marked in `axes`. */
bool runs_along_any(const Coordinate *coordinate, const bool *axes);
/* Whether a 1-D coordinate stands for that axis of a labelled array. */
bool has_own_label(const Array *array, int axis);
/* The items, which may be NULL, are names or numbers. */
bool mark_named_axes(const Array *array, char *const *items, bool *is_reduced, Error *error);
/* The key of @by or @per. The caller frees its name, and drops its values. */
bool find_group_key(const StepInput *input, const char *name, bool is_period, Coordinate *key,
                    Error *error);

/* Fails if the items name only some of the axes that a choice has merged. `of_key` has the
 * Coordinate.merged_axes of the key. */
bool check_merged_axes(const Array *array, char *const *items, uint64_t of_key, Error *error);

/* What the next step that changes the axes will do with the selection. */
typedef struct {
    bool summarises; /* It reduces, or makes statistics or a histogram. */
    bool has_annotation_key;
    bool names_axes, numbers_axes;
    bool is_reduced[MAX_RANK]; /* only if it names axes */
} Outlook;

Outlook outlook_of(const StepInput *input);

/* The groups that @by or @per asked for. `key` gets the coordinate that they make, but for its
 * values and axis; the caller frees its name. A key of several axes makes them one in the
 * selection. */
Groups *groups_asked_for(const StepInput *input, Coordinate *key, unsigned *axis, Error *error);
/* Leaves `weights` NULL unless the reduction goes over a latitude. Sets their axes in the plan. */
bool area_weights(const Array *array, Reduction *plan, Array **weights, Error *error);
