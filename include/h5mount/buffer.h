/* Growing byte buffers, and a bounds-checked cursor that reads them back. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zero-initialise. GByteArray would do, but for its 4 GiB limit and lack of a reserve call. */
typedef struct {
    uint8_t *data;
    size_t length;
    size_t capacity;
    atomic_uint_least64_t *account; /* which includes its capacity; or NULL */
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);
/* It does nothing if the buffer has an account, or `account` is NULL. */
void buffer_count_in(Buffer *buffer, atomic_uint_least64_t *account);
void buffer_clear(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

/* Makes room for `extra` more bytes and returns where they go. The length is unchanged. */
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t extra) {
    if (!buffer->data || buffer->capacity - buffer->length < extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_put_char(Buffer *buffer, char c) {
    *buffer_reserve(buffer, 1) = (uint8_t)c;
    buffer->length++;
}

static inline void buffer_put(Buffer *buffer, const void *bytes, size_t length) {
    if (length == 0)
        return;
    memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
}

void buffer_put_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The wire forms, in host byte order: both ends run on one machine. */
void wire_put_number(Buffer *buffer, uint64_t value);
void wire_put_bytes(Buffer *buffer, const void *bytes, size_t length);
void wire_put_string(Buffer *buffer, const char *text); /* NULL goes as "" */

/* After the first bad read, `failed` stays set and every read gives zero or empty. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} Cursor;

uint64_t wire_number(Cursor *cursor);
uint64_t wire_number_upto(Cursor *cursor, uint64_t most);
/* A count of items that each take at least `item_bytes` of what is left. */
size_t wire_count(Cursor *cursor, size_t item_bytes);
/* These two point into the cursor's memory, and are never NULL. */
const uint8_t *wire_bytes(Cursor *cursor, size_t *length);
const char *wire_string(Cursor *cursor);
/* Appends a wire_put_bytes() item to `into`. */
void wire_copy_bytes(Cursor *cursor, Buffer *into);
