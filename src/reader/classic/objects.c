#include "objects.h"

#include <errno.h>

/* The variables follow the root in their order, and then the dimensions. */
enum { ROOT = 1, FIRST_VARIABLE };

uint64_t classic_variable_address(const ClassicVariable *variable) {
    return FIRST_VARIABLE + variable->number;
}

uint64_t classic_dimension_address(const ClassicHeader *header, const ClassicDimension *dimension) {
    return dimension->variable ? classic_variable_address(dimension->variable)
                               : FIRST_VARIABLE + header->variable_count + dimension->number;
}

bool classic_object_at(const ClassicHeader *header, uint64_t address, ClassicObject *object,
                       Error *error) {
    *object = (ClassicObject){.header = header};
    if (address < FIRST_VARIABLE)
        return true;
    uint64_t number = address - FIRST_VARIABLE;
    if (number < header->variable_count) {
        const ClassicVariable *variable = object->variable = &header->variables[number];
        if (variable->rank > 0 && variable->dimensions[0]->variable == variable)
            object->dimension = variable->dimensions[0];
        return true;
    }
    number -= header->variable_count;
    if (number >= header->dimension_count)
        return fail(error, EIO, "there is no such object");
    object->dimension = &header->dimensions[number];
    return true;
}

Type *classic_type_new(ClassicType type, size_t length) {
    if (type.kind != NUMBER_OTHER)
        return type_new_number(type.kind);
    Type *text = type_new(TYPE_STRING, MAX(length, 1));
    type_finish(text, &(Error){0});
    return text;
}

static void add_axis(Description *description, const ClassicDimension *dimension) {
    unsigned axis = description->shape.rank++;
    description->shape.dims[axis] = dimension->length;
    description->max_dims[axis] = dimension->is_record ? UNLIMITED : dimension->length;
}

static void describe_variable(const ClassicObject *object, Description *description) {
    const ClassicVariable *variable = object->variable;
    description->type = classic_type_new(variable->type, 1);
    if (variable->rank > MAX_RANK) {
        description->has_layout = false;
        description->fault = g_strdup_printf("its axes are past the limit of %d", MAX_RANK);
        return;
    }
    for (unsigned axis = 0; axis < variable->rank; axis++)
        add_axis(description, variable->dimensions[axis]);
    if (shape_elements(&description->shape) > 0) {
        description->data_offset = variable->begin;
        description->record_stride = variable->is_record ? object->header->record_bytes : 0;
        description->is_swapped = G_BYTE_ORDER == G_LITTLE_ENDIAN && variable->type.size > 1;
    }
    g_auto(Values) fill = {0};
    if (classic_stored_attribute(object, "_FillValue", &fill) && values_count(&fill) == 1 &&
        type_equal(fill.type, description->type))
        buffer_put(&description->fill, fill.data.data, fill.data.length);
}

void classic_describe(const ClassicObject *object, Description *description) {
    *description = (Description){.kind = OBJECT_GROUP, .address = ROOT, .link_count = 1};
    if (!object->variable && !object->dimension)
        return;
    description->kind = OBJECT_DATASET;
    description->has_layout = true;
    description->layout = LAYOUT_CONTIGUOUS;
    description->data_offset = NO_OFFSET;
    if (object->variable) {
        description->address = classic_variable_address(object->variable);
        describe_variable(object, description);
    } else {
        description->address = classic_dimension_address(object->header, object->dimension);
        description->type = type_new_number(NUMBER_F32);
        add_axis(description, object->dimension);
    }
}
