/* A classic netCDF file as the objects of its netCDF-4 copy: a root group with a dataset for each
 * variable, and a scale for each dimension. No link leads to a scale that is not a variable. */
#pragma once

#include "h5mount/description.h"
#include "header.h"

#define CLASSIC_ROOT_ADDRESS 1

/* The root has neither. A variable has a dimension if it is that one's scale. */
typedef struct {
    const ClassicHeader *header;
    const ClassicVariable *variable;
    const ClassicDimension *dimension;
} ClassicObject;

uint64_t classic_variable_address(const ClassicVariable *variable);
uint64_t classic_dimension_address(const ClassicHeader *header, const ClassicDimension *dimension);
bool classic_object_at(const ClassicHeader *header, uint64_t address, ClassicObject *object,
                       Error *error);
void classic_describe(const ClassicObject *object, Description *description);

/* In the host's byte order. Characters make a string of that length. */
Type *classic_type_new(ClassicType type, size_t length);

/* The body of a reply to REQUEST_ATTRIBUTE_NAMES. */
void classic_put_attribute_names(const ClassicObject *object, Buffer *body);
/* These two are false if the object has none of that name. */
bool classic_stored_attribute(const ClassicObject *object, const char *name, Values *values);
bool classic_implied_attribute(const ClassicObject *object, const char *name, Values *values);
