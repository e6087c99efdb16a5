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
    bool is_scaled;
    NumberKind scaled_kind;
    long double scale, offset;
} Rules;

typedef struct {
    const Object *dataset;
    const NumberFormat *stored;
    Rules *rules;
    Error *error;
    bool failed;
    bool has_whole_factor;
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

/* Up to `most` numbers of an attribute. Returns how many it has. With `scaled_kind` it is one
 * that scales, which cannot be passed over as a marker of the wrong type can. */
static size_t numbers_of(Job *job, RuleSearch *search, const char *name, long double *numbers,
                         size_t most, NumberKind *scaled_kind) {
    g_autoptr(Attribute) attribute = attribute_named(job, search, name);
    const Values *values = attribute ? &attribute->values : NULL;
    const NumberFormat *format = values ? format_of(values->type) : NULL;
    if (!values || (!format && !scaled_kind))
        return 0;
    /* netCDF4-python passes over a range that has not two ends. */
    if (format && strcmp(name, "valid_range") == 0 && values_count(values) != most)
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
    /* As NumPy promotes: integers stay whole, and float32 is kept if everything fits in one. */
    if (scaled_kind && format->is_float) {
        bool is_narrow = search->stored->size <= (search->stored->is_float ? 4U : 2U) &&
                         format->size <= sizeof(float);
        *scaled_kind = is_narrow && *scaled_kind != NUMBER_F64 && !search->has_whole_factor
                           ? NUMBER_F32
                           : NUMBER_F64;
    } else if (scaled_kind) {
        search->has_whole_factor = true;
        if (search->stored->is_float || *scaled_kind == NUMBER_F32)
            *scaled_kind = NUMBER_F64;
    }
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

static bool is_netcdf(Job *job, RuleSearch *search) {
    g_autoptr(Attribute) dimension = attribute_named(job, search, "_Netcdf4Dimid");
    g_autoptr(Attribute) coordinates = attribute_named(job, search, "_Netcdf4Coordinates");
    if (dimension || coordinates || search->failed)
        return !search->failed;
    g_autoptr(Object) root = object_get(job, search->dataset->file, ROOT_ADDRESS, search->error);
    g_autoptr(Attribute) properties =
        root ? attribute_get(job, root, "_NCProperties", search->error) : NULL;
    search->failed = !properties && search->error->cause == CAUSE_TRANSIENT;
    return properties;
}

/* Where a variable names no fill value, netCDF has its own for each type. It gives that to HDF5,
 * unless filling is turned off; the value then still marks what is missing, in all but bytes. */
static size_t netcdf_fill(Job *job, RuleSearch *search, long double *number) {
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
    if (*number == 0 || (*number < 0 && !search->rules->format.is_signed))
        return 0;
    if (description->fill.length == search->stored->size)
        return value_of(search->stored, description->fill.data) == *number;
    return search->stored->size > 1 && is_netcdf(job, search);
}

static void read_markers(Job *job, RuleSearch *search) {
    Rules *rules = search->rules;
    size_t count = markers_of(job, search, "_FillValue", rules->missing, 1);
    if (count == 0)
        count = netcdf_fill(job, search, rules->missing);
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
    rules->scale = 1;
    rules->scaled_kind = NUMBER_I64;
    numbers_of(job, search, "scale_factor", &rules->scale, 1, &rules->scaled_kind);
    numbers_of(job, search, "add_offset", &rules->offset, 1, &rules->scaled_kind);
    rules->is_scaled = rules->scale != 1 || rules->offset != 0;
    if (rules->scaled_kind == NUMBER_I64 && rules->format.kind == NUMBER_U64 && rules->scale >= 0 &&
        rules->offset >= 0)
        rules->scaled_kind = NUMBER_U64;
    if (rules->offset == 0)
        rules->offset = -0.0; /* Adding this changes no value, not even -0. */
}

static bool is_missing(const Rules *rules, long double value) {
    bool missing =
        isnan(value) ? rules->nan_is_missing : value < rules->least || value > rules->most;
    for (size_t i = 0; i < rules->missing_count; i++)
        missing |= value == rules->missing[i];
    return missing;
}

static bool scale_whole(const Rules *rules, long double value, uint8_t *out) {
    __int128 result = 0;
    bool is_signed = rules->scaled_kind == NUMBER_I64;
    if (__builtin_mul_overflow((__int128)value, (__int128)rules->scale, &result) ||
        __builtin_add_overflow(result, (__int128)rules->offset, &result))
        return false;
    memcpy(out, &(uint64_t){(uint64_t)result}, sizeof(uint64_t));
    return is_signed ? result == (int64_t)result : result == (uint64_t)result;
}

static bool decode_numbers(const void *context, const Batch *batch, Error *error) {
    const Rules *rules = context;
    const uint8_t *in = batch->in;
    uint8_t *out = batch->out;
    for (size_t i = 0; i < batch->count; i++, in += batch->from->size, out += batch->to->size) {
        long double value = value_of(&rules->format, in);
        bool is_present = !is_missing(rules, value);
        out[batch->to->size - 1] = is_present;
        if (!rules->is_scaled)
            memcpy(out, in, batch->from->size);
        else if (rules->scaled_kind == NUMBER_F32)
            memcpy(out, &(float){(float)value * (float)rules->scale + (float)rules->offset},
                   sizeof(float));
        else if (rules->scaled_kind == NUMBER_F64)
            memcpy(out, &(double){(double)value * (double)rules->scale + (double)rules->offset},
                   sizeof(double));
        else if (!scale_whole(rules, is_present ? value : 0, out) && is_present)
            return fail(error, EIO, "a value does not fit 64 bits once it is scaled");
    }
    return true;
}

static Array *numbers_decoded(Job *job, const Array *array, const Object *dataset, Error *error) {
    g_autofree Rules *rules = g_new0(Rules, 1);
    RuleSearch search = {dataset, format_of(array->type), rules, error, false, false};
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
    type->base = rules->is_scaled ? type_new_number(rules->scaled_kind) : type_ref(base);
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
