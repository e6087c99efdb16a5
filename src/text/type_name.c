#include "h5mount/logical.h"
#include "h5mount/text.h"

static void put_number_type(const Type *type, Buffer *out) {
    static const char *const orders[] = {
        [ORDER_LITTLE] = "le", [ORDER_BIG] = "be", [ORDER_VAX] = "vax"};
    const NumberFormat *format = &type->number;
    const char *name = type->class == TYPE_BITFIELD  ? "bitfield"
                       : type->class == TYPE_TIME    ? "time"
                       : format->kind == NUMBER_BF16 ? "bfloat"
                       : format->is_float            ? "float"
                       : format->is_signed           ? "int"
                                                     : "uint";
    buffer_printf(out, "%s%u%s", name, 8 * format->size,
                  format->size > 1 ? orders[format->order] : "");
    if (format->is_float && format->kind == NUMBER_OTHER)
        buffer_printf(out, "(e%um%u)", format->exponent_bits, format->mantissa_bits);
    else if (!format->is_float && format->precision < 8 * format->size)
        buffer_printf(out, "(%u bits at %u)", format->precision, format->offset);
}

static void put_members(const Type *type, Buffer *out) {
    buffer_put_text(out, "compound");
    for (size_t i = 0; i < type->member_count; i++) {
        buffer_printf(out, "%c%s:", i == 0 ? '{' : ',', type->members[i].name);
        text_put_type(type->members[i].type, out);
    }
    buffer_put_char(out, '}');
}

static void put_array(const Type *type, Buffer *out) {
    const Type *base = type;
    while (base->class == TYPE_ARRAY)
        base = base->base;
    text_put_type(base, out);
    for (; type != base; type = type->base)
        for (unsigned axis = 0; axis < type->rank; axis++)
            buffer_printf(out, "[%" G_GUINT64_FORMAT "]", type->dims[axis]);
}

void text_put_type(const Type *type, Buffer *out) {
    switch (type->class) {
    case TYPE_STRING:
    case TYPE_OPAQUE:
        buffer_printf(out, "%s(%zu)", type->class == TYPE_STRING ? "string" : "opaque", type->size);
        break;
    case TYPE_VARSTRING:
    case TYPE_REFERENCE:
        buffer_put_text(out, type->class == TYPE_VARSTRING ? "string" : "reference");
        break;
    case TYPE_ENUM:
    case TYPE_SEQUENCE:
        buffer_put_text(out, type->class == TYPE_ENUM ? "enum(" : "sequence(");
        text_put_type(type->base, out);
        buffer_put_char(out, ')');
        break;
    case TYPE_COMPOUND:
        put_members(type, out);
        break;
    case TYPE_ARRAY:
        put_array(type, out);
        break;
    case TYPE_OPTIONAL:
        text_put_type(type->base, out);
        break;
    case TYPE_INSTANT:
    case TYPE_DURATION:
        buffer_put_text(out, type->class == TYPE_INSTANT ? "instant" : "duration");
        break;
    case TYPE_CATEGORY:
        buffer_put_text(out, "category(");
        text_put_type(type->categories->labels.type, out);
        buffer_put_char(out, ')');
        break;
    default:
        put_number_type(type, out);
    }
}
