/* Types that one library gives a meaning to: PyTables' times, strings and pickles, h5py's
 * datetime64, and rhdf5's NA. */
#include "clock.h"
#include "conventions.h"

#include <math.h>

#define R_NA_PAYLOAD 1954
#define NUMPY_TAG "NUMPY:"
#define MICRO_DECIMALS 6

static bool is_time(const Type *type) {
    if (type->class == TYPE_OPAQUE)
        return type->size == sizeof(int64_t) && type->tag &&
               g_str_has_prefix(type->tag, NUMPY_TAG) &&
               clock_of_numpy(type->tag + strlen(NUMPY_TAG), &(Clock){0}, &(Error){0}) !=
                   CLOCK_NONE;
    return type->class == TYPE_TIME &&
           (type->size == sizeof(int32_t) || type->size == sizeof(int64_t));
}

/* The type of the values in a row of a PyTables VLArray. */
static const Type *atom_of(const Type *sequence) {
    return sequence->base->class == TYPE_ARRAY ? sequence->base->base : sequence->base;
}

static bool holds_time(const Type *type) {
    if (type->class == TYPE_SEQUENCE)
        return atom_of(type)->class == TYPE_TIME && is_time(atom_of(type));
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        if (holds_time(type->members[i].type))
            return true;
    return type->class == TYPE_ARRAY ? holds_time(type->base) : is_time(type);
}

static Array *as_times(Study *study, Array *array) {
    bool is_ragged = array->type->class == TYPE_SEQUENCE;
    const Type *type = is_ragged ? atom_of(array->type) : array->type;
    bool is_timeval = type->size == sizeof(int64_t);
    Clock clock = {.scale.decimals = is_timeval ? MICRO_DECIMALS : 0,
                   .ticks_in_unit = 1,
                   .is_timeval = is_timeval};
    if (is_ragged)
        return MAKE(study, array_as_time_sequences(array, &clock, study->error));
    if (type->class == TYPE_OPAQUE) {
        const char *dtype = type->tag + strlen(NUMPY_TAG);
        g_autoptr(Type) ticks = type_new_number(NUMBER_I64);
        ticks->number.order = *dtype == '>' ? ORDER_BIG : ORDER_LITTLE;
        study->has_failed |= clock_of_numpy(dtype, &clock, study->error) != CLOCK_PARSED;
        array = MAKE(study, array_retype(array, ticks));
    }
    return MAKE(study, array_as_times(array, &clock, study->error));
}

static Array *with_times(Study *study, Array *array) {
    if (study->has_failed || !holds_time(array->type))
        return array;
    if (array->type->class != TYPE_COMPOUND)
        return as_times(study, array);
    g_auto(Columns) columns = {0};
    for (size_t i = 0; i < array->type->member_count; i++) {
        const Member *member = &array->type->members[i];
        if (holds_time(member->type) || array->type->variable)
            study_add_column(
                study, &columns, member->name,
                with_times(study, MAKE(study, array_member(array, member, study->error))));
        else
            columns_add_part(&columns, member->name, array, member->type, member->offset);
    }
    return MAKE(study, columns_join(&columns, &array->shape, study->error));
}

static bool has_r_markers(Study *study, const Subject *dataset) {
    return study_has(study, dataset, "rhdf5-NA.OK") || study_has(study, dataset, "as.na") ||
           study_says(study, dataset, "storage.mode", "logical");
}

/* R's NA is one NaN among others, or the least integer. */
static bool mark_na(const void *unused G_GNUC_UNUSED, const Batch *batch,
                    Error *error G_GNUC_UNUSED) {
    const NumberFormat *format = &batch->from->number;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *in = batch->in + i * format->size;
        uint8_t *out = batch->out + i * batch->to->size;
        long double value = datum_exact((Datum){batch->from, in, NULL});
        uint64_t bits = 0;
        memcpy(&bits, &(double){(double)value}, sizeof bits);
        memcpy(out, in, format->size);
        out[format->size] = format->is_float ? !isnan(value) || (uint32_t)bits != R_NA_PAYLOAD
                                             : value != -ldexpl(1, (int)format->precision - 1);
    }
    return true;
}

static Array *without_na(Study *study, const Subject *dataset, Array *array) {
    if (!has_r_markers(study, dataset) || study->has_failed)
        return array;
    if (study_has(study, dataset, "as.na"))
        return MAKE(study, array_mask_text(array, "NA", study->error));
    const Type *type = array->type;
    if (!type_is_number(type) || !(type->number.is_float || type->size >= sizeof(int32_t) ||
                                   study_says(study, dataset, "storage.mode", "logical")))
        return array;
    g_autoptr(Type) optional = type_new_optional(type, study->error);
    return MAKE(study, optional ? array_convert(array, optional, mark_na, NULL) : NULL);
}

Array *with_single_types(Study *study, const Subject *dataset, Array *array) {
    const char *atom = study_text(study, dataset, "PSEUDOATOM");
    if (g_strcmp0(atom, "object") == 0)
        return MAKE(study, array_unpickle_each(array, dataset->object, study->error));
    if (atom)
        return MAKE(study, array_sequences_as_text(array, study->error));
    if (!has_r_markers(study, dataset))
        return with_times(study, array);
    array = without_na(study, dataset, array);
    if (study_has(study, dataset, "as.na") ||
        !study_says(study, dataset, "storage.mode", "logical"))
        return array;
    return MAKE(study, array_as_booleans(array, study->error));
}

static Array *open_single(Study *study, const Subject *dataset) {
    return with_single_types(study, dataset, study_open(study, dataset));
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    const Type *type = subject->object->description.type;
    meaning->open = open_single;
    return is_dataset(subject) && type &&
           (holds_time(type) || study_has(study, subject, "PSEUDOATOM") ||
            has_r_markers(study, subject));
}

const Convention single_types_convention = {"single types", .claim = claim, .unpack = without_na};
