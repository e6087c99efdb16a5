/* What the kinds of array share. */
#pragma once

#include "h5mount/compose.h"

#include <errno.h>
#include <string.h>

/* `size` is that of a struct which starts with an Array; `clear` must call array_clear(). The axes
 * of an array type are appended to the shape. */
void *array_new(size_t size, void (*clear)(void *self), const Type *type, const Shape *shape);
void array_clear(void *self);

/* An array that reads from one other. */
typedef struct {
    Array array;
    Array *inner;
} Wrapper;

/* Starts as a copy of `inner` in all but its type, its labels and how it is read. */
void *wrapper_new(size_t size, void (*clear)(void *self), const Array *inner, const Type *type);
void wrapper_clear(void *self);

/* As array_cost(), for a box that leaves out the last axes, which are taken whole. */
uint64_t array_cost_of_rows(const Array *array, const Slab *rows);

/* A cost for a wrapper whose boxes have no simple place in its inner array. */
uint64_t cost_in_proportion(const Array *array, const Slab *box);

/* Gives a wrapper axes that have nothing to do with those of its inner array. */
void array_reshape(Array *array, const Shape *shape);

/* Makes packed elements that follow one another, for an array of one axis. */
typedef bool RunReader(const Array *array, const Access *access, Span run, uint8_t *out,
                       Error *error);
bool access_read_runs(const Array *array, const Access *access, RunReader *read, Error *error);

/* Adds an axis that is read whole and fastest. */
void access_append_axis(Access *access, uint64_t length, size_t stride);
/* Copies `part` of what is wanted out of `data`, which holds the slab `held` in C order. With
 * `heap` NULL its slots are empty, or point into the heap of the access already. */
void access_copy(const Array *array, const Access *access, const Slab *part, const Slab *held,
                 const uint8_t *data, const uint8_t *heap);
/* Sets all that is wanted to the dataset's fill value. */
void access_fill(const Array *array, const Access *access, const Description *description);

/* `typed` is the dataset itself, or the same from object_get_as() with `encoded_type`. */
Array *stored_new(Job *job, const Object *dataset, const Object *typed, const Buffer *encoded_type,
                  bool missing_is_fill, SourceSet *sources, Error *error);
/* With `needed`, only the sources of that part are opened, and only that part may be read. */
Array *virtual_open(Job *job, const Object *dataset, const Slab *needed, bool missing_is_fill,
                    SourceSet *sources, Error *error);

/* Fails unless its values are numbers or enums. */
bool array_check_numbers(const Array *array, Error *error);
/* Fails with CAUSE_TOO_LARGE if the heap of the access has passed the limit of its job. */
bool access_check_heap(const Access *access, Error *error);
