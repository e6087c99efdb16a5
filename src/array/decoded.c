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
    long double least_scaled, most_scaled; /* a valid range that is in unpacked units */
    bool is_scaled;
    NumberKind scaled_kind;
    long double scale, offset;
} Rules;

typedef struct {
    const Object *dataset;
    const NumberFormat *stored;
    Rules *rules;
    Error *error;
    bool rounds_markers; /* to the precision of the values */
    Type *scale_type;    /* of the attributes that scale, or NULL */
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

static void search_clear(RuleSearch *search) {
    type_unref(search->scale_type);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RuleSearch, search_clear)

static bool has_attribute(Job *job, RuleSearch *search, const char *name) {
    g_autoptr(Attribute) attribute = attribute_named(job, search, name);
    return attribute;
}

static Attribute *file_attribute(Job *job, RuleSearch *search, const char *name) {
    if (search->failed)
        return NULL;
    g_autoptr(Object) root = object_get(job, search->dataset->file, ROOT_ADDRESS, search->error);
    Attribute *attribute = root ? attribute_get(job, root, name, search->error) : NULL;
    search->failed = !attribute && is_transient(search->error);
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
    if (scaled_kind && !search->scale_type)
        search->scale_type = type_ref(values->type);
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
    if (search->rounds_markers && stored->kind == NUMBER_F32)
        *number = (float)*number;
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
    if (has_attribute(job, search, "_Netcdf4Dimid") ||
        has_attribute(job, search, "_Netcdf4Coordinates"))
        return true;
    g_autoptr(Attribute) properties = file_attribute(job, search, "_NCProperties");
    g_autoptr(Attribute) classic = file_attribute(job, search, "_nc3_strict");
    return properties || classic;
}

static bool has_dimensions(Job *job, RuleSearch *search) {
    g_autoptr(Attribute) class = attribute_named(job, search, "CLASS");
    return (class && values_start_with(&class->values, "DIMENSION_SCALE")) ||
           has_attribute(job, search, "DIMENSION_LIST");
}

/* Some producers divide by a `scale_factor`, so it takes another sign to know that it is CF's. The
 * offset is one, unless it comes from HDF4's calibration, which subtracts it. */
static bool shows_cf(Job *job, RuleSearch *search) {
    static const char *const signs[] = {"standard_name", "coordinates", "grid_mapping",
                                        "cell_methods"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (has_attribute(job, search, signs[i]))
            return true;
    if (has_attribute(job, search, "add_offset") && !has_attribute(job, search, "calibrated_nt"))
        return true;
    g_autoptr(Attribute) conventions = file_attribute(job, search, "Conventions");
    g_autofree char *names = conventions && values_count(&conventions->values) > 0
                                 ? values_text_at(&conventions->values, 0)
                                 : NULL;
    return (names && (strstr(names, "CF") || strstr(names, "COARDS"))) ||
           has_dimensions(job, search) || is_netcdf(job, search);
}

/* Where a variable names no fill value, netCDF has its own for each type. Bytes have too few values
 * to spare one. Before version 4.4.1 a file may not say that it is netCDF, and it then shows in
 * that the value was given to HDF5, for a dataset with dimensions or for a scalar. */
static size_t netcdf_fill(Job *job, RuleSearch *search, long double *number) {
    static const long double defaults[] = {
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
        return value_of(search->stored, description->fill.data) == *number &&
               (description->shape.rank == 0 || has_dimensions(job, search) ||
                is_netcdf(job, search));
    return is_netcdf(job, search);
}

static bool has_same_kind(const NumberFormat *a, const NumberFormat *b) {
    return a && b && a->kind == b->kind;
}

/* Reads `count` ends of the valid range, from the lower one if `first` is 0. They are in unpacked
 * units if they have the type of the scale, and not the variable's. */
static bool read_ends(Job *job, RuleSearch *search, const char *name, unsigned first,
                      size_t count) {
    Rules *rules = search->rules;
    g_autoptr(Attribute) attribute = attribute_named(job, search, name);
    const NumberFormat *format = attribute ? format_of(attribute->values.type) : NULL;
    bool is_unpacked = search->scale_type && !has_same_kind(format, search->stored) &&
                       has_same_kind(format, format_of(search->scale_type));
    long double numbers[2];
    if (count != (is_unpacked ? numbers_of(job, search, name, numbers, count, NULL)
                              : markers_of(job, search, name, numbers, count)))
        return false;
    long double *ends[2][2] = {{&rules->least, &rules->most},
                               {&rules->least_scaled, &rules->most_scaled}};
    for (size_t i = 0; i < count; i++)
        *ends[is_unpacked][first + i] = numbers[i];
    return true;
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
    if (!read_ends(job, search, "valid_range", 0, 2)) {
        read_ends(job, search, "valid_min", 0, 1);
        read_ends(job, search, "valid_max", 1, 1);
    }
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

static bool scale_whole(const Rules *rules, long double *value, uint8_t *out) {
    __int128 result = 0;
    bool is_signed = rules->scaled_kind == NUMBER_I64;
    if (__builtin_mul_overflow((__int128)*value, (__int128)rules->scale, &result) ||
        __builtin_add_overflow(result, (__int128)rules->offset, &result))
        return false;
    memcpy(out, &(uint64_t){(uint64_t)result}, sizeof(uint64_t));
    *value = (long double)result;
    return is_signed ? result == (int64_t)result : result == (uint64_t)result;
}

static bool decode_numbers(const void *context, const Batch *batch, Error *error) {
    const Rules *rules = context;
    const uint8_t *in = batch->in;
    uint8_t *out = batch->out;
    for (size_t i = 0; i < batch->count; i++, in += batch->from->size, out += batch->to->size) {
        long double value = value_of(&rules->format, in);
        bool is_present = !is_missing(rules, value);
        if (!rules->is_scaled) {
            memcpy(out, in, batch->from->size);
        } else if (rules->scaled_kind == NUMBER_F32) {
            float scaled = (float)value * (float)rules->scale + (float)rules->offset;
            memcpy(out, &scaled, sizeof scaled);
            value = scaled;
        } else if (rules->scaled_kind == NUMBER_F64) {
            double scaled = (double)value * (double)rules->scale + (double)rules->offset;
            memcpy(out, &scaled, sizeof scaled);
            value = scaled;
        } else if (!is_present) {
            memset(out, 0, sizeof(uint64_t));
        } else if (!scale_whole(rules, &value, out)) {
            return fail(error, EIO, "a value does not fit 64 bits once it is scaled");
        }
        out[batch->to->size - 1] =
            is_present && !(value < rules->least_scaled || value > rules->most_scaled);
    }
    return true;
}

static bool changes_values(const Rules *rules) {
    return rules->is_scaled || rules->missing_count > 0 || isfinite(rules->least) ||
           isfinite(rules->most) || isfinite(rules->least_scaled) || isfinite(rules->most_scaled);
}

/* A scale that is not known to be CF's is left out, and so is a range in the units that it gives.
 */
static void read_rules(Job *job, RuleSearch *search, bool is_scalable, Decoding decoding) {
    Rules *rules = search->rules;
    rules->least = rules->least_scaled = -INFINITY;
    rules->most = rules->most_scaled = INFINITY;
    bool is_marked = decoding == DECODE_MARKED;
    g_autoptr(Attribute) scale = attribute_named(job, search, "scale_factor");
    bool is_doubtful = is_marked && scale && !shows_cf(job, search);
    if (is_doubtful)
        search->scale_type = type_ref(scale->values.type);
    else if (is_scalable)
        read_scaling(job, search);
    /* h5py stores a marker like -9999.9 as a float64, whatever the type of the values. */
    search->rounds_markers = is_marked && !is_netcdf(job, search);
    read_markers(job, search);
    if (is_doubtful) {
        rules->least_scaled = -INFINITY;
        rules->most_scaled = INFINITY;
    }
}

static Array *numbers_decoded(Job *job, const Array *array, const Object *dataset,
                              Decoding decoding, Error *error) {
    g_autofree Rules *rules = g_new0(Rules, 1);
    g_auto(RuleSearch) search = {
        .dataset = dataset, .stored = format_of(array->type), .rules = rules, .error = error};
    g_autoptr(Type) base = type_ref(array->type);
    if (base->class == TYPE_INTEGER && says_unsigned(job, &search)) {
        type_unref(base);
        base = type_new(TYPE_INTEGER, array->type->size);
        base->number = array->type->number;
        base->number.is_signed = false;
        search.failed |= !type_finish(base, error);
    }
    rules->format = *format_of(base);
    read_rules(job, &search, base->class != TYPE_ENUM, decoding);
    if (search.failed)
        return NULL;
    if (decoding == DECODE_MARKED && base == array->type && !changes_values(rules))
        return shared_ref(array);
    g_autoptr(Type) type = type_new(TYPE_OPTIONAL, 0);
    type->base = rules->is_scaled ? type_new_number(rules->scaled_kind) : type_ref(base);
    type->size = type->base->size + 1;
    if (!type_finish(type, error))
        return NULL;
    return array_convert(array, type, decode_numbers, g_steal_pointer(&rules));
}

static Array *strings_decoded(Job *job, const Array *array, const Object *dataset, Error *error) {
    static const char *const names[] = {"_FillValue", "missing_value"};
    g_auto(RuleSearch) search = {.dataset = dataset, .error = error};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Attribute) attribute = attribute_named(job, &search, names[i]);
        const Values *values = attribute ? &attribute->values : NULL;
        uint64_t count = values && type_is_string(values->type) ? values_count(values) : 0;
        if (count > MAX_MISSING)
            return fail_null(error, EIO, "cannot apply %s: it is past the limit of %d texts",
                             names[i], MAX_MISSING);
        for (uint64_t position = 0; position < count; position++) {
            g_autofree char *marker = values_text_at(values, position);
            g_strv_builder_add(builder, marker);
        }
    }
    g_auto(GStrv) markers = g_strv_builder_end(builder);
    if (search.failed)
        return NULL;
    return markers[0] ? array_mask_texts(array, markers, error) : shared_ref(array);
}

Array *array_decode_values(Job *job, const Array *array, const Object *dataset, Decoding decoding,
                           Error *error) {
    if (decoding != DECODE_NOTHING && format_of(array->type))
        return numbers_decoded(job, array, dataset, decoding, error);
    if (decoding != DECODE_NOTHING && type_is_string(array->type))
        return strings_decoded(job, array, dataset, error);
    return shared_ref(array);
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
    if (type->class == TYPE_STRING && type->size == 1 && shape->rank > 0 &&
        shape->dims[shape->rank - 1] > 0)
        return characters_joined(array, error);
    return array_decode_values(job, array, dataset, DECODE_BY_CF, error);
}
