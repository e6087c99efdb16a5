/* Many arrays as one, and what it takes to make them alike. */
#pragma once

#include "h5mount/coming.h"
#include "h5mount/compose.h"

/* Any thread may call it, at any time. It must give the same values each time. */
typedef Array *PartOpener(Job *job, const void *context, uint64_t part, Error *error);

/* All of it is borrowed. */
typedef struct {
    const Array *model; /* one of the parts, which all have its type and its other axes */
    unsigned axis;
    bool adds_axis; /* Each part is one index of a new first axis. */
    GArray *starts; /* the uint64_t at which each part starts, and then the whole length */
    PartOpener *open;
    const char *(*name)(const void *context, uint64_t part); /* for an error */
    const void *context;                                     /* a Shared value */
    ComingFile (*file)(const void *context, uint64_t part);  /* NULL unless parts are files */
} Concatenation;

/* The parts end to end. It opens one only to read from it, so there can be any number of them. */
Array *array_concat(const Concatenation *parts);

/* A type that holds the values of both, as NumPy and pandas would choose it. Records are matched by
 * the names of their fields, and a field that one lacks may be missing. EIO if there is none. */
Type *type_unify(const Type *a, const Type *b, Error *error);
/* The same, but times that share no type become text. */
Type *type_unify_to_show(const Type *a, const Type *b, Error *error);
/* The values in a type that type_unify() has made of theirs. One that it cannot hold exactly gives
 * EIO when it is read. */
Array *array_cast(const Array *array, const Type *type);

/* Whether both have the same shape and show the same values, whatever their types. With `rounds`,
 * floats may differ as by rounding to float32, if that is under 1% of their spacing. */
bool arrays_agree(Job *job, const Array *a, const Array *b, bool rounds, bool *are_equal,
                  Error *error);
/* Whether two values of an array are the same. */
bool array_has_repeats(Job *job, const Array *array, bool *repeats, Error *error);

/* Another order for one axis. */
typedef struct Shuffle Shuffle;
DEFINE_SHARED(Shuffle)

/* The order in which the labels `own` agree with `wanted`. It is left NULL if they do so already,
 * if they are other labels, and if they repeat. */
bool shuffle_find(Job *job, const Array *wanted, const Array *own, bool rounds, Shuffle **shuffle,
                  Error *error);
Array *array_shuffle(const Array *array, unsigned axis, const Shuffle *shuffle);
