/* Elements in memory, and the heap that holds their variable-length parts.
 *
 * An element keeps the size and member offsets that libhdf5 gives it in memory. The first 8 bytes
 * of a variable-length string, sequence or reference are its slot: 0 when it is empty, else one
 * more than the heap offset of an entry. An entry is an 8-byte count and then that many bytes, or
 * base elements. Entries lie unpadded in the order of a depth-first walk, each before its children.
 */
#pragma once

#include "h5mount/type.h"

#define SLOT_BYTES 8

/* Appends an entry and returns its slot value. With `items` NULL the items are left unset. */
uint64_t heap_add(Buffer *heap, const void *items, uint64_t count, size_t item_size);
/* The items that a slot points to. */
const uint8_t *heap_items(const uint8_t *heap, const uint8_t *slot, uint64_t *count);

/* Whether the slots of `count` elements describe exactly this heap. */
bool values_check(const Type *type, const uint8_t *data, uint64_t count, const Buffer *heap);
/* Copies what one element's slots point to from `from` to `to`, and repoints them. */
void values_rehome(const Type *type, uint8_t *element, const uint8_t *from, Buffer *to);

/* A small array held whole: an attribute or a fill value. */
typedef struct {
    Type *type;
    Shape shape;
    bool is_null; /* a null dataspace: rank 0 and no element */
    Buffer data;
    Buffer heap;
} Values;

uint64_t values_count(const Values *values);
void values_clear(Values *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Values, values_clear)

void values_encode(const Values *values, Buffer *out);
bool values_decode(Cursor *cursor, Values *values);
