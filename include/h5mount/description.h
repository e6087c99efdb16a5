/* What a reader knows about an object or a link, as plain data. Every pointer is owned. */
#pragma once

#include "h5mount/values.h"

/* An object is named by its header's address. This one stands for the root group in a request. */
#define ROOT_ADDRESS 0
#define NO_OFFSET UINT64_MAX
#define MAX_INLINE_BYTES 1024

typedef enum { OBJECT_UNKNOWN, OBJECT_GROUP, OBJECT_DATASET, OBJECT_DATATYPE } ObjectKind;
typedef enum { LAYOUT_COMPACT, LAYOUT_CONTIGUOUS, LAYOUT_CHUNKED, LAYOUT_VIRTUAL } Layout;

typedef struct {
    unsigned id;
    char *name;
} Filter;

/* A stretch of external storage. The last one's size may be UNLIMITED. */
typedef struct {
    char *file;
    uint64_t offset, size;
} ExternalPart;

/* `count` blocks of `block` indices, `stride` apart. One of count and block may be UNLIMITED. */
typedef struct {
    uint64_t start, stride, count, block;
} Pattern;

/* A dataspace selection: everything, or the union of `box_count` disjoint boxes of `rank` patterns
 * each. A regular hyperslab is one box. With several boxes, every pattern's count is 1. */
typedef struct {
    bool all;
    unsigned rank;
    size_t box_count;
    Pattern *patterns;
} Region;

/* The names are as stored, with any %b and %% in them. */
typedef struct {
    char *file;
    char *dataset;
    Region target, source;
} Mapping;

typedef struct {
    ObjectKind kind;
    uint64_t address;
    uint64_t link_count;
    int64_t mtime; /* 0 if none is stored */
    char *fault;   /* why the object or its values cannot be read, or NULL */
    Type *type;    /* NULL for a group, or if `fault` explains its absence */

    /* The rest is for datasets, and is valid only with `has_layout`. */
    bool has_layout;
    bool is_null;
    Shape shape; /* for a virtual dataset's unlimited axis, the least that it can be */
    uint64_t max_dims[MAX_RANK];
    Layout layout;
    uint64_t chunk[MAX_RANK];
    size_t filter_count;
    Filter *filters;
    Buffer fill, fill_heap; /* one element, or empty if the file sets none */
    /* Where allocated contiguous data starts, user block included, if `type` is not variable. */
    uint64_t data_offset;
    uint64_t record_stride; /* there, from one index of the first axis to the next; 0 if packed */
    bool is_swapped; /* There, the bytes of each number are in the reverse of the type's order. */
    Buffer inline_data, inline_heap; /* all elements of a tiny dataset, or empty */
    uint64_t heap_guess;             /* heap bytes per element, erring high; it sizes blocks */
    size_t external_count;
    ExternalPart *externals;
    size_t mapping_count;
    Mapping *mappings;
    Buffer encoded_type; /* virtual: H5Tencode() of the type, to convert its sources to */
} Description;

void description_clear(Description *description);
void description_encode(const Description *description, Buffer *out);
/* Checks all that the front relies on. `is_converted` says that another type than the stored one
 * was asked for. Clear the description whatever the result. */
bool description_decode(Cursor *cursor, bool is_converted, Description *description);

typedef enum { LINK_HARD, LINK_SOFT, LINK_EXTERNAL, LINK_USER_DEFINED } LinkKind;

/* Unlike the above, a link borrows its strings. */
typedef struct {
    const char *name;
    const char *path; /* soft, external */
    const char *file; /* external */
    uint64_t address; /* hard */
    int64_t order;    /* of creation; 0 for all where the group does not track it */
    LinkKind kind;
} Link;

void link_encode(const Link *link, Buffer *out);
bool link_decode(Cursor *cursor, Link *link);
