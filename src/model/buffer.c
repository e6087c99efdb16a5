#include "h5mount/buffer.h"

#include <malloc.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_BUFFER_BYTES (8 << 20) /* From here on, malloc gives it a mapping of its own. */

/* A fault for each small page takes longer than whatever fills it. The advice covers the whole
 * mapping, since one that is split cannot be moved when it grows. */
static void prefer_huge_pages(uint8_t *data) {
    size_t lead = (uintptr_t)data % (uintptr_t)sysconf(_SC_PAGESIZE);
    madvise(data - lead, lead + malloc_usable_size(data), MADV_HUGEPAGE);
}

void buffer_grow(Buffer *buffer, size_t extra) {
    size_t needed = MAX(buffer->length + extra, 64);
    size_t capacity = MAX(needed, buffer->capacity + buffer->capacity / 2);
    if (buffer->account)
        *buffer->account += capacity - buffer->capacity;
    buffer->capacity = capacity;
    buffer->data = g_realloc(buffer->data, buffer->capacity);
    if (buffer->capacity >= HUGE_BUFFER_BYTES)
        prefer_huge_pages(buffer->data);
}

void buffer_count_in(Buffer *buffer, atomic_uint_least64_t *account) {
    if (!buffer->account && (buffer->account = account))
        *account += buffer->capacity;
}

void buffer_clear(Buffer *buffer) {
    if (buffer->account)
        *buffer->account -= buffer->capacity;
    g_free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_put_text(Buffer *buffer, const char *text) {
    buffer_put(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    buffer_put_text(buffer, text);
}

void wire_put_number(Buffer *buffer, uint64_t value) {
    buffer_put(buffer, &value, sizeof value);
}

void wire_put_bytes(Buffer *buffer, const void *bytes, size_t length) {
    wire_put_number(buffer, length);
    buffer_put(buffer, bytes, length);
}

void wire_put_string(Buffer *buffer, const char *text) {
    if (!text)
        text = "";
    wire_put_bytes(buffer, text, strlen(text) + 1);
}

static uint64_t require(Cursor *cursor, bool sound, uint64_t value) {
    cursor->failed |= !sound;
    return cursor->failed ? 0 : value;
}

uint64_t wire_number(Cursor *cursor) {
    uint64_t value = 0;
    if (!require(cursor, cursor->left >= sizeof value, 1))
        return 0;
    memcpy(&value, cursor->at, sizeof value);
    cursor->at += sizeof value;
    cursor->left -= sizeof value;
    return value;
}

uint64_t wire_number_upto(Cursor *cursor, uint64_t most) {
    uint64_t value = wire_number(cursor);
    return require(cursor, value <= most, value);
}

size_t wire_count(Cursor *cursor, size_t item_bytes) {
    uint64_t count = wire_number(cursor);
    return require(cursor, count <= cursor->left / item_bytes, count);
}

const uint8_t *wire_bytes(Cursor *cursor, size_t *length) {
    *length = wire_count(cursor, 1);
    if (*length == 0)
        return (const uint8_t *)"";
    const uint8_t *bytes = cursor->at;
    cursor->at += *length;
    cursor->left -= *length;
    return bytes;
}

const char *wire_string(Cursor *cursor) {
    size_t length = 0;
    const char *text = (const char *)wire_bytes(cursor, &length);
    return require(cursor, length > 0 && strnlen(text, length) == length - 1, 1) ? text : "";
}

void wire_copy_bytes(Cursor *cursor, Buffer *into) {
    size_t length = 0;
    const uint8_t *bytes = wire_bytes(cursor, &length);
    buffer_put(into, bytes, length);
}
