/* Numbers as other numbers: whole, multiplied, or true and false. */
#include "../internal.h"
#include "h5mount/number.h"
#include "h5mount/text.h"

#include <math.h>

#define WIDEN(Narrow)                                                                              \
    for (size_t i = 0; i < batch->count; i++) {                                                    \
        Narrow value;                                                                              \
        memcpy(&value, batch->in + i * sizeof value, sizeof value);                                \
        memcpy(batch->out + i * sizeof(int64_t), &(int64_t){value}, sizeof(int64_t));              \
    }

static bool to_integers(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    if (is_native(batch->from, NUMBER_I32)) {
        WIDEN(int32_t)
        return true;
    }
    if (is_native(batch->from, NUMBER_I16)) {
        WIDEN(int16_t)
        return true;
    }
    for (size_t i = 0; i < batch->count; i++) {
        long double value =
            datum_exact(datum_resolve(batch->from, batch->in + i * batch->from->size, NULL));
        if (!(value >= INT64_MIN && value <= INT64_MAX) || (int64_t)value != value)
            return fail_on_lie(error, "%Lg is no index", value);
        memcpy(batch->out + i * sizeof(int64_t), &(int64_t){(int64_t)value}, sizeof(int64_t));
    }
    return true;
}

Array *array_as_integers(const Array *array, Error *error) {
    if (is_native(array->type, NUMBER_I64))
        return shared_ref(array);
    g_autoptr(Type) type = type_new_number(NUMBER_I64);
    return array_check_numbers(array, error) ? array_convert(array, type, to_integers, NULL) : NULL;
}

static bool to_booleans(const void *unused G_GNUC_UNUSED, const Batch *batch,
                        Error *error G_GNUC_UNUSED) {
    size_t size = batch->from->size;
    for (size_t i = 0; i < batch->count; i++) {
        uint8_t *out = batch->out + i * batch->to->size;
        Datum datum =
            size == 1 ? (Datum){0} : datum_resolve(batch->from, batch->in + i * size, NULL);
        *out = size == 1 ? batch->in[i] != 0 : datum_number(datum) != 0;
        if (batch->to->class == TYPE_OPTIONAL)
            out[1] = datum.type != NULL;
    }
    return true;
}

Array *array_as_booleans(const Array *array, Error *error) {
    g_autoptr(Type) boolean = type_new_boolean();
    g_autoptr(Type) type =
        type_can_be_missing(array->type) ? type_new_optional(boolean, error) : type_ref(boolean);
    return array_check_numbers(array, error) ? array_convert(array, type, to_booleans, NULL) : NULL;
}

static double member_number(const Type *record, size_t member, const uint8_t *element) {
    return datum_number(datum_resolve(record->members[member].type,
                                      element + record->members[member].offset, NULL));
}

/* Each element is a record of the value and, perhaps, its own factor. */
static bool scale(const void *context, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Scaling *scaling = context;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *in = batch->in + i * batch->from->size;
        uint8_t *out = batch->out + i * batch->to->size;
        double value = member_number(batch->from, 0, in);
        double factor = scaling->factor *
                        (batch->from->member_count > 1 ? member_number(batch->from, 1, in) : 1);
        if (scaling->divisor != 0)
            value /= scaling->divisor;
        if (scaling->is_single)
            memcpy(out, &(float){(float)value * (float)factor + (float)scaling->offset},
                   sizeof(float));
        else
            memcpy(out, &(double){value * factor + scaling->offset}, sizeof(double));
    }
    return true;
}

Array *array_scale(const Array *array, const Scaling *scaling, const Array *factors, Error *error) {
    Packing packing = {UNLIMITED_RANGES, .kind = scaling->is_single ? NUMBER_F32 : NUMBER_F64,
                       .factor = scaling->factor, .offset = scaling->offset};
    if (!factors && scaling->divisor == 0)
        return array_unpack(array, &packing, error);
    if (!array_check_numbers(array, error) || (factors && !array_check_numbers(factors, error)))
        return NULL;
    ZipColumn columns[] = {{"value", array, NULL}, {"factor", factors, NULL}};
    g_autoptr(Array) zipped = array_zip(columns, factors ? 2 : 1, &array->shape, error);
    g_autoptr(Type) type = type_new_number(packing.kind);
    return zipped ? array_convert(zipped, type, scale, g_memdup2(scaling, sizeof *scaling)) : NULL;
}
