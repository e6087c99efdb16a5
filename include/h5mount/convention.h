/* Shows subjects as the library that wrote them would. */
#pragma once

#include "h5mount/subject.h"

/* The subject as its producer means it. A dataset that no convention claims is given back as it is,
 * and a directory has interpreted children. It fails only if the error is transient. */
Subject *subject_interpreted(Job *job, const Subject *subject, Error *error);
/* A dataset with its producer's missing values and scale, but the axes that are stored. Any other
 * subject is given back as it is. It fails only if the error is transient. */
Subject *subject_unpacked(Job *job, const Subject *subject, Error *error);
/* The reverse of both. */
Subject *subject_as_stored(const Subject *subject);
/* The 1-D datasets of a group side by side. It has the group's kind, and so only text views. */
Subject *subject_of_table(const Subject *group);

/* The same subject, but told apart from other links to its object, as an interpreted one is. */
Subject *subject_in_its_place(const Subject *subject);

/* A dataset in a subject's group or in one above. Dots in its name go down. */
typedef struct {
    char *name;
    int axis; /* that it labels, or -1 for the only one of its length */
} Neighbour;

/* Labels the subject's array with those, and adds their files to `sources`. ENOENT if one is
 * missing or does not fit. */
Array *array_with_neighbours(Job *job, const Array *array, const Subject *subject,
                             const Neighbour *wanted, size_t count, SourceSet *sources,
                             Error *error);

/* Gives the whole array of a dataset, or of a netCDF group's table, a coordinate of ROLE_SIBLING
 * for each of `names` that means nothing in it yet, and is a dataset of its group with the same
 * axes. In netCDF some of them will do. If there is none, the array is given back as it is. */
Array *array_with_siblings(Job *job, const Array *array, const Subject *subject, char *const *names,
                           SourceSet *sources, Error *error);

/* Masks and scales each value by the CF attributes of `dataset`. The shape stays as it is. */
Array *array_decode_values(Job *job, const Array *array, const Subject *dataset, Decoding decoding,
                           Error *error);
/* The same with DECODE_BY_CF, except that a last axis of characters becomes a string. */
Array *array_decode(Job *job, const Array *array, const Subject *dataset, Error *error);
/* Adds what the subject's attributes say of how to draw it. Fails only if the error is transient.
 */
bool subject_describe_picture(Job *job, const Subject *subject, SourceSet *sources, Schema *schema,
                              Error *error);

/* Whether an interpreted subject's values have other axes than those that are stored. */
bool subject_has_other_axes(const Subject *subject);
/* Whether its producer stores a number that is missing as NaN. */
bool subject_means_nan_as_missing(const Subject *subject);
/* The encoding that is declared for a column of strings of that type, or with no type for its name.
 * It may be NULL, and the caller frees it. It fails only if the error is transient. */
bool subject_column_encoding(Job *job, const Subject *subject, const char *column, const Type *type,
                             char **encoding, Error *error);
/* The same for its units. */
bool subject_column_units(Job *job, const Subject *subject, const char *column, char **units,
                          Error *error);
/* Whether it has the stored axes, with coordinates by the CF conventions. */
bool subject_has_cf_axes(const Subject *subject);
/* The convention of one of the first objects beneath an interpreted directory, or NULL. */
const char *convention_nearby(Job *job, const Subject *directory);
