/* Writes Thrift's compact protocol, in which Parquet describes itself.
 *
 * Numbers are written with as many bytes as the largest of their type could need, which the
 * protocol allows. The length of a structure then does not depend on its values. */
#pragma once

#include "h5mount/buffer.h"

#include <string.h>

typedef enum {
    THRIFT_TRUE = 1,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I32 = 5,
    THRIFT_I64,
    THRIFT_BINARY = 8,
    THRIFT_LIST,
    THRIFT_STRUCT = 12
} ThriftType;

#define THRIFT_UNKNOWN_FIELD 63 /* No reader knows it, so every reader skips it. */
#define THRIFT_I32_BYTES 5
#define THRIFT_I64_BYTES 9 /* enough for 62 bits */

static inline void put_varint(uint64_t value, unsigned least_bytes, Buffer *out) {
    for (unsigned count = 1; value > INT8_MAX || count < least_bytes; count++, value >>= 7)
        buffer_put_char(out, (char)(value | 0x80));
    buffer_put_char(out, (char)value);
}

/* This is the long form, which need not know the field before. */
static inline void thrift_field(unsigned field, ThriftType type, Buffer *out) {
    buffer_put_char(out, (char)type);
    put_varint(2 * (uint64_t)field, 1, out);
}

/* For a value that is the same wherever the structure is written. */
static inline void thrift_constant(unsigned field, uint64_t value, Buffer *out) {
    thrift_field(field, THRIFT_I32, out);
    put_varint(2 * value, 1, out);
}

static inline void thrift_number(unsigned field, ThriftType type, uint64_t value, Buffer *out) {
    thrift_field(field, type, out);
    put_varint(2 * value, type == THRIFT_I32 ? THRIFT_I32_BYTES : THRIFT_I64_BYTES, out);
}

static inline void thrift_text(const char *text, Buffer *out) {
    put_varint(strlen(text), 1, out);
    buffer_put_text(out, text);
}

static inline void thrift_list(unsigned field, ThriftType item, uint64_t count, Buffer *out) {
    enum { LONG_LIST = 15 };
    thrift_field(field, THRIFT_LIST, out);
    buffer_put_char(out, (char)(MIN(count, LONG_LIST) << 4 | item));
    if (count >= LONG_LIST)
        put_varint(count, 1, out);
}

/* Ends `count` structures. */
static inline void thrift_end(unsigned count, Buffer *out) {
    while (count-- > 0)
        buffer_put_char(out, 0);
}
