/* An array is anything with a type and a shape from which boxes can be read: a dataset in any
 * layout, a selection of one, or a table of several. Views know nothing more about it. */
#pragma once

#include "h5mount/object.h"

/* One read, and what the consumer will go on to read, from which the cache is planned. */
typedef struct {
    Job *job;
    Slab want;
    Slab scope;              /* holds `want` */
    uint8_t order[MAX_RANK]; /* in which the scope's axes will be gone through, slowest first */
    bool by_grain;           /* the consumer instead finishes each grain before the next */
    uint64_t budget;         /* bytes of the cache that it may count on */

    uint8_t *out; /* NULL only brings the data into the cache */
    size_t strides[MAX_RANK];
    Buffer *heap; /* gains the variable-length parts */
} Access;

typedef struct Labels Labels;
typedef struct Possession Possession;

typedef struct Array Array;
struct Array {
    Shared shared;
    /* Only array_read() and array_cost() call these. Without `cost`, it follows from the grain. */
    bool (*read)(const Array *array, const Access *access, Error *error);
    uint64_t (*cost)(const Array *array, const Slab *box);
    /* See array_holding(). It may be NULL. */
    Array *(*holding)(const Array *array, size_t *offset, size_t size);
    Type *type; /* never an array type, whose axes are among those of the shape */
    Shape shape;
    uint64_t grain[MAX_RANK]; /* the box that is stored as one piece */
    uint64_t heap_guess;      /* bytes for one element */
    Labels *labels;           /* see labels.h; or NULL */
    Possession *possessions;  /* what is freed with it */
    bool is_cached;           /* else reading ahead gains nothing */
    bool is_resident;         /* reading it takes no time */
    bool is_made_whole;       /* reading any part takes as long as reading all */
    unsigned origin_rank;
    Origin origins[MAX_RANK];
};
DEFINE_SHARED(Array)

/* A dataset with no steps. */
Array *dataset_open(Job *job, const Object *dataset, SourceSet *sources, Error *error);

/* The same for a caller that will read only `needed`, unless that is NULL. One frame of a virtual
 * dataset then does not wait for the thousands of files that hold the others. */
Array *dataset_open_part(Job *job, const Object *dataset, const Slab *needed, SourceSet *sources,
                         Error *error);

/* A compound in which variable-length fields other than these are left empty, so that a bad value
 * in one of them does no harm. NULL if that gains nothing or fails; dataset_open() then does. */
Array *dataset_open_fields(Job *job, const Object *dataset, char *const *fields, SourceSet *sources,
                           Error *error);
/* The same as dataset_open(), but each reference reads as `#` and the address of its target. */
Array *dataset_open_addresses(Job *job, const Object *dataset, SourceSet *sources, Error *error);

/* Decodes all that is stored of it, and fails as a read would at the first fault. */
bool dataset_verify(Job *job, const Object *dataset, SourceSet *sources, Error *error);

/* The same values in a new array, whose labels the caller may still set. */
Array *array_alias(const Array *array);
/* An axis is dropped if `keep` is false for it. */
Array *array_slice(const Array *array, const Slab *slab, const bool *keep);
Array *array_transpose(const Array *array);
Array *array_fields(const Array *array, char *const *names, Error *error);

/* A dataset's present shape, which for a virtual one depends on its sources. It fails only if the
 * error is transient. Faulty sources leave the stored shape. */
bool dataset_find_shape(Job *job, const Object *dataset, SourceSet *sources, Shape *shape,
                        Error *error);

/* One member of the records that array_zip() makes. */
typedef struct {
    const char *name;
    const Array *array;
    const Type *type; /* NULL, or an array type that unfolds to the axes past those of the table */
} ZipColumn;

/* One or more columns as records. Each column starts with the axes of `shape` (EIO if it is
 * shorter; the rest of a longer one is left out), and its further axes make an array member. */
Array *array_zip(const ZipColumn *columns, size_t count, const Shape *shape, Error *error);

/* The cheapest array of the same shape whose elements hold the `size` bytes at `*offset` in each of
 * these, and where they hold them. Reading one column of a table then spares the others. */
Array *array_holding(const Array *array, size_t *offset, size_t size);

/* Reads `access->want`, which must lie within the scope and the shape. It may be empty. */
bool array_read(const Array *array, const Access *access, Error *error);
/* About how many bytes must be decoded to read a box when nothing is cached: all of every grain
 * that it touches, in the datasets underneath. It reads nothing. */
uint64_t array_cost(const Array *array, const Slab *box);

uint64_t array_whole_cost(const Array *array);

/* Prepares to go through the whole array in C order. */
void access_whole(Job *job, Access *access, const Array *array);
/* Reads `access->want` into packed memory. */
bool array_read_packed(const Array *array, Access *access, uint8_t *out, Buffer *heap,
                       Error *error);
/* Reads `count` elements from a position in C order. `out` may be NULL, as in an Access. */
bool array_read_range(Job *job, const Array *array, uint64_t first, uint64_t count, uint8_t *out,
                      Buffer *heap, Error *error);

/* Packed elements of one type, and room for as many of another. */
typedef struct {
    const Type *from, *to;
    const uint8_t *in;
    uint8_t *out;
    size_t count;
    /* The slots of `in` point into it. If `to` is variable, its slots must do so too. */
    Buffer *heap;
    Job *job;
} Batch;

typedef bool Conversion(const void *context, const Batch *batch, Error *error);
/* Takes over `context`, which is freed with g_free(). */
Array *array_convert(const Array *array, const Type *type, Conversion *conversion, void *context);

/* The same with a context that is a Shared value, of which it takes a reference. */
Array *array_convert_with(const Array *array, const Type *type, Conversion *conversion,
                          const void *context);
