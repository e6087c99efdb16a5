/* The header of a classic netCDF file: CDF-1, CDF-2 or CDF-5. Parsing it reads no file.
 *
 * After the header come the fixed variables, each in one piece, and then the records. A record has
 * one index of the first axis of every record variable. All numbers are big-endian. */
#pragma once

#include "h5mount/type.h"

#define MAX_CLASSIC_HEADER_BYTES (64 * MIB)
#define MAX_CLASSIC_ITEMS 100000 /* dimensions, variables, or attributes of one of them */
#define MAX_CLASSIC_NAME_BYTES 1024

typedef struct {
    NumberKind kind; /* NUMBER_OTHER for characters */
    unsigned size;
} ClassicType;

typedef struct {
    const char *name;
    ClassicType type;
    uint64_t count;
    const uint8_t *values; /* as stored */
} ClassicAttribute;

typedef struct ClassicVariable ClassicVariable;

typedef struct {
    const ClassicVariable *variable;
    unsigned axis;
} ClassicUse;

typedef struct {
    const char *name;
    uint64_t number, length;
    bool is_record;
    const ClassicVariable *variable; /* the one of its name that starts with it, or NULL */
    GArray *uses;                    /* of ClassicUse, but for that first axis */
} ClassicDimension;

struct ClassicVariable {
    const char *name;
    uint64_t number, rank;
    ClassicDimension **dimensions;
    GHashTable *attributes; /* ClassicAttribute by name, or NULL for none */
    ClassicType type;
    bool is_record;
    uint64_t begin;
    uint64_t bytes, stated_bytes; /* of one record, if it has records */
};

typedef struct {
    uint64_t dimension_count, variable_count;
    ClassicDimension *dimensions;
    ClassicVariable *variables;
    GHashTable *attributes;
    uint64_t record_count, record_bytes;
    GStringChunk *strings; /* names and values */
} ClassicHeader;

typedef struct {
    const uint8_t *start;
    size_t length; /* of `start` */
    uint64_t file_bytes;
    bool is_salvaged; /* A file that is cut after its header keeps the records that are whole. */
    bool needs_more;  /* Set by a failure that a longer `start` may cure. */
} ClassicInput;

/* In a header that it gives, no two variables overlap, and no offset passes MAX_ELEMENTS. */
ClassicHeader *classic_header_parse(ClassicInput *input, Error *error);
void classic_header_free(ClassicHeader *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassicHeader, classic_header_free)
