/* The columns of a record, for views that take them one at a time. */
#include "h5mount/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

typedef struct {
    GArray *leaves;
    uint64_t name_bytes;
    size_t most;
    Error *error;
} Gathering;

bool columns_fit(uint64_t count, size_t most, Error *error) {
    return count <= most ||
           fail_as(error, CAUSE_TOO_LARGE, EIO,
                   "its columns are past the limit of %zu; select some, or turn it with @T", most);
}

static void leaf_clear(void *self) {
    g_free(((Leaf *)self)->name);
}

/* `axis` counts the axes of an array type that `name` has an index for. */
static bool gather(Gathering *gathering, const char *name, const Type *type, unsigned axis,
                   size_t offset, size_t size) {
    if (type->class == TYPE_ARRAY && axis == type->rank)
        return gather(gathering, name, type->base, 0, offset, size);
    if (type->class != TYPE_ARRAY && type->class != TYPE_COMPOUND) {
        g_array_append_val(gathering->leaves, ((Leaf){g_strdup(name), offset, type}));
        if ((gathering->name_bytes += strlen(name) + 1) > MAX_HEADER_BYTES)
            return fail_as(gathering->error, CAUSE_TOO_LARGE, EIO,
                           "the header is past the limit of %d MiB", (int)(MAX_HEADER_BYTES / MIB));
        return columns_fit(gathering->leaves->len, gathering->most, gathering->error);
    }
    bool fits = true;
    for (size_t i = 0; fits && type->class == TYPE_ARRAY && i < type->dims[axis]; i++) {
        g_autofree char *longer = g_strdup_printf("%s[%zu]", name, i);
        fits = gather(gathering, longer, type, axis + 1, offset + i * (size / type->dims[axis]),
                      size / type->dims[axis]);
    }
    for (size_t i = 0; fits && i < type->member_count; i++) {
        const Member *member = &type->members[i];
        g_autofree char *longer = g_strconcat(name, *name ? "." : "", member->name, NULL);
        fits =
            gather(gathering, longer, member->type, 0, offset + member->offset, member->type->size);
    }
    return fits;
}

GArray *leaves_of(const Type *type, const char *title, size_t most, Error *error) {
    g_autoptr(GArray) leaves = g_array_new(false, false, sizeof(Leaf));
    g_array_set_clear_func(leaves, leaf_clear);
    if (!gather(&(Gathering){leaves, 0, most, error},
                type->class == TYPE_COMPOUND ? ""
                : title                      ? title
                                             : "value",
                type, 0, 0, type->size))
        return NULL;
    return g_steal_pointer(&leaves);
}

bool leaf_is_numeric(const Leaf *leaf) {
    return type_is_number(type_resolved(leaf->type));
}

#define CONVERT(kind, Number)                                                                      \
    case kind:                                                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            Number number;                                                                         \
            memcpy(&number, at + i * stride, sizeof number);                                       \
            out[i] = (double)number;                                                               \
        }                                                                                          \
        break;

void leaf_to_doubles(const Leaf *leaf, const uint8_t *elements, size_t stride, size_t count,
                     double *out) {
    const uint8_t *at = elements + leaf->offset;
    const Type *base = leaf->type->class == TYPE_OPTIONAL ? leaf->type->base : leaf->type;
    bool is_native =
        type_is_number(base) &&
        base->number.order == (G_BYTE_ORDER == G_BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE);
    /* Unpacked values have this type, and whole archives of them are reduced. */
    if (is_native && base != leaf->type && base->number.kind == NUMBER_F64) {
        for (size_t i = 0; i < count; i++, at += stride)
            memcpy(out + i, at[sizeof *out] ? (const void *)at : &(double){NAN}, sizeof *out);
        return;
    }
    switch (is_native ? base->number.kind : NUMBER_OTHER) {
        CONVERT(NUMBER_I8, int8_t)
        CONVERT(NUMBER_U8, uint8_t)
        CONVERT(NUMBER_I16, int16_t)
        CONVERT(NUMBER_U16, uint16_t)
        CONVERT(NUMBER_I32, int32_t)
        CONVERT(NUMBER_U32, uint32_t)
        CONVERT(NUMBER_I64, int64_t)
        CONVERT(NUMBER_U64, uint64_t)
        CONVERT(NUMBER_F32, float)
        CONVERT(NUMBER_F64, double)
    default:
        for (size_t i = 0; i < count; i++)
            out[i] = datum_number(datum_resolve(leaf->type, at + i * stride, NULL));
        return;
    }
    for (size_t i = 0; base != leaf->type && i < count; i++)
        out[i] = at[i * stride + base->size] ? out[i] : NAN;
}
