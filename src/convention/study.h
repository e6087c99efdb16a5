/* A study is one look at some objects, by a convention that recognises or opens them.
 *
 * It keeps the first failure, and owns all that its functions return until it is cleared. After a
 * failure they do nothing and give NULL or their fallback, as they do for a subject that is NULL.
 * So a convention is written as if nothing could fail, and `has_failed` is tested at the end. */
#pragma once

#include "h5mount/labels.h"
#include "h5mount/subject.h"
#include "h5mount/text.h"

#include <string.h>

typedef struct {
    Job *job;
    SourceSet *sources;
    char *const *fields; /* the only columns that are wanted, or NULL */
    GPtrArray *keys;     /* the names that steps choose by, or NULL */
    const Slab *needed;  /* the only part of the subject's own dataset that will be read, or NULL */
    bool wants_weights;  /* as in a ColumnChoice */
    const char *member_name; /* of the member that is being looked for, if it has one */
    Schema *schema;          /* of what is being opened, for the convention to fill in; or NULL */
    Error *error;
    bool has_failed;
    GArray *owned;
} Study;

void study_clear(Study *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

/* Has the study free something, and gives it back. */
void *study_own(Study *study, void *thing, GDestroyNotify release);
/* The same for a new Shared value, where NULL means that `study->error` has been set. */
void *study_take(Study *study, void *shared);
/* Makes a call that gives such a value, unless the study has failed. Its arguments must not call
 * the study themselves. */
#define MAKE(study, call) ((study)->has_failed ? NULL : study_take(study, (call)))
/* Fails because the objects do not fit their convention. Gives NULL. */
void *study_refuse(Study *study, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *study_format(Study *study, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Objects. */

static inline bool is_group(const Subject *subject) {
    return subject && subject->object->description.kind == OBJECT_GROUP;
}

static inline bool is_dataset(const Subject *subject) {
    return subject && subject->object->description.kind == OBJECT_DATASET;
}

bool is_named(const Subject *subject, const char *name);
const Subject *parent_of(const Subject *subject);
/* The root of the file that holds it. */
const Subject *study_root(Study *study, const Subject *subject);
/* What lies at a path from a group, or NULL. */
const Subject *study_child(Study *study, const Subject *group, const char *path);
/* The same, but its absence is a failure. */
const Subject *study_need(Study *study, const Subject *group, const char *path);
/* Whether there is a link of that name. It is not followed. */
bool study_has_child(Study *study, const Subject *group, const char *name);
const Listing *study_listing(Study *study, const Subject *group);
/* Whether the group has a link that is not named in `known`, which ends with NULL. */
bool study_has_others(Study *study, const Subject *group, const char *const *known);
/* What a reference in `holder` points to, as if it were its child. It was read by address. */
const Subject *study_target(Study *study, const Subject *holder, const uint8_t *slot,
                            const uint8_t *heap);

/* Attributes. One that is absent is no failure. */

bool study_has(Study *study, const Subject *subject, const char *name);
/* References read as addresses. */
const Values *study_values(Study *study, const Subject *subject, const char *name);
/* NULL unless it is one string, or single characters. */
const char *study_text(Study *study, const Subject *subject, const char *name);
bool study_says(Study *study, const Subject *subject, const char *name, const char *text);
/* The text of each value, and then NULL. */
char **study_texts(Study *study, const Subject *subject, const char *name);
/* Its first value, which may also be a number written as text. */
double study_number(Study *study, const Subject *subject, const char *name, double fallback);
/* What the first reference in an attribute points to. */
const Subject *study_referred(Study *study, const Subject *subject, const char *name);

/* Values. */

/* A dataset as it is stored. Anything else is a failure. */
Array *study_open(Study *study, const Subject *dataset);
/* The same for a dataset of which only `needed` will be read, unless that is NULL. */
Array *study_open_part(Study *study, const Subject *dataset, const Slab *needed);
Array *study_open_child(Study *study, const Subject *group, const char *path);
const Values *study_load(Study *study, const Array *array);
/* The text of each of the values, and then NULL. */
char **study_texts_of(Study *study, const Values *values);
/* NaN if there is no number at that position. */
double values_number(const Values *values, uint64_t position);
/* Whole numbers as a shape. */
Shape study_shape(Study *study, const Values *values);

/* Whether `@fields=` leaves the column, or a field of it. */
bool study_wants(const Study *study, const char *column);
/* Adds an array as a column, unless the study has failed. */
void study_add_column(Study *study, Columns *columns, const char *name, const Array *array);
/* The columns as a table of as many rows. */
Array *study_join(Study *study, const Columns *columns, uint64_t row_count);

Labels *study_labels(Study *study, const char *value_name);
/* Labels one axis of an array with 1-D values or, if they are NULL, with its indices. */
void study_label_axis(Study *study, Labels *labels, const Array *array, unsigned axis,
                      Coordinate coordinate);
/* Opens `data`, `indices` and `indptr`, unless `parts` has them, and makes the matrix. */
Array *study_sparse(Study *study, const Subject *group, SparseParts parts);
