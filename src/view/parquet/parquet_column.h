/* One column of a Parquet file: its type, and its pages. The numbers are those of parquet.thrift.
 */
#pragma once

#include "h5mount/text.h"

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_FLOAT = 4,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED_BYTES
} Physical;
typedef enum { ENCODING_PLAIN, ENCODING_RLE = 3, ENCODING_DICTIONARY = 8 } Encoding;

/* How a value is written. AS_TEXT takes the text of its cell in the CSV. */
typedef enum { AS_BOOLEAN, AS_NUMBER, AS_TIMESTAMP, AS_DECIMAL, AS_BYTES, AS_TEXT } Form;

#define DECIMAL_BYTES 9 /* The 19 digits of 64 bits need that many by Parquet's rule. */
#define DECIMAL_DIGITS 21

typedef struct {
    char *name;
    Leaf leaf;
    unsigned depth;    /* of lists around the values */
    const Type *item;  /* within those lists */
    const Type *value; /* the same, resolved */
    bool is_nullable;
    bool nan_is_null;
    char *encoding;    /* for AS_TEXT: from which it is converted, or NULL */
    bool is_binary;    /* for AS_TEXT: it is known to hold bytes that are not UTF-8 */
    bool is_unchecked; /* Only its values can tell that. */
    Form form;
    Physical physical;
    NumberKind kind;   /* for AS_NUMBER: what it widens to */
    unsigned decimals; /* for AS_TIMESTAMP: 3, 6 or 9 */
    uint64_t width;    /* the most bytes for one value, or 0 if there is no such bound */
    /* For a category of few labels: its dictionary page, which starts every chunk. */
    Buffer dictionary;
    unsigned code_bytes;
} ParquetColumn;

/* What the producer says of a column. */
typedef struct {
    bool nan_is_missing;
    const char *encoding, *name_encoding; /* Each may be NULL. */
} Declared;

/* What only writing a chunk shows. */
typedef struct {
    uint64_t entries; /* its values and its empty lists */
    uint64_t bytes;
    bool is_binary;
} ChunkFacts;

/* `group_rows` is the length of a row group. Clear the column whatever the result. */
bool parquet_column_init(ParquetColumn *column, const Leaf *leaf, Declared declared,
                         uint64_t group_rows, Error *error);
void parquet_column_clear(void *self);
/* Writes 1 + 2 * depth elements of the schema, whose length `is_binary` does not change. */
void parquet_put_schema(const ParquetColumn *column, bool is_binary, Buffer *out);

/* The length of a chunk of so many rows, if the column has a width. */
uint64_t parquet_chunk_bytes(const ParquetColumn *column, uint64_t rows);
/* Writes the pages of one chunk, padded to that length if the column has a width. The column's
 * values start at `rows.data`, and lie `stride` apart. */
bool parquet_put_chunk(const ParquetColumn *column, Elements rows, size_t stride, ChunkFacts *facts,
                       Buffer *out, Error *error);
/* Whether its values need no converting, are never missing, and have a width. */
bool parquet_is_plain(const ParquetColumn *column);
/* Some of the bytes that parquet_put_chunk() writes for such a column. */
void parquet_copy_plain(const ParquetColumn *column, Elements rows, size_t stride, uint64_t offset,
                        size_t length, uint8_t *out);
/* The facts alone, which for some columns takes much less time. */
bool parquet_study_chunk(const ParquetColumn *column, Elements rows, size_t stride,
                         ChunkFacts *facts, Error *error);
bool parquet_put_dictionary(ParquetColumn *column, Error *error);

/* A declared encoding as iconv names it. NULL if it is none, is unknown, or needs no converting. */
char *parquet_encoding_to_convert(const char *declared);
/* The name of a column in UTF-8. Its declared encoding may be NULL. */
char *parquet_name(const char *name, const char *declared);

/* Whether any of these strings of a fixed width is not UTF-8. */
bool strings_are_binary(const Type *type, Elements rows, size_t stride);

/* Writes the texts of one page. Zero-initialise. */
typedef struct {
    GIConv converter;
    bool is_binary; /* Some text was not UTF-8. */
} TextWriter;

bool text_writer_put(TextWriter *writer, const char *encoding, Datum datum, Buffer *out,
                     Error *error);
void text_writer_clear(TextWriter *writer);
