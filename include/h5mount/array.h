/* An array is anything with a type and a shape from which boxes can be read: a dataset in any
 * layout, a selection of one, or a table of several. Views know nothing more about it. */
#pragma once

#include "h5mount/object.h"

/* One read, and what the consumer will go on to read, from which the cache is planned. */
typedef struct {
    Slab want;
    Slab scope;              /* holds `want` */
    uint8_t order[MAX_RANK]; /* in which the scope's axes will be gone through, slowest first */
    bool by_grain;           /* the consumer instead finishes each grain before the next */
    uint64_t budget;         /* bytes of the cache that it may count on */

    uint8_t *out; /* NULL only brings the data into the cache */
    size_t strides[MAX_RANK];
    Buffer *heap; /* gains the variable-length parts */
} Access;

typedef struct Array Array;
struct Array {
    Shared shared;
    bool (*read)(const Array *array, const Access *access, Error *error);
    Type *type; /* never an array type, whose axes are among those of the shape */
    Shape shape;
    uint64_t grain[MAX_RANK]; /* the box that is stored as one piece */
    uint64_t heap_guess;      /* bytes for one element */
    uint64_t heap_floor;      /* bytes that any element may have without the file holding them */
    bool is_cached;           /* else reading ahead gains nothing */
    bool is_resident;         /* reading it takes no time */
    bool is_text_only;        /* its values have no stored form */
    bool is_labelled;         /* each line of text starts with its origin */
    unsigned origin_rank;
    Origin origins[MAX_RANK];
};
DEFINE_SHARED(Array)

/* Both add the files that they rest on to `sources`. `steps` is like "0:10@T", or NULL. ENOENT if
 * the steps do not fit. */
Array *array_of_dataset(const Object *dataset, const char *steps, SourceSet *sources, Error *error);
Array *array_of_table(const Object *group, const char *steps, SourceSet *sources, Error *error);

/* A dataset's present shape, which for a virtual one depends on its sources. */
Shape dataset_shape(const Object *dataset, SourceSet *sources);

/* Prepares to go through the whole array in C order. */
void access_whole(Access *access, const Array *array);
/* Reads `access->want` into packed memory. */
bool array_read_packed(const Array *array, Access *access, uint8_t *out, Buffer *heap,
                       Error *error);
/* Reads `count` elements from a position in C order. `out` may be NULL, as in an Access. */
bool array_read_range(const Array *array, uint64_t first, uint64_t count, uint8_t *out,
                      Buffer *heap, Error *error);

/* Turns `count` packed elements of one type into those of another. */
typedef void Conversion(const void *context, const Type *from, const uint8_t *in, const Type *to,
                        uint8_t *out, size_t count);
/* Takes over `context`, which is freed with g_free(). */
Array *array_convert(const Array *array, const Type *type, Conversion *conversion, void *context);
