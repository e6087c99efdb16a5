#include "h5mount/logical.h"
#include "h5mount/values.h"
#include "shape_wire.h"

#include <string.h>

#define USUAL_ENCODED_BYTES 512

static bool has_base(TypeClass class) {
    return class == TYPE_ENUM || class == TYPE_ARRAY || class == TYPE_SEQUENCE ||
           class == TYPE_OPTIONAL;
}

static void number_encode(const NumberFormat *format, bool is_float, Buffer *out) {
    wire_put_number(out, format->order);
    wire_put_number(out, format->offset);
    wire_put_number(out, format->precision);
    if (!is_float) {
        wire_put_number(out, format->is_signed);
        return;
    }
    wire_put_number(out, format->implied_bit);
    wire_put_number(out, format->sign_at);
    wire_put_number(out, format->exponent_at);
    wire_put_number(out, format->exponent_bits);
    wire_put_number(out, format->mantissa_at);
    wire_put_number(out, format->mantissa_bits);
    wire_put_number(out, format->exponent_bias);
}

static unsigned bit_position(Cursor *cursor) {
    return (unsigned)wire_number_upto(cursor, (uint64_t)MAX_NUMBER_BYTES * 8);
}

static void number_decode(Cursor *cursor, bool is_float, NumberFormat *format) {
    format->order = (ByteOrder)wire_number_upto(cursor, ORDER_VAX);
    format->offset = bit_position(cursor);
    format->precision = bit_position(cursor);
    format->is_signed = is_float || wire_number(cursor);
    if (!is_float)
        return;
    format->implied_bit = wire_number(cursor);
    format->sign_at = bit_position(cursor);
    format->exponent_at = bit_position(cursor);
    format->exponent_bits = bit_position(cursor);
    format->mantissa_at = bit_position(cursor);
    format->mantissa_bits = bit_position(cursor);
    format->exponent_bias = wire_number(cursor);
}

/* Logical types are never sent, and so never decoded. They are encoded only to be compared. */
static void logical_encode(const Type *type, Buffer *out) {
    if (type->class == TYPE_CATEGORY)
        values_encode(&type->categories->labels, out);
    if (!type_has_ticks(type))
        return;
    wire_put_number(out, type->time.decimals);
    wire_put_number(out, (uint64_t)type->time.epoch);
    wire_put_number(out, type->time.calendar);
    wire_put_number(out, type->time.is_utc);
    wire_put_bytes(out, type->time.zone, strlen(type->time.zone));
}

void type_encode(const Type *type, Buffer *out) {
    wire_put_number(out, type->class);
    wire_put_number(out, type->size);
    if (type_is_number(type))
        number_encode(&type->number, type->class == TYPE_FLOAT, out);
    if (type->class == TYPE_STRING || type->class == TYPE_VARSTRING)
        wire_put_number(out, type->pad);
    if (type->class == TYPE_OPAQUE)
        wire_put_string(out, type->tag);
    logical_encode(type, out);
    if (has_base(type->class))
        type_encode(type->base, out);
    if (type->class == TYPE_ARRAY) {
        wire_put_number(out, type->rank);
        for (unsigned axis = 0; axis < type->rank; axis++)
            wire_put_number(out, type->dims[axis]);
    }
    if (type->class != TYPE_ENUM && type->class != TYPE_COMPOUND)
        return;
    wire_put_number(out, type->member_count);
    for (size_t i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        wire_put_string(out, member->name);
        if (type->class == TYPE_ENUM) {
            wire_put_bytes(out, member->value, type->size);
        } else {
            wire_put_number(out, member->offset);
            type_encode(member->type, out);
        }
    }
}

static Type *decode_at_depth(Cursor *cursor, unsigned depth);

static void members_decode(Cursor *cursor, Type *type, unsigned depth) {
    type->member_count = wire_count(cursor, 2 * sizeof(uint64_t));
    type->members = g_new0(Member, type->member_count);
    for (size_t i = 0; i < type->member_count && !cursor->failed; i++) {
        Member *member = &type->members[i];
        member->name = g_strdup(wire_string(cursor));
        if (type->class == TYPE_ENUM) {
            size_t length = 0;
            const uint8_t *value = wire_bytes(cursor, &length);
            member->value = g_memdup2(value, length);
            cursor->failed |= length != type->size;
        } else {
            member->offset = wire_number(cursor);
            member->type = decode_at_depth(cursor, depth + 1);
        }
    }
}

static Type *decode_at_depth(Cursor *cursor, unsigned depth) {
    cursor->failed |= depth > MAX_TYPE_DEPTH;
    TypeClass class = (TypeClass)wire_number_upto(cursor, TYPE_SEQUENCE);
    g_autoptr(Type) type = type_new(class, wire_number(cursor));
    if (type_is_number(type))
        number_decode(cursor, class == TYPE_FLOAT, &type->number);
    if (class == TYPE_STRING || class == TYPE_VARSTRING)
        type->pad = (StringPad)wire_number_upto(cursor, PAD_SPACES);
    if (class == TYPE_OPAQUE)
        type->tag = g_strdup(wire_string(cursor));
    if (has_base(class))
        type->base = decode_at_depth(cursor, depth + 1);
    if (class == TYPE_ARRAY) {
        type->rank = (unsigned)wire_number_upto(cursor, MAX_RANK);
        type->dims = g_new(uint64_t, type->rank);
        for (unsigned axis = 0; axis < type->rank; axis++)
            type->dims[axis] = wire_number(cursor);
    }
    if (class == TYPE_ENUM || class == TYPE_COMPOUND)
        members_decode(cursor, type, depth);
    Error ignored;
    cursor->failed = cursor->failed || !type_finish(type, &ignored);
    return cursor->failed ? NULL : g_steal_pointer(&type);
}

Type *type_decode(Cursor *cursor) {
    return decode_at_depth(cursor, 1);
}

bool type_equal(const Type *a, const Type *b) {
    if (a == b)
        return true;
    g_auto(Buffer) left = {0};
    g_auto(Buffer) right = {0};
    buffer_reserve(&left, USUAL_ENCODED_BYTES);
    buffer_reserve(&right, USUAL_ENCODED_BYTES);
    type_encode(a, &left);
    type_encode(b, &right);
    return left.length == right.length && memcmp(left.data, right.data, left.length) == 0;
}

void values_encode(const Values *values, Buffer *out) {
    type_encode(values->type, out);
    shape_encode(&values->shape, out);
    wire_put_number(out, values->is_null);
    wire_put_bytes(out, values->data.data, values->data.length);
    wire_put_bytes(out, values->heap.data, values->heap.length);
}

bool values_decode(Cursor *cursor, Values *values) {
    *values = (Values){.type = type_decode(cursor)};
    shape_decode(cursor, &values->shape);
    values->is_null = wire_number(cursor);
    wire_copy_bytes(cursor, &values->data);
    wire_copy_bytes(cursor, &values->heap);
    uint64_t count = values_count(values);
    return !cursor->failed &&
           saturating_multiply(count, values->type->size) == values->data.length &&
           values_check(values->type, values->data.data, count, &values->heap);
}
