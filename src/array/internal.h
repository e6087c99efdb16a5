/* What the kinds of array share. */
#pragma once

#include "h5mount/compose.h"

#include <errno.h>
#include <string.h>

/* `size` is that of a struct which starts with an Array; `clear` must call array_clear(). The axes
 * of an array type are appended to the shape. */
void *array_new(size_t size, void (*clear)(void *self), const Type *type, const Shape *shape);
void array_clear(void *self);

/* Both tie something to the life of an array, and give it back. The first takes it over, and the
 * second takes a reference to a Shared value. Both take NULL. */
void *array_own(Array *array, void *thing, GDestroyNotify release);
void *array_keep(Array *array, const void *shared);

/* A list that lives as long as the array. */
GArray *array_own_list(Array *array, GArray *list);

typedef bool ArrayReader(const Array *array, const Access *access, Error *error);

/* An array that reads from one other. */
typedef struct {
    Array array;
    Array *inner;
} Wrapper;

/* Starts as a copy of `inner` in all but its type, its labels and how it is read. */
void *wrapper_new(size_t size, const Array *inner, const Type *type, ArrayReader *read);

static inline const Array *inner_of(const Array *wrapper) {
    return ((const Wrapper *)wrapper)->inner;
}

/* As array_convert(), for a context that is freed in another way. */
Array *array_convert_owning(const Array *array, const Type *type, Conversion *conversion,
                            void *context, GDestroyNotify release);

/* As array_cost(), for a box that leaves out the last axes, which are taken whole. */
uint64_t array_cost_of_rows(const Array *array, const Slab *rows);
/* An Array.cost that counts all of every grain that the box touches. */
uint64_t cost_in_grains(const Array *array, const Slab *box);

/* A cost for a wrapper whose boxes have no simple place in its inner array. */
uint64_t cost_in_proportion(const Array *array, const Slab *box);

/* Gives a wrapper axes that have nothing to do with those of its inner array. */
void array_reshape(Array *array, const Shape *shape);

/* Some of what is wanted, along one axis. */
typedef struct {
    Span positions; /* in C order */
    uint8_t *out;
    size_t stride;
} Line;

typedef bool LineReader(const void *context, const Access *access, Line line, Error *error);
/* Serves a read line by line. With `in_runs`, the positions of each follow one another. */
bool access_read_lines(const Array *array, const Access *access, bool in_runs, LineReader *read,
                       const void *context, Error *error);

/* Has `part` want, on one axis, what `whole` wants in [low, high), counted from `low`. Its output
 * is the place of that in the whole's. False if there is nothing. */
bool access_clip(Access *part, const Access *whole, unsigned axis, uint64_t low, uint64_t high);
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

/* How many indices it has on each axis. */
Shape slab_shape(const Slab *slab);
/* As slab_at(), for a position among the slab's own elements. */
uint64_t slab_part_at(Slab *part, const Slab *slab, uint64_t first, uint64_t most);

static inline Datum values_datum(const Values *values, uint64_t position) {
    return datum_resolve(values->type, values->data.data + position * values->type->size,
                         values->heap.data);
}

/* A finished record of these, packed in their order. */
Type *record_of(const Member *members, size_t count, Error *error);

static inline bool is_native(const Type *type, NumberKind kind) {
    return type_is_number(type) && type->number.kind == kind &&
           type->number.order == (G_BYTE_ORDER == G_BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE);
}

/* Fails unless its values are numbers or enums. */
bool array_check_numbers(const Array *array, Error *error);
/* Fails with CAUSE_TOO_LARGE if the heap of the access has passed the limit of its job. */
bool access_check_heap(const Access *access, Error *error);
