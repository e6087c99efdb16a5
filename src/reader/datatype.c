#include "datatype.h"

static Type *import_at_depth(hid_t id, unsigned depth, Error *error);

static bool import_float(hid_t id, NumberFormat *format) {
    size_t sign = 0, exponent = 0, exponent_bits = 0, mantissa = 0, mantissa_bits = 0;
    if (H5Tget_fields(id, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) < 0)
        return false;
    format->sign_at = (unsigned)sign;
    format->exponent_at = (unsigned)exponent;
    format->exponent_bits = (unsigned)exponent_bits;
    format->mantissa_at = (unsigned)mantissa;
    format->mantissa_bits = (unsigned)mantissa_bits;
    format->exponent_bias = H5Tget_ebias(id);
    format->implied_bit = H5Tget_norm(id) == H5T_NORM_IMPLIED;
    return true;
}

static bool import_number(hid_t id, TypeClass class, Type *type, Error *error) {
    NumberFormat *format = &type->number;
    type->class = class;
    if (type->size > MAX_NUMBER_BYTES)
        return fail(error, EIO, "a number of %zu bytes is past the limit of %d", type->size,
                    MAX_NUMBER_BYTES);
    H5T_order_t order = H5Tget_order(id);
    format->order = order == H5T_ORDER_BE    ? ORDER_BIG
                    : order == H5T_ORDER_VAX ? ORDER_VAX
                                             : ORDER_LITTLE;
    format->offset = (unsigned)H5Tget_offset(id);
    format->precision = (unsigned)H5Tget_precision(id);
    format->is_signed =
        class == TYPE_INTEGER ? H5Tget_sign(id) == H5T_SGN_2 : class != TYPE_BITFIELD;
    return class != TYPE_FLOAT || import_float(id, format) ||
           library_fail(error, "cannot read the datatype");
}

static bool import_base(hid_t id, Type *type, unsigned depth, Error *error) {
    g_auto(Handle) base = H5Tget_super(id);
    type->base = import_at_depth(base, depth + 1, error);
    return type->base;
}

static bool import_members(hid_t id, Type *type, unsigned depth, Error *error) {
    int count = H5Tget_nmembers(id);
    type->member_count = (size_t)MAX(count, 0);
    type->members = g_new0(Member, type->member_count);
    for (unsigned i = 0; i < type->member_count; i++) {
        Member *member = &type->members[i];
        char *name = H5Tget_member_name(id, i);
        member->name = g_strdup(name ? name : "");
        H5free_memory(name);
        if (type->class == TYPE_ENUM) {
            member->value = g_malloc0(MAX(type->size, type->base->size));
            if (H5Tget_member_value(id, i, member->value) < 0)
                return library_fail(error, "cannot read the datatype");
            continue;
        }
        g_auto(Handle) member_id = H5Tget_member_type(id, i);
        member->offset = H5Tget_member_offset(id, i);
        member->type = import_at_depth(member_id, depth + 1, error);
        if (!member->type)
            return false;
    }
    return true;
}

static bool import_array(hid_t id, Type *type, unsigned depth, Error *error) {
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Tget_array_ndims(id);
    if (rank < 0 || rank > H5S_MAX_RANK || H5Tget_array_dims2(id, dims) < 0)
        return library_fail(error, "cannot read the datatype");
    type->rank = (unsigned)rank;
    type->dims = g_memdup2(dims, type->rank * sizeof *dims);
    return import_base(id, type, depth, error);
}

#if HAS_HDF5_2
static bool import_complex(hid_t id, Type *type, unsigned depth, Error *error) {
    if (!import_base(id, type, depth, error))
        return false;
    Type *part = g_steal_pointer(&type->base);
    type->member_count = 2;
    type->members = g_new(Member, 2);
    type->members[0] = (Member){.name = g_strdup("r"), .type = part};
    type->members[1] = (Member){g_strdup("i"), part->size, type_ref(part), NULL};
    return true;
}
#endif

static void import_tag(hid_t id, Type *type) {
    char *tag = H5Tget_tag(id);
    type->tag = g_strdup(tag);
    H5free_memory(tag);
}

static void import_string(hid_t id, Type *type) {
    H5T_str_t pad = H5Tget_strpad(id);
    type->class = H5Tis_variable_str(id) > 0 ? TYPE_VARSTRING : TYPE_STRING;
    type->pad = pad == H5T_STR_SPACEPAD  ? PAD_SPACES
                : pad == H5T_STR_NULLPAD ? PAD_NULLS
                                         : PAD_NULL_TERMINATED;
}

static bool import_parts(hid_t id, Type *type, unsigned depth, Error *error) {
    switch (H5Tget_class(id)) {
    case H5T_INTEGER:
        return import_number(id, TYPE_INTEGER, type, error);
    case H5T_BITFIELD:
        return import_number(id, TYPE_BITFIELD, type, error);
    case H5T_TIME:
        return import_number(id, TYPE_TIME, type, error);
    case H5T_FLOAT:
        return import_number(id, TYPE_FLOAT, type, error);
    case H5T_STRING:
        import_string(id, type);
        return true;
    case H5T_OPAQUE:
        type->class = TYPE_OPAQUE;
        import_tag(id, type);
        return true;
    case H5T_REFERENCE:
        type->class = TYPE_REFERENCE;
        return HAS_TOKENS || H5Tequal(id, H5T_STD_REF_OBJ) > 0 ||
               H5Tequal(id, H5T_STD_REF_DSETREG) > 0 ||
               fail(error, EIO, "its references need h5mount built with libhdf5 1.12 or later");
    case H5T_ENUM:
        type->class = TYPE_ENUM;
        return import_base(id, type, depth, error) && import_members(id, type, depth, error);
    case H5T_COMPOUND:
        type->class = TYPE_COMPOUND;
        return import_members(id, type, depth, error);
    case H5T_ARRAY:
        type->class = TYPE_ARRAY;
        return import_array(id, type, depth, error);
    case H5T_VLEN:
        type->class = TYPE_SEQUENCE;
        return import_base(id, type, depth, error);
#if HAS_HDF5_2
    case H5T_COMPLEX:
        type->class = TYPE_COMPOUND;
        return import_complex(id, type, depth, error);
#endif
    default:
        return fail(error, EIO, "the datatype is damaged, or of an unknown class");
    }
}

static Type *import_at_depth(hid_t id, unsigned depth, Error *error) {
    if (id < 0) {
        library_explain(error, "cannot read the datatype");
        return NULL;
    }
    if (depth > MAX_TYPE_DEPTH)
        return fail_null(error, EIO, "the datatype nests deeper than the limit of %d",
                         MAX_TYPE_DEPTH);
    g_autoptr(Type) type = type_new(TYPE_OPAQUE, H5Tget_size(id));
    bool sound = import_parts(id, type, depth, error) && type_finish(type, error);
    return sound ? g_steal_pointer(&type) : NULL;
}

Type *datatype_import(hid_t id, Error *error) {
    return import_at_depth(id, 1, error);
}
