#include "h5mount/type.h"

#include "h5mount/logical.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    unsigned size;
    bool is_signed;
    unsigned exponent_bits; /* 0 for an integer */
} standard[] = {
    [NUMBER_I8] = {1, true, 0},   [NUMBER_U8] = {1, false, 0},  [NUMBER_I16] = {2, true, 0},
    [NUMBER_U16] = {2, false, 0}, [NUMBER_I32] = {4, true, 0},  [NUMBER_U32] = {4, false, 0},
    [NUMBER_I64] = {8, true, 0},  [NUMBER_U64] = {8, false, 0}, [NUMBER_F16] = {2, true, 5},
    [NUMBER_BF16] = {2, true, 8}, [NUMBER_F32] = {4, true, 8},  [NUMBER_F64] = {8, true, 11},
};

static NumberFormat standard_format(NumberKind kind) {
    unsigned bits = standard[kind].size * 8;
    unsigned exponent_bits = standard[kind].exponent_bits;
    NumberFormat format = {.kind = kind,
                           .order = G_BYTE_ORDER == G_BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE,
                           .is_signed = standard[kind].is_signed,
                           .size = standard[kind].size,
                           .precision = bits};
    if (exponent_bits > 0) {
        format.is_float = format.implied_bit = true;
        format.sign_at = bits - 1;
        format.exponent_bits = exponent_bits;
        format.exponent_at = format.mantissa_bits = bits - 1 - exponent_bits;
        format.exponent_bias = (1U << (exponent_bits - 1)) - 1;
    }
    return format;
}

static bool same_bits(const NumberFormat *a, const NumberFormat *b) {
    if (a->is_float != b->is_float || a->size != b->size)
        return false;
    if (!a->is_float)
        return a->is_signed == b->is_signed && a->offset == b->offset &&
               a->precision == b->precision;
    return a->implied_bit == b->implied_bit && a->sign_at == b->sign_at &&
           a->exponent_at == b->exponent_at && a->exponent_bits == b->exponent_bits &&
           a->mantissa_at == b->mantissa_at && a->mantissa_bits == b->mantissa_bits &&
           a->exponent_bias == b->exponent_bias;
}

static bool bits_fit(uint64_t at, uint64_t count, size_t size) {
    return count > 0 && at + count <= size * 8;
}

static bool finish_number(Type *type) {
    NumberFormat *format = &type->number;
    if (type->size > MAX_NUMBER_BYTES || !bits_fit(format->offset, format->precision, type->size))
        return false;
    format->size = (unsigned)type->size;
    format->is_float = type->class == TYPE_FLOAT;
    if (format->order == ORDER_VAX && (!format->is_float || format->size % 2 != 0))
        return false;
    if (format->is_float && !(bits_fit(format->sign_at, 1, type->size) &&
                              bits_fit(format->exponent_at, format->exponent_bits, type->size) &&
                              bits_fit(format->mantissa_at, format->mantissa_bits, type->size) &&
                              format->exponent_bits <= MAX_EXPONENT_BITS &&
                              format->exponent_bias <= (1U << MAX_EXPONENT_BITS)))
        return false;
    format->kind = NUMBER_OTHER;
    for (NumberKind kind = NUMBER_I8; kind <= NUMBER_F64 && format->order != ORDER_VAX; kind++) {
        NumberFormat candidate = standard_format(kind);
        if (same_bits(format, &candidate))
            format->kind = kind;
    }
    return true;
}

static int compare_values(const void *a, const void *b, void *size) {
    return memcmp(((const Member *)a)->value, ((const Member *)b)->value, *(size_t *)size);
}

static int compare_offsets(const void *a, const void *b) {
    size_t left = ((const Member *)a)->offset;
    size_t right = ((const Member *)b)->offset;
    return (left > right) - (left < right);
}

/* Members must not overlap: one could overwrite another's slot. */
static bool members_fit(const Type *type) {
    if (type->member_count == 0)
        return false;
    g_autofree Member *sorted = g_memdup2(type->members, type->member_count * sizeof(Member));
    qsort(sorted, type->member_count, sizeof(Member), compare_offsets);
    uint64_t end = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        if (sorted[i].offset < end)
            return false;
        end = saturating_add(sorted[i].offset, sorted[i].type->size);
    }
    return end <= type->size;
}

static bool is_consistent(Type *type) {
    uint64_t size = type->base ? type->base->size : 0;
    switch (type->class) {
    case TYPE_STRING:
    case TYPE_OPAQUE:
    case TYPE_INSTANT:
    case TYPE_DURATION:
    case TYPE_CATEGORY:
        return true;
    case TYPE_ENUM:
        if (size != type->size || !type->base || !type_is_number(type->base))
            return false;
        if (type->member_count > 0)
            qsort_r(type->members, type->member_count, sizeof(Member), compare_values, &type->size);
        return true;
    case TYPE_COMPOUND:
        return members_fit(type);
    case TYPE_ARRAY:
        for (unsigned axis = 0; axis < type->rank; axis++)
            size = saturating_multiply(size, type->dims[axis]);
        return type->rank > 0 && size == type->size;
    case TYPE_VARSTRING:
    case TYPE_REFERENCE:
        return type->size >= SLOT_BYTES;
    case TYPE_SEQUENCE:
        return type->size >= SLOT_BYTES && type->base;
    case TYPE_OPTIONAL:
        return type->size == size + 1;
    default:
        return finish_number(type);
    }
}

static void absorb_child(Type *type, const Type *child) {
    if (!child)
        return;
    type->variable |= child->variable;
    type->depth = MAX(type->depth, child->depth + 1);
    type->footprint += child->footprint;
}

/* The labels have a heap of their own, so they do not make the type variable. */
static void absorb_categories(Type *type, const Categories *categories) {
    const Values *labels = &categories->labels;
    type->depth = labels->type->depth + 1;
    type->footprint += labels->type->footprint + labels->data.capacity + labels->heap.capacity +
                       (categories->printed ? categories->count * SHORT_LABEL_BYTES : 0);
}

static void categories_free(Categories *categories) {
    type_unref(categories->labels.type);
    buffer_clear(&categories->labels.data);
    buffer_clear(&categories->labels.heap);
    buffer_clear(&categories->room);
    g_free(categories);
}

bool type_finish(Type *type, Error *error) {
    if (type->size > MAX_ELEMENT_BYTES)
        return fail(error, EIO, "an element of %zu bytes is past the limit of %d MiB", type->size,
                    (int)(MAX_ELEMENT_BYTES / MIB));
    if (type->size == 0 || !is_consistent(type))
        return fail(error, EIO, "the datatype is damaged: its parts do not fit its size");
    type->variable = type_is_slot(type);
    type->depth = 1;
    type->footprint = sizeof *type;
    absorb_child(type, type->base);
    if (type->categories)
        absorb_categories(type, type->categories);
    for (size_t i = 0; i < type->member_count; i++) {
        absorb_child(type, type->members[i].type);
        type->footprint += 2 * sizeof(Member) + strlen(type->members[i].name);
    }
    if (type->depth > MAX_TYPE_DEPTH)
        return fail(error, EIO, "the datatype nests deeper than the limit of %d", MAX_TYPE_DEPTH);
    return true;
}

Type *type_new(TypeClass class, size_t size) {
    Type *type = g_new(Type, 1);
    *type = (Type){.references = 1, .class = class, .size = size};
    return type;
}

void type_append_member(Type *type, const char *name, const Type *member) {
    size_t count = type->member_count++;
    if ((count & (count - 1)) == 0)
        type->members = g_renew(Member, type->members, MAX(2 * count, 1));
    type->members[count] = (Member){g_strdup(name), type->size, type_ref(member), NULL};
    type->size += member->size;
}

Type *type_new_number(NumberKind kind) {
    NumberFormat format = standard_format(kind);
    Type *type = type_new(format.is_float ? TYPE_FLOAT : TYPE_INTEGER, format.size);
    type->number = format;
    type->depth = 1;
    type->footprint = sizeof *type;
    return type;
}

Type *type_ref(const Type *type) {
    Type *shared = (Type *)type;
    shared->references++;
    return shared;
}

void type_unref(Type *type) {
    if (!type || --type->references > 0)
        return;
    for (size_t i = 0; i < type->member_count; i++) {
        g_free(type->members[i].name);
        g_free(type->members[i].value);
        type_unref(type->members[i].type);
    }
    type_unref(type->base);
    g_clear_pointer(&type->categories, categories_free);
    g_free(type->members);
    g_free(type->dims);
    g_free(type->tag);
    g_free(type);
}

const Type *type_unfold(const Type *type, Shape *shape) {
    for (; type->class == TYPE_ARRAY; type = type->base) {
        if (shape->rank + type->rank > MAX_RANK)
            return NULL;
        for (unsigned axis = 0; axis < type->rank; axis++)
            shape->dims[shape->rank++] = type->dims[axis];
    }
    return type;
}

const char *type_enum_label(const Type *type, const uint8_t *value) {
    size_t low = 0;
    size_t high = type->member_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = memcmp(value, type->members[middle].value, type->size);
        if (order == 0)
            return type->members[middle].name;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
