#include "h5mount/values.h"

#include <string.h>

static uint64_t load(const uint8_t *at) {
    uint64_t value = 0;
    memcpy(&value, at, sizeof value);
    return value;
}

static size_t item_size_of(const Type *type) {
    return type->class == TYPE_SEQUENCE ? type->base->size : 1;
}

uint64_t heap_add(Buffer *heap, const void *items, uint64_t count, size_t item_size) {
    if (count == 0)
        return 0;
    uint64_t slot = heap->length + 1;
    uint8_t *place = buffer_reserve(heap, sizeof count + count * item_size);
    heap->length += sizeof count + count * item_size;
    memcpy(place, &count, sizeof count);
    if (items)
        memcpy(place + sizeof count, items, count * item_size);
    return slot;
}

const uint8_t *heap_items(const uint8_t *heap, const uint8_t *slot, uint64_t *count) {
    uint64_t at = load(slot);
    *count = at ? load(heap + at - 1) : 0;
    return at ? heap + at - 1 + sizeof *count : (const uint8_t *)"";
}

static bool check_elements(const Type *type, const uint8_t *data, uint64_t count,
                           const Buffer *heap, size_t *used);

static bool check_slot(const Type *type, const uint8_t *slot, const Buffer *heap, size_t *used) {
    if (load(slot) == 0)
        return true;
    if (load(slot) != *used + 1 || heap->length - *used < sizeof(uint64_t))
        return false;
    uint64_t count = 0;
    const uint8_t *items = heap_items(heap->data, slot, &count);
    *used += sizeof count;
    if (count > (heap->length - *used) / item_size_of(type))
        return false;
    *used += count * item_size_of(type);
    return type->class != TYPE_SEQUENCE || check_elements(type->base, items, count, heap, used);
}

static bool check_elements(const Type *type, const uint8_t *data, uint64_t count,
                           const Buffer *heap, size_t *used) {
    if (!type->variable)
        return true;
    if (type->class == TYPE_ARRAY)
        return check_elements(type->base, data, count * (type->size / type->base->size), heap,
                              used);
    for (uint64_t i = 0; i < count; i++, data += type->size) {
        if (type_is_slot(type) && !check_slot(type, data, heap, used))
            return false;
        if (type->class == TYPE_OPTIONAL && !check_elements(type->base, data, 1, heap, used))
            return false;
        for (size_t m = 0; m < type->member_count; m++)
            if (!check_elements(type->members[m].type, data + type->members[m].offset, 1, heap,
                                used))
                return false;
    }
    return true;
}

bool values_check(const Type *type, const uint8_t *data, uint64_t count, const Buffer *heap) {
    size_t used = 0;
    return check_elements(type, data, count, heap, &used) && used == heap->length;
}

static void rehome_slot(const Type *type, uint8_t *slot, const uint8_t *from, Buffer *to) {
    uint64_t count = 0;
    const uint8_t *items = heap_items(from, slot, &count);
    size_t size = item_size_of(type);
    uint64_t at = heap_add(to, items, count, size);
    memcpy(slot, &at, sizeof at);
    if (count == 0 || type->class != TYPE_SEQUENCE || !type->base->variable)
        return;
    /* The heap moves as it grows, so nested items are repointed outside it. */
    g_autofree uint8_t *copy = g_memdup2(items, count * size);
    for (uint64_t i = 0; i < count; i++)
        values_rehome(type->base, copy + i * size, from, to);
    memcpy(to->data + at - 1 + sizeof count, copy, count * size);
}

void values_rehome(const Type *type, uint8_t *element, const uint8_t *from, Buffer *to) {
    if (!type->variable)
        return;
    if (type_is_slot(type))
        rehome_slot(type, element, from, to);
    else if (type->class == TYPE_OPTIONAL)
        values_rehome(type->base, element, from, to);
    else if (type->class == TYPE_ARRAY)
        for (size_t at = 0; at < type->size; at += type->base->size)
            values_rehome(type->base, element + at, from, to);
    else
        for (size_t m = 0; m < type->member_count; m++)
            values_rehome(type->members[m].type, element + type->members[m].offset, from, to);
}

uint64_t values_count(const Values *values) {
    return values->is_null ? 0 : shape_elements(&values->shape);
}

void values_clear(Values *values) {
    g_clear_pointer(&values->type, type_unref);
    buffer_clear(&values->data);
    buffer_clear(&values->heap);
}
