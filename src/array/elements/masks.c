/* Marks values as missing. */
#include "../internal.h"
#include "h5mount/labels.h"
#include "h5mount/text.h"

static Array *masked(const Array *array, const Type *base, Conversion *conversion, void *context,
                     Error *error) {
    g_autofree void *owned = context;
    if (base->class == TYPE_COMPOUND || type_can_be_missing(base))
        return fail_null_on_lie(error, "values of its type cannot be masked");
    g_autoptr(Type) type = type_new_optional(base, error);
    return type ? array_convert(array, type, conversion, g_steal_pointer(&owned)) : NULL;
}

static void put(const Batch *batch, size_t i, bool is_present) {
    uint8_t *out = batch->out + i * batch->to->size;
    memcpy(out, batch->in + i * batch->from->size, batch->to->size - 1);
    out[batch->to->size - 1] = is_present;
}

/* Each element is a value, which may already be missing, and then a boolean. */
static bool by_mask(const void *unused G_GNUC_UNUSED, const Batch *batch,
                    Error *error G_GNUC_UNUSED) {
    bool has_flag = batch->from->members[0].type->class == TYPE_OPTIONAL;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *is_masked = batch->in + (i + 1) * batch->from->size - 1;
        put(batch, i, !*is_masked && (!has_flag || is_masked[-1]));
    }
    return true;
}

Array *array_mask(const Array *array, const Array *mask, Error *error) {
    g_autoptr(Array) booleans = array_as_booleans(mask, error);
    if (!booleans)
        return NULL;
    if (mask->shape.rank != array->shape.rank)
        return fail_null_on_lie(error, "its mask has another shape than its values");
    g_auto(Columns) columns = {0};
    columns_add(&columns, "values", array);
    columns_add(&columns, "mask", booleans);
    g_autoptr(Array) zipped = columns_join(&columns, &array->shape, error);
    const Type *base = array->type->class == TYPE_OPTIONAL ? array->type->base : array->type;
    return zipped ? masked(zipped, base, by_mask, NULL, error) : NULL;
}

/* The markers lie one after another, each behind a byte that is 1 and ended by a NUL. */
static bool by_text(const void *markers, const Batch *batch, Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        size_t length = 0;
        const uint8_t *text = text_of_string(batch->from, batch->in + i * batch->from->size,
                                             batch->heap->data, &length);
        bool is_marker = false;
        for (const char *marker = markers; *marker++; marker += strlen(marker) + 1)
            is_marker |=
                length == strlen(marker) && (length == 0 || memcmp(text, marker, length) == 0);
        put(batch, i, !is_marker);
    }
    return true;
}

Array *array_mask_texts(const Array *array, char *const *texts, Error *error) {
    if (!type_is_string(array->type))
        return shared_ref(array);
    GString *markers = g_string_new("");
    for (; *texts; texts++)
        g_string_append_printf(markers, "\1%s%c", *texts, '\0');
    return masked(array, array->type, by_text, g_string_free(markers, false), error);
}

Array *array_mask_text(const Array *array, const char *text, Error *error) {
    return array_mask_texts(array, (char *[]){(char *)text, NULL}, error);
}

static bool all_of(const void *unused G_GNUC_UNUSED, const Batch *batch,
                   Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = !memchr(batch->in + i * batch->from->size, 0, batch->from->size);
    return true;
}

bool labels_presence(const Array *array, bool heeds_gaps, Coordinate *presence, Error *error) {
    g_autoptr(Labels) masks =
        labels_without(array->labels, ~(1 << ROLE_MASK | (uint64_t)heeds_gaps << ROLE_GAPS));
    if (masks->coordinates->len == 1) {
        memcpy(presence->axes, labels_at(masks, 0)->axes, sizeof presence->axes);
        return (presence->values = shared_ref(labels_at(masks, 0)->values));
    }
    if (!coordinates_zip(masks, &array->shape, presence, error))
        return false;
    g_autoptr(Array) records = presence->values;
    return (presence->values =
                array_convert(records, records->type->members[0].type, all_of, NULL));
}

bool labels_test_values(const void *labels, const Batch *batch, Error *error) {
    g_autofree uint8_t *own = g_malloc(batch->count);
    Batch one = *batch;
    one.out = own;
    memset(batch->out, 1, batch->count);
    EACH_COORDINATE (mask, labels) {
        if (mask->test && !mask->test(mask->test_context, &one, error))
            return false;
        for (size_t i = 0; mask->test && i < batch->count; i++)
            batch->out[i] &= own[i];
    }
    return true;
}
