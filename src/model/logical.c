#include "h5mount/logical.h"

#include <assert.h>
#include <string.h>

static Type *finished(Type *type, Error *error) {
    if (type_finish(type, error))
        return type;
    type_unref(type);
    return NULL;
}

/* For a type that is within every limit whatever the input. */
static Type *finished_surely(Type *type) {
    Error error;
    type = finished(type, &error);
    assert(type);
    return type;
}

static Type *new_around(TypeClass class, size_t size, const Type *base) {
    Type *type = type_new(class, size);
    type->base = type_ref(base);
    return type;
}

Type *type_new_optional(const Type *base, Error *error) {
    assert(base->class != TYPE_COMPOUND && base->class != TYPE_ARRAY);
    return finished(new_around(TYPE_OPTIONAL, base->size + 1, base), error);
}

Type *type_new_string(void) {
    return finished_surely(type_new(TYPE_VARSTRING, SLOT_BYTES));
}

Type *type_new_sequence(const Type *base, Error *error) {
    return finished(new_around(TYPE_SEQUENCE, SLOT_BYTES, base), error);
}

Type *type_new_array(const Type *base, const uint64_t *dims, unsigned rank, Error *error) {
    Type *type = new_around(TYPE_ARRAY, base->size, base);
    type->rank = rank;
    type->dims = g_memdup2(dims, rank * sizeof *dims);
    for (unsigned axis = 0; axis < rank; axis++)
        type->size = saturating_multiply(type->size, dims[axis]);
    return finished(type, error);
}

Type *type_new_boolean(void) {
    Type *type = type_new(TYPE_ENUM, 1);
    type->base = type_new_number(NUMBER_I8);
    type->member_count = 2;
    type->members = g_new0(Member, 2);
    for (uint8_t value = 0; value < 2; value++)
        type->members[value] =
            (Member){.name = g_strdup(value ? "TRUE" : "FALSE"), .value = g_memdup2(&value, 1)};
    return finished_surely(type);
}

bool type_is_boolean(const Type *type) {
    return type->class == TYPE_ENUM && type->size == 1 && type->member_count == 2 &&
           g_strcmp0(type_enum_label(type, (const uint8_t *)"\0"), "FALSE") == 0 &&
           g_strcmp0(type_enum_label(type, (const uint8_t *)"\1"), "TRUE") == 0;
}

static Type *new_ticks(TypeClass class, TimeScale scale) {
    assert(scale.decimals <= MAX_TICK_DECIMALS);
    Type *type = type_new(class, sizeof(int64_t));
    type->time = scale;
    return finished_surely(type);
}

Type *type_new_instant(TimeScale scale) {
    return new_ticks(TYPE_INSTANT, scale);
}

Type *type_new_duration(unsigned decimals) {
    return new_ticks(TYPE_DURATION, (TimeScale){.decimals = decimals});
}

Datum datum_resolve(const Type *type, const uint8_t *data, const uint8_t *heap) {
    if (type->class == TYPE_OPTIONAL)
        return data[type->size - 1] ? datum_resolve(type->base, data, heap) : (Datum){0};
    if (type->class == TYPE_CATEGORY) {
        const Values *labels = &type->categories->labels;
        int32_t code = 0;
        memcpy(&code, data, sizeof code);
        assert(code < (int64_t)type->categories->count);
        return code < 0 ? (Datum){0}
                        : datum_resolve(labels->type, labels->data.data + code * labels->type->size,
                                        labels->heap.data);
    }
    bool is_missing =
        type_has_ticks(type) && memcmp(data, &(int64_t){MISSING_TICKS}, sizeof(int64_t)) == 0;
    return is_missing ? (Datum){0} : (Datum){type, data, heap};
}

const Type *type_resolved(const Type *type) {
    if (type->class == TYPE_CATEGORY)
        return type_resolved(type->categories->labels.type);
    return type->class == TYPE_OPTIONAL ? type_resolved(type->base) : type;
}

bool type_can_be_missing(const Type *type) {
    return type->class >= TYPE_OPTIONAL;
}
