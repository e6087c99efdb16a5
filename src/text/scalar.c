/* The text of single values, which is the same in a cell and in JSON. */
#include "cell.h"
#include "h5mount/number.h"
#include <math.h>

void put_number(const NumberFormat *format, const uint8_t *value, Buffer *out) {
    char *start = (char *)buffer_reserve(out, 3 * format->size + 2 * NUMBER_SLACK);
    out->length += (size_t)(number_write(format, value, start) - start);
}

void put_hex(const uint8_t *bytes, size_t length, Buffer *out) {
    uint8_t *at = buffer_reserve(out, 2 * length);
    for (size_t i = 0; i < length; i++) {
        *at++ = "0123456789abcdef"[bytes[i] >> 4];
        *at++ = "0123456789abcdef"[bytes[i] & 15];
    }
    out->length += 2 * length;
}

const uint8_t *text_of_string(const Type *type, const uint8_t *value, const uint8_t *heap,
                              size_t *length) {
    if (type_is_slot(type)) {
        uint64_t count = 0;
        value = heap_items(heap, value, &count);
        *length = count;
        return value;
    }
    size_t end = type->size;
    if (type->pad == PAD_NULL_TERMINATED) {
        *length = strnlen((const char *)value, end);
        return value;
    }
    const char *padding = type->pad == PAD_SPACES ? "        " : "\0\0\0\0\0\0\0";
    while (end >= 8 && memcmp(value + end - 8, padding, 8) == 0)
        end -= 8;
    /* NULs count as padding everywhere: they are what an unwritten string consists of. */
    while (end > 0 && (value[end - 1] == (uint8_t)*padding || value[end - 1] == '\0'))
        end--;
    *length = end;
    return value;
}

size_t longest_label(const Type *enumeration) {
    size_t longest = number_max_length(&enumeration->base->number);
    for (size_t i = 0; i < enumeration->member_count; i++)
        longest = MAX(longest, strlen(enumeration->members[i].name));
    return longest;
}

double datum_number(Datum datum) {
    const Type *type = datum.type && datum.type->class == TYPE_ENUM ? datum.type->base : datum.type;
    if (type && type_has_ticks(type)) {
        int64_t ticks = 0;
        memcpy(&ticks, datum.data, sizeof ticks);
        return (double)type->time.epoch +
               (double)ticks / (double)ticks_in_second(type->time.decimals);
    }
    return type && type_is_number(type) ? number_to_double(&type->number, datum.data) : NAN;
}

long double datum_exact(Datum datum) {
    const Type *type = datum.type && datum.type->class == TYPE_ENUM ? datum.type->base : datum.type;
    if (!type || !type_is_number(type) || type->number.is_float || type->size <= sizeof(uint32_t))
        return datum_number(datum);
    NumberKind kind = number_widened_kind(&type->number);
    if (kind != NUMBER_I64 && kind != NUMBER_U64)
        return datum_number(datum);
    uint64_t bits = 0;
    number_widen(&type->number, datum.data, (uint8_t *)&bits);
    return kind == NUMBER_I64 ? (long double)(int64_t)bits : (long double)bits;
}
