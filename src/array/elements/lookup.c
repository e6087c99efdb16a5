/* Values that are stored as codes into a list of labels. A short list is loaded, and becomes a
 * category. A long one stays in the file, and each read gathers the labels that it needs. */
#include "../internal.h"
#include "h5mount/text.h"

#define MOST_CATEGORIES (256 * KIB)
#define MOST_CATEGORY_BYTES (16 * MIB)
#define GATHERED_AT_ONCE (4 * KIB)

static bool code_at(const Batch *batch, size_t i, uint64_t count, int64_t *code, Error *error) {
    memcpy(code, batch->in + i * sizeof *code, sizeof *code);
    return (*code >= -1 && *code < (int64_t)count) ||
           fail_on_lie(error,
                       "the code %" G_GINT64_FORMAT " is out of range for %" G_GUINT64_FORMAT
                       " labels",
                       *code, count);
}

static bool to_category(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    uint64_t count = batch->to->categories->count;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t code = 0;
        if (!code_at(batch, i, count, &code, error))
            return false;
        memcpy(batch->out + i * sizeof(int32_t), &(int32_t){(int32_t)code}, sizeof(int32_t));
    }
    return true;
}

static bool suits_category(const Array *labels) {
    uint64_t count = shape_elements(&labels->shape);
    return labels->type->class != TYPE_COMPOUND && count <= MOST_CATEGORIES &&
           count * labels->type->size <= MOST_CATEGORY_BYTES;
}

/* Fails with CAUSE_TOO_LARGE if the labels, though few, turn out to be long. */
static Type *category_of(Job *job, const Array *labels, Error *error) {
    g_auto(Values) values = {0};
    return array_load_within(job, labels, MOST_CATEGORY_BYTES, &values, error)
               ? type_new_category(&values, error)
               : NULL;
}

/* Codes that repeat or rise slowly, as most do, share one read of the labels. */
static bool gather(const void *context, const Batch *batch, Error *error) {
    const Array *labels = context;
    size_t size = labels->type->size;
    g_auto(Buffer) window = {0};
    g_auto(Buffer) heap = {0};
    Span held = {0};
    for (size_t i = 0; i < batch->count; i++) {
        int64_t code = 0;
        uint8_t *out = memset(batch->out + i * batch->to->size, 0, batch->to->size);
        if (!code_at(batch, i, labels->shape.dims[0], &code, error))
            return false;
        if (code < 0)
            continue;
        if ((uint64_t)code - held.start >= held.count) {
            bool goes_on = (uint64_t)code - held.start < 2 * held.count;
            held = (Span){(uint64_t)code, 1,
                          MIN(goes_on ? MIN(2 * held.count, GATHERED_AT_ONCE) : 1,
                              labels->shape.dims[0] - (uint64_t)code)};
            heap.length = 0;
            if (!array_read_range(batch->job, labels, held.start, held.count,
                                  buffer_reserve(&window, held.count * size), &heap, error))
                return false;
        }
        memcpy(out, window.data + ((uint64_t)code - held.start) * size, size);
        if (labels->type->variable)
            values_rehome(labels->type, out, heap.data, batch->heap);
        if (labels->type->class != TYPE_OPTIONAL)
            out[size] = true;
    }
    return true;
}

static Array *codes_into(const Array *codes, const Array *labels, Error *error) {
    if (labels->shape.rank != 1 || labels->type->class == TYPE_COMPOUND)
        return fail_null_on_lie(error, "its labels are not a list of single values");
    return array_as_integers(codes, error);
}

Array *array_lookup(Job *job, const Array *codes, const Array *labels, Error *error) {
    g_autoptr(Array) integers = codes_into(codes, labels, error);
    if (!integers)
        return NULL;
    if (suits_category(labels)) {
        g_autoptr(Type) category = category_of(job, labels, error);
        if (category || error->cause != CAUSE_TOO_LARGE)
            return category ? array_convert(integers, category, to_category, NULL) : NULL;
    }
    return array_gather(integers, labels, error);
}

Array *array_gather(const Array *codes, const Array *labels, Error *error) {
    g_autoptr(Array) integers = codes_into(codes, labels, error);
    if (!integers)
        return NULL;
    g_autoptr(Type) type = labels->type->class == TYPE_OPTIONAL
                               ? type_ref(labels->type)
                               : type_new_optional(labels->type, error);
    if (!type)
        return NULL;
    g_autoptr(Array) gathered = array_convert_with(integers, type, gather, labels);
    gathered->is_resident = false;
    gathered->shared.bytes += labels->shared.bytes;
    gathered->heap_guess = labels->heap_guess;
    return g_steal_pointer(&gathered);
}

/* The array and its type must be new. */
static Array *only_for_speed(Array *array) {
    if (array && array->type->categories)
        array->type->categories->is_only_for_speed = true;
    return array;
}

Array *array_categorize(Job *job, const Array *array, Error *error) {
    if (array->type->class == TYPE_CATEGORY ||
        !(suits_category(array) || (array->type->variable && array->shape.rank == 1)))
        return shared_ref(array);
    if (array->shape.rank == 1) {
        g_autoptr(Array) positions = array_positions(&array->shape);
        g_autoptr(Type) signed_type = type_new_number(NUMBER_I64);
        g_autoptr(Array) codes = array_retype(positions, signed_type);
        return only_for_speed(array_lookup(job, codes, array, error));
    }
    g_auto(Values) codes = {.type = category_of(job, array, error), .shape = array->shape};
    if (!codes.type)
        return error->cause == CAUSE_TOO_LARGE ? shared_ref(array) : NULL;
    for (int32_t code = 0; (uint64_t)code < codes.type->categories->count; code++)
        buffer_put(&codes.data, &code, sizeof code);
    return only_for_speed(array_of_values(&codes));
}
