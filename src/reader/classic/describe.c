#include "objects.h"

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
    *description =
        (Description){.kind = OBJECT_GROUP, .address = CLASSIC_ROOT_ADDRESS, .link_count = 1};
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
