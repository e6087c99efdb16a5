/* Types for what values mean, which HDF5 itself has no word for: a value that may be missing, an
 * instant, a duration and a category. They never come from a reader.
 *
 * Each constructor returns a new reference to a finished type, and takes its own references to the
 * types that it is given. Those with an Error fail only past the limits on size and nesting. */
#pragma once

#include "h5mount/values.h"

/* The ticks of an instant or a duration that is missing, as NumPy's NaT. */
#define MISSING_TICKS INT64_MIN
#define MAX_TICK_DECIMALS 18

/* The base, and then a byte that is 0 if the value is missing. The base is neither a compound nor
 * an array, and even a missing value's slots must be sound; zeros are. */
Type *type_new_optional(const Type *base, Error *error);
/* A string of any length: one slot. */
Type *type_new_string(void);
/* A list of any length, which prints as a JSON array: one slot. */
Type *type_new_sequence(const Type *base, Error *error);
/* `rank` axes of `base` as one element, which is several columns in a table. */
Type *type_new_array(const Type *base, const uint64_t *dims, unsigned rank, Error *error);
/* One byte that must be 0 or 1: h5py's enum of FALSE and TRUE. */
Type *type_new_boolean(void);
bool type_is_boolean(const Type *type);

/* Both are an int64_t of ticks in host byte order. A duration uses only `decimals`. */
Type *type_new_instant(TimeScale scale);
Type *type_new_duration(unsigned decimals);

#define SHORT_LABEL_BYTES 32

/* What the codes of a category stand for. It never changes. */
struct Categories {
    Values labels;
    uint64_t count;
    uint64_t width; /* the longest cell of any label, in any dialect */
    /* If every label is short and the same in every dialect, SHORT_LABEL_BYTES for each: its text,
     * with the length in the last byte. Otherwise NULL. */
    uint8_t *printed;
    Buffer room;            /* that holds it */
    bool is_only_for_speed; /* The producer has plain values, so their order here means nothing. */
};

/* An int32_t code in host byte order, which is negative if the value is missing. Whoever makes the
 * codes must have checked that they are below the number of labels. The labels, which this takes
 * over whatever the result, may have any type but a compound or an array. Each is printed once,
 * here, so a category is also the fast way to show a few values many times. */
Type *type_new_category(Values *labels, Error *error);

/* One element. */
typedef struct {
    const Type *type; /* NULL if the value is missing */
    const uint8_t *data, *heap;
} Datum;

/* What is left of a value without its optional and category types. It borrows from the arguments.
 */
Datum datum_resolve(const Type *type, const uint8_t *data, const uint8_t *heap);
/* The type that datum_resolve() gives for every value that is not missing. */
const Type *type_resolved(const Type *type);
bool type_can_be_missing(const Type *type);
