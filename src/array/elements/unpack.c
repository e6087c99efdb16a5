/* Masks and scales numbers, by rules that a convention has found. */
#include "../internal.h"
#include "h5mount/number.h"
#include "h5mount/text.h"

#include <math.h>

/* Loops of a fixed length are those that the compiler turns into vector instructions. */
#define RUN 256
#define EACH(i) for (size_t i = 0; (i) < RUN; (i)++)

bool array_check_numbers(const Array *array, Error *error) {
    const Type *type = type_resolved(array->type);
    return type_is_number(type) || type->class == TYPE_ENUM ||
           fail_on_lie(error, "it has other values where numbers belong");
}

static bool is_outside(const long double range[2], long double value) {
    return value < range[0] || value > range[1];
}

static bool scale_whole(const Packing *packing, long double *value, uint8_t *out) {
    __int128 result = 0;
    if (__builtin_mul_overflow((__int128)*value, (__int128)packing->factor, &result) ||
        __builtin_add_overflow(result, (__int128)packing->offset, &result))
        return false;
    memcpy(out, &(uint64_t){(uint64_t)result}, sizeof(uint64_t));
    *value = (long double)result;
    return packing->kind == NUMBER_I64 ? result == (int64_t)result : result == (uint64_t)result;
}

/* For integers that a double may not hold, before or after they are scaled. */
static bool unpack_exactly(const void *context, const Batch *batch, Error *error) {
    const Packing *packing = context;
    const uint8_t *in = batch->in;
    uint8_t *out = batch->out;
    for (size_t i = 0; i < batch->count; i++, in += batch->from->size, out += batch->to->size) {
        long double value = datum_exact((Datum){batch->from, in, NULL});
        bool is_present = !is_outside(packing->range, value);
        for (size_t m = 0; m < packing->marker_count; m++)
            is_present &= value != packing->markers[m];
        if (packing->kind == NUMBER_OTHER) {
            memcpy(out, in, batch->from->size);
        } else if (packing->kind == NUMBER_F64) {
            value = (double)value * (double)packing->factor + (double)packing->offset;
            memcpy(out, &(double){(double)value}, sizeof(double));
        } else if (!is_present) {
            memset(out, 0, sizeof(uint64_t));
        } else if (!scale_whole(packing, &value, out)) {
            return fail(error, EIO, "a value does not fit 64 bits once it is scaled");
        }
        if (batch->to->class == TYPE_OPTIONAL)
            out[batch->to->size - 1] = is_present && !is_outside(packing->scaled_range, value);
    }
    return true;
}

/* The flags are as wide as the values, so that both fill the same lanes. */
typedef struct {
    double values[RUN], is_present[RUN];
    float singles[RUN];
} Run;

static void mask_outside(Run *run, const long double range[2]) {
    double least = (double)range[0];
    double most = (double)range[1];
    if (least != -INFINITY)
        EACH(i) run->is_present[i] = run->values[i] < least ? 0 : run->is_present[i];
    if (most != INFINITY)
        EACH(i) run->is_present[i] = run->values[i] > most ? 0 : run->is_present[i];
}

static void unpack_run(const Packing *packing, Run *run) {
    double factor = (double)packing->factor;
    double offset = (double)packing->offset;
    EACH(i) run->is_present[i] = 1;
    for (size_t m = 0; m < packing->marker_count; m++) {
        double marker = (double)packing->markers[m];
        if (isnan(marker))
            EACH(i) run->is_present[i] = isnan(run->values[i]) ? 0 : run->is_present[i];
        else
            EACH(i) run->is_present[i] = run->values[i] == marker ? 0 : run->is_present[i];
    }
    mask_outside(run, packing->range);
    if (packing->kind == NUMBER_F32)
        EACH(i)
    run->values[i] = run->singles[i] = (float)run->values[i] * (float)factor + (float)offset;
    else if (packing->kind == NUMBER_F64) EACH(i) run->values[i] = run->values[i] * factor + offset;
    mask_outside(run, packing->scaled_range);
}

static inline void spread(uint8_t *out, size_t stride, const uint8_t *in, size_t size,
                          size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * stride, in + i * size, size);
}

static bool unpack_in_runs(const void *context, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Packing *packing = context;
    size_t stride = batch->to->size;
    size_t size = type_resolved(batch->to)->size;
    Run run = {0};
    for (size_t done = 0; done < batch->count; done += RUN) {
        size_t count = MIN(batch->count - done, RUN);
        const uint8_t *in = batch->in + done * batch->from->size;
        uint8_t *out = batch->out + done * stride;
        leaf_to_doubles(&(Leaf){.type = batch->from}, in, batch->from->size, count, run.values);
        unpack_run(packing, &run);
        if (packing->kind != NUMBER_OTHER)
            in = packing->kind == NUMBER_F32 ? (uint8_t *)run.singles : (uint8_t *)run.values;
        /* With a constant size, each copy is one instruction. */
        if (size == sizeof(double))
            spread(out, stride, in, sizeof(double), count);
        else if (size == sizeof(float))
            spread(out, stride, in, sizeof(float), count);
        else if (size == sizeof(int16_t))
            spread(out, stride, in, sizeof(int16_t), count);
        else
            spread(out, stride, in, size, count);
        for (size_t i = 0; size < stride && i < count; i++)
            out[i * stride + size] = (uint8_t)run.is_present[i];
    }
    return true;
}

/* netCDF's usual packing needs so few tests that one pass is quicker than several over a run. */
static bool is_usual(const Type *type, const Packing *packing) {
    return type->class == TYPE_INTEGER && is_native(type, NUMBER_I16) &&
           packing->kind == NUMBER_F64 && packing->masks && packing->marker_count > 0 &&
           packing->marker_count <= 2 && packing->range[0] <= INT16_MIN &&
           packing->range[1] >= INT16_MAX && packing->scaled_range[0] == -INFINITY &&
           packing->scaled_range[1] == INFINITY;
}

/* A marker that no stored value can equal becomes another such. */
static int whole_marker(long double marker) {
    return fabsl(marker) <= UINT16_MAX && marker == (int)marker ? (int)marker : INT_MAX;
}

static bool unpack_usual(const void *context, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Packing *packing = context;
    double factor = (double)packing->factor;
    double offset = (double)packing->offset;
    int first = whole_marker(packing->markers[0]);
    int last = whole_marker(packing->markers[packing->marker_count - 1]);
    const uint8_t *in = batch->in;
    uint8_t *out = batch->out;
    for (size_t left = batch->count, stride = batch->to->size; left > 0; left--) {
        int16_t stored = 0;
        memcpy(&stored, in, sizeof stored);
        memcpy(out, &(double){stored * factor + offset}, sizeof(double));
        out[sizeof(double)] = stored != first && stored != last;
        in += sizeof stored;
        out += stride;
    }
    return true;
}

Array *array_unpack(const Array *array, const Packing *packing, Error *error) {
    if (!array_check_numbers(array, error))
        return NULL;
    const Type *stored = array->type->class == TYPE_ENUM ? array->type->base : array->type;
    NumberKind kind = packing->kind;
    bool is_wide = stored->number.kind == NUMBER_I64 || stored->number.kind == NUMBER_U64;
    bool needs_exact = kind == NUMBER_I64 || kind == NUMBER_U64 || (is_wide && kind != NUMBER_F32);
    g_autoptr(Type) base = kind == NUMBER_OTHER ? type_ref(array->type) : type_new_number(kind);
    g_autoptr(Type) type = packing->masks ? type_new_optional(base, error) : type_ref(base);
    Conversion *unpack = needs_exact                      ? unpack_exactly
                         : is_usual(array->type, packing) ? unpack_usual
                                                          : unpack_in_runs;
    return type ? array_convert(array, type, unpack, g_memdup2(packing, sizeof *packing)) : NULL;
}
