/* Values to characters, by the rules of h5mount(7). Pure. A `heap` is as in values.h. */
#pragma once

#include "h5mount/logical.h"
#include "h5mount/pickle.h"

typedef struct {
    bool is_tsv;
    bool has_header;
    bool guards_formulas;
    bool is_aligned; /* Columns have a fixed width, and spaces between them. */
} Dialect;

/* How the lines of an array start. */
typedef struct {
    const Origin *origins; /* Each line starts with these indices. */
    unsigned origin_count;
    const char *title; /* for a header over values that have no fields, or NULL */
} Headings;

typedef struct {
    size_t offset;
    const Type *type; /* neither a compound nor an array */
    size_t width;     /* only in an aligned dialect */
} Column;

/* How the elements of an array become lines. The text of an element depends only on its value and
 * its position, so any range can be written or measured by itself. */
typedef struct {
    Dialect dialect;
    Type *type;
    Shape shape;
    uint64_t line_length; /* in elements */
    size_t column_count;
    Column *columns;
    unsigned label_count; /* each line starts with these indices */
    Origin labels[MAX_RANK];
    Buffer header;
    uint64_t element_width;  /* the most for one element, but for what its heap entries add */
    uint64_t element_effort; /* to print one, beyond the usual, as the bytes that take as long to
                                decode */
    uint64_t aligned_width;  /* of one element, with a space or newline after each cell */
} Lines;

/* `type` is not an array type. Clear the lines whatever the result. */
bool lines_init(Lines *lines, Dialect dialect, const Type *type, const Shape *shape,
                Headings headings, Error *error);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* Packed elements, the first of which is at position `first` in C order. */
typedef struct {
    uint64_t first, count;
    const uint8_t *data, *heap;
} Elements;

void lines_put(const Lines *lines, Elements elements, Buffer *out);
uint64_t lines_measure(const Lines *lines, Elements elements);

/* For an aligned dialect: the same as lines_put(), and where the text of an element starts. */
void aligned_put(const Lines *lines, Elements elements, Buffer *out);
uint64_t aligned_offset(const Lines *lines, uint64_t position);

/* The bytes of a string of either kind, less any padding. */
const uint8_t *text_of_string(const Type *type, const uint8_t *value, const uint8_t *heap,
                              size_t *length);
/* Whether the value is one string that starts so, in any case of letters. */
bool values_start_with(const Values *values, const char *start);
/* An attribute's value as an extended attribute. Stops soon after `most` bytes. */
bool text_put_attribute(const Values *values, size_t most, Buffer *out, Error *error);
/* Writes a list of single characters as one string. False if the values are no such list. */
bool text_put_characters(const Values *values, Buffer *out);
/* Like `compound{a:int32le,b:float64le[3]}`. */
void text_put_type(const Type *type, Buffer *out);

/* Compact JSON. */
void json_put_text(const void *bytes, size_t length, Buffer *out);
void json_put_key(const char *name, Buffer *out);
void json_put_element(const Type *type, const uint8_t *value, const uint8_t *heap, Buffer *out);
void json_put_values(const Values *values, Buffer *out);

/* A value that has been resolved, as a double. It is NaN if it is missing or is no number. */
double datum_number(Datum datum);
/* The same, but exact for every 64-bit integer. */
long double datum_exact(Datum datum);
/* Its text as a cell would have it, without quotes or escapes. */
void datum_put_plain(Datum datum, Buffer *out);
/* A bound on the length of that text, for a type that is not variable. */
uint64_t text_most_bytes(const Type *type);
/* That text for one of the values, in C order. The caller frees it. */
char *values_text_at(const Values *values, uint64_t position);
/* The ticks of a duration, or those of an instant counted from 1970. NumPy and Parquet are
 * Gregorian at all times, so a Julian date keeps its name and not its day. False if the ticks
 * overflow, or no Gregorian date has that name. */
bool ticks_since_1970(const Type *type, const uint8_t *value, int64_t *ticks);
/* The text of an instant or a duration that is not missing. */
void put_ticks(const Type *type, const uint8_t *value, Buffer *out);
uint64_t ticks_in_second(unsigned decimals);

/* A pickled value as a cell would have it, without quotes. EIO if it is not plain data. */
bool pickle_put_text(const Pickle *pickle, PickleNode node, Buffer *out, Error *error);
/* None and NaN. */
bool pickle_is_missing(const Pickle *pickle, PickleNode node);

/* One column of a record, under its name in a header. */
typedef struct {
    char *name;
    size_t offset;
    const Type *type; /* neither a compound nor an array; borrowed */
} Leaf;

/* An array of Leaf. A type with no fields is one leaf called `title`. EIO past the header's limit,
 * or past `most` of them. */
GArray *leaves_of(const Type *type, const char *title, size_t most, Error *error);
bool columns_fit(uint64_t count, size_t most, Error *error);
/* Whether its values are numbers to compute with, and not labels or times. */
bool leaf_is_numeric(const Leaf *leaf);
/* The leaf of each of `count` elements that lie `stride` apart. What is missing gives NaN. */
void leaf_to_doubles(const Leaf *leaf, const uint8_t *elements, size_t stride, size_t count,
                     double *out);
