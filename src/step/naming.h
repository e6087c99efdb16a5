/* What a name in a step stands for: a coordinate, a column, or the values themselves. */
#pragma once

#include "h5mount/binding.h"
#include "h5mount/condition.h"

/* In the order in which they are tried. A short name is `type` for `obs.type`, and a sense is
 * `lat`. */
typedef enum { BY_OWN_NAME, BY_SHORT_NAME, AS_AXIS_BY_SENSE, BY_SENSE } Way;

/* These leave `found` NULL, and succeed, if no coordinate has the name in those ways, or in any. */
bool find_coordinate(const Array *array, const char *name, Way first, Way last,
                     const Coordinate **found, Error *error);
bool coordinate_named(const Array *array, const char *name, const Coordinate **found, Error *error);
/* The values of a field, or the array itself if the name is its own. NULL if it is neither. */
Array *values_named(const Selection *value, const char *name, Error *error);

/* What a choice or a key goes by. Values and columns have ROLE_SIBLING. Zero-initialise. */
typedef struct {
    Coordinate coordinate; /* It owns its values, and borrows the rest. */
    char *source;          /* the name of the coordinate or column that it comes from */
    bool is_period;        /* of that */
} Named;

void named_clear(Named *named);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Named, named_clear)

bool find_named(const Selection *value, const char *name, Named *found, Error *error);
/* For a name like `time.month`, or `month` alone: its number, or with `as_start` its first instant.
 */
bool find_period(const Selection *value, const char *name, bool as_start, Named *found,
                 Error *error);
bool answers_to_name(const Selection *value, const char *name);
/* What the members of a join have worked out each for itself under that name, or NULL. */
const Coordinate *verdict_of(const Array *array, const char *name);
/* The bins of a time, or NULL if it has none. */
const Coordinate *cells_of(const Array *array, const Coordinate *time);
bool has_axis_or_column(const Array *array, const char *name);

/* With commas between them. The caller frees it. */
char *axis_names(const Array *array);
/* Those of its axes and columns. */
GPtrArray *names_in(const Array *array);
/* Ends an error with the one of those, or of its annotations, that is nearest. It yields false. */
bool suggest_name(const Array *array, const char *typed, Error *error);
