/* An HDF5 datatype as plain data. Types are immutable once finished, and shared by count. */
#pragma once

#include "h5mount/buffer.h"
#include "h5mount/error.h"
#include "h5mount/shape.h"

#include <stdatomic.h>

typedef enum { ORDER_LITTLE, ORDER_BIG, ORDER_VAX } ByteOrder;

/* Layouts that fill their bytes and have a fast path, in either byte order. */
typedef enum {
    NUMBER_OTHER,
    NUMBER_I8,
    NUMBER_U8,
    NUMBER_I16,
    NUMBER_U16,
    NUMBER_I32,
    NUMBER_U32,
    NUMBER_I64,
    NUMBER_U64,
    NUMBER_F16,
    NUMBER_BF16,
    NUMBER_F32,
    NUMBER_F64,
} NumberKind;

#define MAX_NUMBER_BYTES 256
#define MAX_EXPONENT_BITS 20

/* Bit positions count from the least significant bit of the whole element, as in libhdf5. */
typedef struct {
    NumberKind kind; /* set by type_finish() */
    ByteOrder order;
    bool is_float;
    bool is_signed;
    bool implied_bit; /* the mantissa's leading 1 is not stored */
    unsigned size;    /* bytes; set by type_finish() */
    unsigned offset, precision;
    unsigned sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits;
    uint64_t exponent_bias;
} NumberFormat;

typedef enum {
    TYPE_INTEGER,
    TYPE_BITFIELD,
    TYPE_TIME,
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_OPAQUE,
    TYPE_ENUM,     /* base: an integer of the same size */
    TYPE_COMPOUND, /* also a native complex number, with the members r and i */
    TYPE_ARRAY,
    /* The next three start with a slot that points into a heap: see values.h. */
    TYPE_VARSTRING,
    TYPE_REFERENCE, /* the heap holds the target's text */
    TYPE_SEQUENCE,
    /* The rest are never on the wire, and their values can be missing: see logical.h. */
    TYPE_OPTIONAL,
    TYPE_INSTANT,
    TYPE_DURATION,
    TYPE_CATEGORY,
} TypeClass;

typedef enum { PAD_NULL_TERMINATED, PAD_NULLS, PAD_SPACES } StringPad;

typedef enum {
    CALENDAR_GREGORIAN, /* also before it was introduced, as in ISO 8601 and NumPy */
    CALENDAR_STANDARD,  /* Julian until October 1582, and Gregorian from then on */
    CALENDAR_JULIAN,
    CALENDAR_NO_LEAP,
    CALENDAR_ALL_LEAP,
    CALENDAR_360_DAY,
} Calendar;

/* What the ticks of an instant or a duration count. */
typedef struct {
    unsigned decimals; /* A tick is 10^-decimals seconds. */
    int64_t epoch;     /* the seconds from the calendar's 1970-01-01T00:00:00 to tick 0 */
    Calendar calendar;
    bool is_utc; /* A time zone was stored, so the text ends in Z. */
    /* The zone in which a step's times are meant, like Europe/Oslo or +01:00. Empty means UTC. */
    char zone[48];
} TimeScale;

typedef struct Type Type;
typedef struct Categories Categories;

typedef struct {
    char *name;
    size_t offset;  /* compound */
    Type *type;     /* compound */
    uint8_t *value; /* enum: the bytes as stored */
} Member;

/* A type owns everything that it points to, as g_malloc() memory or a reference. */
struct Type {
    atomic_uint references;
    TypeClass class;
    size_t size;
    NumberFormat number;
    StringPad pad;
    char *tag;      /* opaque: what its writer says that it holds, or NULL */
    Type *base;     /* enum, array, sequence, optional */
    unsigned rank;  /* array */
    uint64_t *dims; /* array */
    size_t member_count;
    Member *members;        /* an enum's get sorted by value */
    TimeScale time;         /* instant, duration */
    Categories *categories; /* category */

    /* Set by type_finish(). */
    bool variable; /* some part of it lives in a heap */
    unsigned depth;
    size_t footprint; /* bytes of memory, for cache accounting */
};

Type *type_new(TypeClass class, size_t size);
/* Makes an unfinished compound larger by one member. */
void type_append_member(Type *type, const char *name, const Type *member);
/* Checks a type whose children are finished against itself and the limits. */
bool type_finish(Type *type, Error *error);
Type *type_ref(const Type *type);
void type_unref(Type *type);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, type_unref)

/* A finished type in host byte order. `kind` is not NUMBER_OTHER. */
Type *type_new_number(NumberKind kind);

static inline bool type_is_number(const Type *type) {
    return type->class <= TYPE_FLOAT;
}

static inline bool type_is_slot(const Type *type) {
    return type->class >= TYPE_VARSTRING && type->class <= TYPE_SEQUENCE;
}

static inline bool type_is_string(const Type *type) {
    return type->class == TYPE_STRING || type->class == TYPE_VARSTRING;
}

static inline bool type_has_ticks(const Type *type) {
    return type->class == TYPE_INSTANT || type->class == TYPE_DURATION;
}

/* The type under any array types. Their axes are appended to `shape`; NULL if they do not fit. */
const Type *type_unfold(const Type *type, Shape *shape);
/* The label of an enum value, or NULL. */
const char *type_enum_label(const Type *type, const uint8_t *value);
bool type_equal(const Type *a, const Type *b);

void type_encode(const Type *type, Buffer *out);
/* NULL, with the cursor failed, if the bytes are not a sound type. */
Type *type_decode(Cursor *cursor);
