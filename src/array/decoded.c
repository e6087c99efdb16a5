/* Values as the netCDF CF conventions mean them. Where those leave room, as netCDF4-python does. */
#include "h5mount/number.h"
#include "h5mount/text.h"
#include "internal.h"

#include <math.h>

#define MAX_MISSING 32

/* A long double holds every 64-bit integer. */
typedef struct {
    NumberFormat format; /* of the stored values; unsigned if _Unsigned says so */
    size_t missing_count;
    long double missing[MAX_MISSING];
    bool nan_is_missing;
    long double least, most;
    bool is_scaled, is_single;
    double scale, offset;
} Rules;

typedef struct {
    const Object *dataset;
    const NumberFormat *stored;
    Rules *rules;
    Error *error;
    bool failed;
} RuleSearch;

static long double value_of(const NumberFormat *format, const uint8_t *value) {
    NumberKind kind = format->kind;
    if (kind != NUMBER_I64 && kind != NUMBER_U64)
        return number_to_double(format, value);
    uint64_t bits = 0;
    number_widen(format, value, (uint8_t *)&bits);
    return kind == NUMBER_I64 ? (long double)(int64_t)bits : (long double)bits;
}

static Attribute *attribute_named(Job *job, RuleSearch *search, const char *name) {
    Attribute *attribute =
        search->failed ? NULL : attribute_get(job, search->dataset, name, search->error);
    search->failed |= !attribute && search->error->code != ENODATA;
    return attribute;
}

static const NumberFormat *format_of(const Type *type) {
    if (type->class == TYPE_ENUM)
        type = type->base;
    return type_is_number(type) ? &type->number : NULL;
}

/* Up to `most` numbers of an attribute. Returns how many it has. With `is_single` it is one
 * that scales, which cannot be passed over as a marker of the wrong type can. */
static size_t numbers_of(Job *job, RuleSearch *search, const char *name, long double *numbers,
                         size_t most, bool *is_single) {
    g_autoptr(Attribute) attribute = attribute_named(job, search, name);
    const Values *values = attribute ? &attribute->values : NULL;
    const NumberFormat *format = values ? format_of(values->type) : NULL;
    if (!values || (!format && !is_single))
        return 0;
    if (!format || values_count(values) > most) {
        search->failed =
            !fail(search->error, EIO, "cannot apply %s: it is %s", name,
                  format ? "past the limit of how many numbers it may hold" : "not a number");
        return 0;
    }
    size_t count = values_count(values);
    for (size_t i = 0; i < count; i++)
        numbers[i] = value_of(format, values->data.data + i * format->size);
    if (is_single)
        *is_single &= format->is_float && format->size <= sizeof(float);
    return count;
}

/* A marker counts only if the variable's own type can hold it. */
static bool as_stored(const RuleSearch *search, long double *number) {
    const NumberFormat *stored = search->stored;
    if (stored->is_float)
        return isnan(*number) || stored->size > sizeof(float) || (float)*number == *number;
    long double range = ldexpl(1, (int)stored->precision);
    long double least = stored->is_signed ? -range / 2 : 0;
    if (!(*number >= least && *number < least + range && truncl(*number) == *number))
        return false;
    if (*number < 0 && !search->rules->format.is_signed)
        *number += range;
    return true;
}

static size_t markers_of(Job *job, RuleSearch *search, const char *name, long double *numbers,
                         size_t most) {
    size_t count = numbers_of(job, search, name, numbers, most, NULL);
    for (size_t i = 0; i < count; i++)
        if (!as_stored(search, &numbers[i]))
            return 0;
    return count;
}

static bool says_unsigned(Job *job, RuleSearch *search) {
    g_autoptr(Attribute) attribute = attribute_named(job, search, "_Unsigned");
    return attribute && values_start_with(&attribute->values, "true");
}

/* Where a variable names no fill value, netCDF gives HDF5 its own for that type. */
static size_t netcdf_fill(const RuleSearch *search, long double *number) {
    static const long double defaults[] = {
        [NUMBER_I8] = -127,
        [NUMBER_U8] = 255,
        [NUMBER_I16] = -32767,
        [NUMBER_U16] = 65535,
        [NUMBER_I32] = -2147483647,
        [NUMBER_U32] = 4294967295U,
        [NUMBER_I64] = -9223372036854775806LL,
        [NUMBER_U64] = 18446744073709551614ULL,
        [NUMBER_F32] = 0x1.ep122L,
        [NUMBER_F64] = 0x1.ep122L,
    };
    const Description *description = &search->dataset->description;
    *number = defaults[search->stored->kind];
    return *number != 0 && description->fill.length == search->stored->size &&
           value_of(search->stored, description->fill.data) == *number && as_stored(search, number);
}

static void read_markers(Job *job, RuleSearch *search) {
    Rules *rules = search->rules;
    size_t count = markers_of(job, search, "_FillValue", rules->missing, 1);
    if (count == 0)
        count = netcdf_fill(search, rules->missing);
    rules->missing_count = count + markers_of(job, search, "missing_value", rules->missing + count,
                                              MAX_MISSING - count);
    for (size_t i = 0; i < rules->missing_count; i++)
        rules->nan_is_missing |= isnan(rules->missing[i]);
    long double range[2];
    bool has_range = markers_of(job, search, "valid_range", range, 2) == 2;
    rules->least =
        has_range || markers_of(job, search, "valid_min", range, 1) ? range[0] : -INFINITY;
    rules->most =
        has_range || markers_of(job, search, "valid_max", range + 1, 1) ? range[1] : INFINITY;
}

static void read_scaling(Job *job, RuleSearch *search) {
    Rules *rules = search->rules;
    long double scale = 1;
    long double offset = 0;
    /* As NumPy promotes: float32 is enough only if it holds every stored value. */
    rules->is_single = rules->format.size <= (rules->format.is_float ? 4U : 2U);
    numbers_of(job, search, "scale_factor", &scale, 1, &rules->is_single);
    numbers_of(job, search, "add_offset", &offset, 1, &rules->is_single);
    rules->is_scaled = scale != 1 || offset != 0;
    rules->scale = (double)scale;
    rules->offset = offset == 0 ? -0.0 : (double)offset; /* which changes no value, not even -0 */
}

static bool is_missing(const Rules *rules, long double value) {
    bool missing =
        isnan(value) ? rules->nan_is_missing : value < rules->least || value > rules->most;
    for (size_t i = 0; i < rules->missing_count; i++)
        missing |= value == rules->missing[i];
    return missing;
}

static void decode_numbers(const void *context, const Type *from, const uint8_t *in, const Type *to,
                           uint8_t *out, size_t count) {
    const Rules *rules = context;
    for (size_t i = 0; i < count; i++, in += from->size, out += to->size) {
        long double value = value_of(&rules->format, in);
        out[to->size - 1] = !is_missing(rules, value);
        if (!rules->is_scaled)
            memcpy(out, in, from->size);
        else if (rules->is_single)
            memcpy(out, &(float){(float)value * (float)rules->scale + (float)rules->offset},
                   sizeof(float));
        else
            memcpy(out, &(double){(double)value * rules->scale + rules->offset}, sizeof(double));
    }
}

static Array *numbers_decoded(Job *job, const Array *array, const Object *dataset, Error *error) {
    g_autofree Rules *rules = g_new0(Rules, 1);
    RuleSearch search = {dataset, format_of(array->type), rules, error, false};
    g_autoptr(Type) base = type_ref(array->type);
    if (base->class == TYPE_INTEGER && says_unsigned(job, &search)) {
        type_unref(base);
        base = type_new(TYPE_INTEGER, array->type->size);
        base->number = array->type->number;
        base->number.is_signed = false;
        search.failed |= !type_finish(base, error);
    }
    rules->format = *format_of(base);
    read_markers(job, &search);
    if (base->class != TYPE_ENUM)
        read_scaling(job, &search);
    g_autoptr(Type) type = type_new(TYPE_OPTIONAL, 0);
    type->base = rules->is_scaled ? type_new_number(rules->is_single ? NUMBER_F32 : NUMBER_F64)
                                  : type_ref(base);
    type->size = type->base->size + 1;
    if (search.failed || !type_finish(type, error))
        return NULL;
    return array_convert(array, type, decode_numbers, g_steal_pointer(&rules));
}

static bool read_joined(const Array *array, const Access *access, Error *error) {
    const Array *characters = ((const Wrapper *)array)->inner;
    Access inner = *access;
    access_append_axis(&inner, array->type->size, 1);
    return array_read(characters, &inner, error);
}

/* The last axis of an array of characters becomes the length of a string. */
static Array *characters_joined(const Array *characters, Error *error) {
    unsigned last = characters->shape.rank - 1;
    g_autoptr(Type) type = type_new(TYPE_STRING, characters->shape.dims[last]);
    type->pad = PAD_NULLS;
    if (!type_finish(type, error))
        return NULL;
    Array *array = wrapper_new(sizeof(Wrapper), wrapper_clear, characters, type);
    array->read = read_joined;
    array->shape.rank--;
    array->origin_rank = 0;
    for (unsigned i = 0; i < characters->origin_rank; i++)
        if (characters->origins[i].axis != (int)last)
            array->origins[array->origin_rank++] = characters->origins[i];
    return array;
}

Array *array_decode(Job *job, const Array *array, const Object *dataset, Error *error) {
    const Type *type = array->type;
    const Shape *shape = &array->shape;
    if (format_of(type))
        return numbers_decoded(job, array, dataset, error);
    if (type->class == TYPE_STRING && type->size == 1 && shape->rank > 0 &&
        shape->dims[shape->rank - 1] > 0)
        return characters_joined(array, error);
    return shared_ref(array);
}
