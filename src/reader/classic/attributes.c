/* The attributes that a classic file stores, and those by which netCDF-4 would tie its variables to
 * their dimensions. The latter are implied, so only conventions see them. */
#include "h5mount/file_format.h"
#include "objects.h"

#include <inttypes.h>

static GHashTable *stored_attributes(const ClassicObject *object) {
    if (object->variable)
        return object->variable->attributes;
    return object->dimension ? NULL : object->header->attributes;
}

static void set_values(Values *values, ClassicType type, const void *data, uint64_t count) {
    values->type = classic_type_new(type, count);
    values->is_null = count == 0;
    if (count > 0 && type.kind != NUMBER_OTHER)
        values->shape = (Shape){1, {count}};
    buffer_put(&values->data, data, count * type.size);
}

bool classic_stored_attribute(const ClassicObject *object, const char *name, Values *values) {
    GHashTable *table = stored_attributes(object);
    const ClassicAttribute *attribute = table ? g_hash_table_lookup(table, name) : NULL;
    if (!attribute)
        return false;
    set_values(values, attribute->type, attribute->values, attribute->count);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        swap_bytes(values->data.data, attribute->count, attribute->type.size);
    return true;
}

static void set_text(Values *values, const char *text) {
    set_values(values, (ClassicType){NUMBER_OTHER, 1}, text, strlen(text));
}

static Type *finished(Type *type) {
    type_finish(type, &(Error){0});
    return type;
}

static uint64_t add_reference(Buffer *heap, uint64_t address) {
    char text[sizeof "#18446744073709551615"];
    return heap_add(heap, text, (uint64_t)g_snprintf(text, sizeof text, "#%" PRIu64, address), 1);
}

static bool is_root(const ClassicObject *object) {
    return !object->variable && !object->dimension;
}

static bool is_scale(const ClassicObject *object) {
    return object->dimension;
}

static bool is_bare_scale(const ClassicObject *object) {
    return object->dimension && !object->variable;
}

static bool is_used_scale(const ClassicObject *object) {
    return object->dimension && object->dimension->uses->len > 0;
}

static bool has_scales(const ClassicObject *object) {
    return object->variable && object->variable->rank > 0 && !object->dimension;
}

static bool has_other_dimensions(const ClassicObject *object) {
    return is_root(object) || (object->variable && object->dimension && object->variable->rank > 1);
}

static void make_mark(const ClassicObject *object G_GNUC_UNUSED, Values *values) {
    set_values(values, (ClassicType){NUMBER_I32, sizeof(int32_t)}, &(int32_t){1}, 1);
}

static void make_class(const ClassicObject *object G_GNUC_UNUSED, Values *values) {
    set_text(values, "DIMENSION_SCALE");
}

static void make_bare_name(const ClassicObject *object G_GNUC_UNUSED, Values *values) {
    set_text(values, "This is a netCDF dimension but not a netCDF variable.");
}

static void make_dimension_name(const ClassicObject *object, Values *values) {
    set_text(values, object->dimension->name);
}

static void make_dimension_list(const ClassicObject *object, Values *values) {
    const ClassicHeader *header = object->header;
    const ClassicVariable *variable = object->variable;
    Type *list = type_new(TYPE_SEQUENCE, SLOT_BYTES);
    list->base = finished(type_new(TYPE_REFERENCE, SLOT_BYTES));
    values->type = finished(list);
    values->shape = (Shape){1, {variable ? variable->rank : header->dimension_count}};
    for (uint64_t i = 0; i < values->shape.dims[0]; i++) {
        uint64_t slot = heap_add(&values->heap, NULL, 1, SLOT_BYTES);
        size_t item = values->heap.length - SLOT_BYTES;
        const ClassicDimension *axis = variable ? variable->dimensions[i] : &header->dimensions[i];
        uint64_t reference = add_reference(&values->heap, classic_dimension_address(header, axis));
        memcpy(values->heap.data + item, &reference, SLOT_BYTES);
        buffer_put(&values->data, &slot, SLOT_BYTES);
    }
}

/* netCDF-4 attaches no scale to a variable that is one itself. */
static void make_reference_list(const ClassicObject *object, Values *values) {
    g_autoptr(Type) reference = finished(type_new(TYPE_REFERENCE, SLOT_BYTES));
    g_autoptr(Type) axis = type_new_number(NUMBER_U64);
    values->type = type_new(TYPE_COMPOUND, 0);
    type_append_member(values->type, "dataset", reference);
    type_append_member(values->type, "dimension", axis);
    finished(values->type);
    values->shape.rank = 1;
    const GArray *uses = object->dimension->uses;
    for (unsigned i = 0; i < uses->len; i++) {
        ClassicUse use = g_array_index(uses, ClassicUse, i);
        if (use.variable->dimensions[0]->variable == use.variable)
            continue;
        uint64_t record[] = {add_reference(&values->heap, classic_variable_address(use.variable)),
                             use.axis};
        buffer_put(&values->data, record, sizeof record);
        values->shape.dims[0]++;
    }
}

static const struct {
    const char *name;
    bool (*applies)(const ClassicObject *object);
    void (*make)(const ClassicObject *object, Values *values);
} implied[] = {
    {"_nc3_strict", is_root, make_mark},
    {"CLASS", is_scale, make_class},
    {"NAME", is_bare_scale, make_bare_name},
    {"REFERENCE_LIST", is_used_scale, make_reference_list},
    {"DIMENSION_LIST", has_scales, make_dimension_list},
    {IMPLIED_DIMENSION_NAME, is_bare_scale, make_dimension_name},
    {IMPLIED_DIMENSIONS, has_other_dimensions, make_dimension_list},
};

bool classic_implied_attribute(const ClassicObject *object, const char *name, Values *values) {
    for (size_t i = 0; i < G_N_ELEMENTS(implied); i++)
        if (strcmp(implied[i].name, name) == 0 && implied[i].applies(object)) {
            implied[i].make(object, values);
            return true;
        }
    return false;
}

static void put_name(void *name, void *attribute G_GNUC_UNUSED, void *body) {
    wire_put_string(body, name);
}

void classic_put_attribute_names(const ClassicObject *object, Buffer *body) {
    GHashTable *stored = stored_attributes(object);
    g_auto(Buffer) names = {0};
    uint64_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(implied); i++)
        if (implied[i].applies(object)) {
            wire_put_string(&names, implied[i].name);
            count++;
        }
    wire_put_number(body, count);
    if (stored)
        g_hash_table_foreach(stored, put_name, body);
    buffer_put(body, names.data, names.length);
}
