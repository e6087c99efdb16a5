/* Values as the netCDF CF conventions mean them. Where those leave room, as netCDF4-python does. */
#include "../conventions.h"

#include <math.h>

typedef struct {
    Study *study;
    const Subject *dataset;
    const Type *type; /* as it is stored */
    const NumberFormat *stored;
    Packing *rules;
    const Type *scale_type; /* of the attributes that scale, or NULL */
    bool is_unsigned;       /* by its type, or because _Unsigned says so */
    bool rounds_markers;    /* to the precision of the values */
    bool has_whole_factor;
} RuleSearch;

static const Values *attribute_named(const RuleSearch *search, const char *name) {
    return study_values(search->study, search->dataset, name);
}

static const NumberFormat *format_of(const Type *type) {
    if (type->class == TYPE_ENUM)
        type = type->base;
    return type_is_number(type) ? &type->number : NULL;
}

/* Up to `most` numbers of an attribute. Returns how many it has. With `scaled_kind` it is one
 * that scales, which cannot be passed over as a marker of the wrong type can. */
static size_t numbers_of(RuleSearch *search, const char *name, long double *numbers, size_t most,
                         NumberKind *scaled_kind) {
    const Values *values = attribute_named(search, name);
    const NumberFormat *format = values ? format_of(values->type) : NULL;
    if (!values || (!format && !scaled_kind))
        return 0;
    /* netCDF4-python passes over a range that has not two ends. */
    if (format && strcmp(name, "valid_range") == 0 && values_count(values) != most)
        return 0;
    if (!format || values_count(values) > most) {
        search->study->has_failed =
            !fail(search->study->error, EIO, "cannot apply %s: it is %s", name,
                  format ? "past the limit of how many numbers it may hold" : "not a number");
        return 0;
    }
    size_t count = values_count(values);
    for (size_t i = 0; i < count; i++)
        numbers[i] = datum_exact((Datum){values->type, values->data.data + i * format->size, NULL});
    if (scaled_kind && !search->scale_type)
        search->scale_type = values->type;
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
    if (*number < 0 && search->is_unsigned)
        *number += range;
    return true;
}

static size_t markers_of(RuleSearch *search, const char *name, long double *numbers, size_t most) {
    size_t count = numbers_of(search, name, numbers, most, NULL);
    for (size_t i = 0; i < count; i++)
        if (!as_stored(search, &numbers[i]))
            return 0;
    return count;
}

static bool starts_with(const RuleSearch *search, const char *name, const char *start) {
    const Values *values = attribute_named(search, name);
    return values && values_start_with(values, start);
}

static bool is_netcdf(RuleSearch *search) {
    Study *study = search->study;
    const Subject *root = study_root(study, search->dataset);
    return study_has(study, search->dataset, "_Netcdf4Dimid") ||
           study_has(study, search->dataset, "_Netcdf4Coordinates") ||
           study_has(study, root, "_NCProperties") || study_has(study, root, "_nc3_strict");
}

static bool has_dimensions(RuleSearch *search) {
    return starts_with(search, "CLASS", "DIMENSION_SCALE") ||
           study_has(search->study, search->dataset, "DIMENSION_LIST");
}

/* Some producers divide by a `scale_factor`, so it takes another sign to know that it is CF's. The
 * offset is one, unless it comes from HDF4's calibration, which subtracts it. */
static bool shows_cf(RuleSearch *search) {
    static const char *const signs[] = {"standard_name", "coordinates", "grid_mapping",
                                        "cell_methods"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (study_has(search->study, search->dataset, signs[i]))
            return true;
    if (study_has(search->study, search->dataset, "add_offset") &&
        !study_has(search->study, search->dataset, "calibrated_nt"))
        return true;
    char **names =
        study_texts(search->study, study_root(search->study, search->dataset), "Conventions");
    return (names && *names && (strstr(*names, "CF") || strstr(*names, "COARDS"))) ||
           has_dimensions(search) || is_netcdf(search);
}

/* Where a variable names no fill value, netCDF has its own for each type. Bytes have too few values
 * to spare one. Before version 4.4.1 a file may not say that it is netCDF, and it then shows in
 * that the value was given to HDF5, for a dataset with dimensions or for a scalar. */
static size_t netcdf_fill(RuleSearch *search, long double *number) {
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
    const Description *description = &search->dataset->object->description;
    *number = defaults[search->stored->kind];
    if (*number == 0 || (*number < 0 && search->is_unsigned))
        return 0;
    if (description->fill.length == search->stored->size)
        return datum_exact((Datum){search->type, description->fill.data, NULL}) == *number &&
               (description->shape.rank == 0 || has_dimensions(search) || is_netcdf(search));
    return is_netcdf(search);
}

static bool has_same_kind(const NumberFormat *a, const NumberFormat *b) {
    return a && b && a->kind == b->kind;
}

/* Reads `count` ends of the valid range, from the lower one if `first` is 0. They are in unpacked
 * units if they have the type of the scale, and not the variable's. */
static bool read_ends(RuleSearch *search, const char *name, unsigned first, size_t count) {
    Packing *rules = search->rules;
    const Values *values = attribute_named(search, name);
    const NumberFormat *format = values ? format_of(values->type) : NULL;
    bool is_unpacked = search->scale_type && !has_same_kind(format, search->stored) &&
                       has_same_kind(format, format_of(search->scale_type));
    long double numbers[2];
    if (count != (is_unpacked ? numbers_of(search, name, numbers, count, NULL)
                              : markers_of(search, name, numbers, count)))
        return false;
    memcpy((is_unpacked ? rules->scaled_range : rules->range) + first, numbers,
           count * sizeof *numbers);
    return true;
}

static void read_markers(RuleSearch *search) {
    Packing *rules = search->rules;
    size_t count = markers_of(search, "_FillValue", rules->markers, 1);
    if (count == 0)
        count = netcdf_fill(search, rules->markers);
    count += markers_of(search, "missing_value", rules->markers + count, MAX_MARKERS - count);
    if (is_hdfeos_field(search->dataset))
        count += markers_of(search, "MissingValue", rules->markers + count, MAX_MARKERS - count);
    rules->marker_count = count;
    if (!read_ends(search, "valid_range", 0, 2)) {
        read_ends(search, "valid_min", 0, 1);
        read_ends(search, "valid_max", 1, 1);
    }
}

/* Readers of HDF-EOS5 agree on the factor, but some add the offset and others subtract it. */
static void read_hdfeos_scaling(RuleSearch *search) {
    long double offset = 0;
    numbers_of(search, "ScaleFactor", &search->rules->factor, 1, &search->rules->kind);
    numbers_of(search, "Offset", &offset, 1, NULL);
    if (offset != 0)
        search->study->has_failed =
            !fail(search->study->error, EIO,
                  "cannot apply Offset: products differ in its sign; @stored gives the numbers");
}

static void read_scaling(RuleSearch *search) {
    Packing *rules = search->rules;
    rules->factor = 1;
    rules->kind = NUMBER_I64;
    if (!numbers_of(search, "scale_factor", &rules->factor, 1, &rules->kind) &&
        is_hdfeos_field(search->dataset))
        read_hdfeos_scaling(search);
    numbers_of(search, "add_offset", &rules->offset, 1, &rules->kind);
    if (rules->kind == NUMBER_I64 && search->is_unsigned && search->stored->precision == 64 &&
        rules->factor >= 0 && rules->offset >= 0)
        rules->kind = NUMBER_U64;
    if (rules->factor == 1 && rules->offset == 0)
        rules->kind = NUMBER_OTHER;
    if (rules->offset == 0)
        rules->offset = -0.0; /* Adding this changes no value, not even -0. */
}

static bool changes_values(const Packing *rules) {
    return rules->kind != NUMBER_OTHER || rules->marker_count > 0 || isfinite(rules->range[0]) ||
           isfinite(rules->range[1]) || isfinite(rules->scaled_range[0]) ||
           isfinite(rules->scaled_range[1]);
}

/* A scale that is not known to be CF's is left out, and so is a range in its units. */
static void read_rules(RuleSearch *search, bool is_scalable, Decoding decoding) {
    Packing *rules = search->rules;
    bool is_marked = decoding == DECODE_MARKED;
    const Values *scale = attribute_named(search, "scale_factor");
    bool is_doubtful = is_marked && scale && !shows_cf(search);
    if (is_doubtful)
        search->scale_type = scale->type;
    else if (is_scalable)
        read_scaling(search);
    /* h5py stores a marker like -9999.9 as a float64, whatever the type of the values. */
    search->rounds_markers = is_marked && !is_netcdf(search);
    read_markers(search);
    if (is_doubtful) {
        rules->scaled_range[0] = -INFINITY;
        rules->scaled_range[1] = INFINITY;
    }
}

static const Array *numbers_decoded(Study *study, const Array *array, const Subject *dataset,
                                    Decoding decoding) {
    Packing rules = {UNLIMITED_RANGES, .masks = true};
    RuleSearch search = {study, dataset, array->type, format_of(array->type), .rules = &rules};
    bool is_retyped =
        array->type->class == TYPE_INTEGER && starts_with(&search, "_Unsigned", "true");
    search.is_unsigned = is_retyped || !search.stored->is_signed;
    read_rules(&search, array->type->class != TYPE_ENUM, decoding);
    if (is_retyped) {
        g_autoptr(Type) type = type_new(TYPE_INTEGER, array->type->size);
        type->number = array->type->number;
        type->number.is_signed = false;
        study->has_failed = study->has_failed || !type_finish(type, study->error);
        array = MAKE(study, array_retype(array, type));
    } else if (decoding == DECODE_MARKED && !changes_values(&rules)) {
        return array;
    }
    return MAKE(study, array_unpack(array, &rules, study->error));
}

static const Array *strings_decoded(Study *study, const Array *array, const Subject *dataset) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char **name = (const char *[]){"_FillValue", "missing_value", NULL}; *name; name++) {
        const Values *values = study_values(study, dataset, *name);
        if (!values || !type_is_string(values->type))
            continue;
        if (values_count(values) > MAX_MARKERS)
            return study_take(study, fail_null(study->error, EIO,
                                               "cannot apply %s: it is past the limit of %d texts",
                                               *name, MAX_MARKERS));
        g_strv_builder_addv(builder, (const char **)study_texts_of(study, values));
    }
    g_auto(GStrv) markers = g_strv_builder_end(builder);
    return markers[0] ? MAKE(study, array_mask_texts(array, markers, study->error)) : array;
}

Array *array_decode_values(Job *job, const Array *array, const Subject *dataset, Decoding decoding,
                           Error *error) {
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    if (decoding == DECODE_NOTHING || subject_is_made(dataset))
        return shared_ref(array);
    if (format_of(array->type))
        array = numbers_decoded(&study, array, dataset, decoding);
    else if (type_is_string(array->type))
        array = strings_decoded(&study, array, dataset);
    return study.has_failed ? NULL : shared_ref(array);
}

Array *array_decode(Job *job, const Array *array, const Subject *dataset, Error *error) {
    const Type *type = array->type;
    const Shape *shape = &array->shape;
    if (type->class == TYPE_STRING && type->size == 1 && shape->rank > 0 &&
        shape->dims[shape->rank - 1] > 0)
        return array_join_bytes(array, error);
    return array_decode_values(job, array, dataset, DECODE_BY_CF, error);
}
