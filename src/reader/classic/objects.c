#include "objects.h"

#include <errno.h>

/* The variables follow the root in their order, and then the dimensions. */
#define FIRST_VARIABLE (CLASSIC_ROOT_ADDRESS + 1)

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
