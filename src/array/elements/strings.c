/* Strings that are stored as numbers. */
#include "../internal.h"
#include "h5mount/text.h"

#define UTF8_MOST_BYTES 6
#define LAST_CHARACTER 0x10ffff
#define SURROGATE_MASK 0xfffffc00
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define FIRST_PAIRED 0x10000

static uint32_t unit_at(const Type *unit, const uint8_t *units, uint64_t i) {
    double value = datum_number((Datum){unit, units + i * unit->size, NULL});
    return value >= 0 && value <= LAST_CHARACTER ? (uint32_t)value : UINT32_MAX;
}

/* Half a surrogate pair is encoded like a character, so that nothing is lost or made up. */
static bool put_utf8(const Type *unit, const uint8_t *units, uint64_t count, Buffer *out,
                     Error *error) {
    out->length = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t code = unit_at(unit, units, i);
        if (code == UINT32_MAX)
            return fail_on_lie(error, "its text has a number that is no character");
        if ((code & SURROGATE_MASK) == HIGH_SURROGATE && i + 1 < count &&
            (unit_at(unit, units, i + 1) & SURROGATE_MASK) == LOW_SURROGATE)
            code = FIRST_PAIRED + ((code - HIGH_SURROGATE) << 10) + unit_at(unit, units, ++i) -
                   LOW_SURROGATE;
        out->length +=
            (size_t)g_unichar_to_utf8(code, (char *)buffer_reserve(out, UTF8_MOST_BYTES));
    }
    return true;
}

/* Each element is a sequence of code units, or a record with an array of them. */
static bool to_utf8(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    bool is_sequence = batch->from->class == TYPE_SEQUENCE;
    const Type *unit = is_sequence ? batch->from->base : batch->from->members[0].type->base;
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *units = batch->in + i * batch->from->size;
        uint64_t count = batch->from->size / unit->size;
        if (is_sequence)
            units = heap_items(batch->heap->data, units, &count);
        if (!put_utf8(unit, units, count, &text, error))
            return false;
        memcpy(batch->out + i * SLOT_BYTES,
               &(uint64_t){heap_add(batch->heap, text.data, text.length, 1)}, SLOT_BYTES);
    }
    return true;
}

Array *array_join_characters(const Array *array, Error *error) {
    if (array->type->class != TYPE_INTEGER)
        return fail_null_on_lie(error, "its characters are not whole numbers");
    Shape shape = array->shape;
    uint64_t length = shape.dims[--shape.rank];
    g_autoptr(Array) records = array_zip(&(ZipColumn){"text", array, NULL}, 1, &shape, error);
    g_autoptr(Type) type = type_new_string();
    Array *strings = records ? array_convert(records, type, to_utf8, NULL) : NULL;
    if (strings)
        strings->heap_guess = length + SLOT_BYTES;
    return strings;
}

Array *array_sequences_as_text(const Array *array, Error *error) {
    if (array->type->class != TYPE_SEQUENCE || array->type->base->class != TYPE_INTEGER)
        return fail_null_on_lie(error, "its strings are not sequences of whole numbers");
    bool is_bytes = array->type->base->size == 1;
    g_autoptr(Type) type = type_new(TYPE_VARSTRING, is_bytes ? array->type->size : SLOT_BYTES);
    if (!type_finish(type, error))
        return NULL;
    return is_bytes ? array_retype(array, type) : array_convert(array, type, to_utf8, NULL);
}

static bool read_joined(const Array *array, const Access *access, Error *error) {
    const Array *characters = inner_of(array);
    Access inner = *access;
    access_append_axis(&inner, array->type->size, 1);
    return array_read(characters, &inner, error);
}

Array *array_join_bytes(const Array *characters, Error *error) {
    unsigned last = characters->shape.rank - 1;
    g_autoptr(Type) type = type_new(TYPE_STRING, characters->shape.dims[last]);
    type->pad = PAD_NULLS;
    if (!type_finish(type, error))
        return NULL;
    Array *array = wrapper_new(sizeof(Wrapper), characters, type, read_joined);
    array->shape.rank--;
    array->origin_rank = 0;
    for (unsigned i = 0; i < characters->origin_rank; i++)
        if (characters->origins[i].axis != (int)last)
            array->origins[array->origin_rank++] = characters->origins[i];
    return array;
}
