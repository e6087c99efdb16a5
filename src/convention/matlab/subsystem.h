/* The table that links MATLAB's objects to their properties. It is the first element of the cell
 * array `#subsystem#/MCOS`, and the values of the properties are the third and later ones. Pure.
 *
 * It is made of 32-bit words. All that it lists counts from 1:
 *
 *      header      its version, the number of names, and where each of eight regions starts
 *      names       of classes and properties, each ended by a NUL
 *      region 0    for each class: its package, its name, and two zeros
 *      region 1    lists of properties, for objects whose class saves them in a form of its own
 *      region 2    for each object: its class, two zeros, its list in region 1 or 3, one more word
 *      region 3    lists of properties: a count, then a name, a kind and a value for each */
#pragma once

#include "h5mount/buffer.h"
#include "h5mount/error.h"
#include "h5mount/shared.h"

typedef struct Subsystem Subsystem;
DEFINE_SHARED(Subsystem)

#define SUBSYSTEM_HEADER_BYTES 40

typedef struct {
    uint64_t used; /* the bytes at its start that subsystem_parse() needs */
    uint64_t held; /* the most memory that those take once they are parsed */
} SubsystemSize;

/* Of a table of `length` bytes, of which only the header is read. */
SubsystemSize subsystem_size(const uint8_t *header, uint64_t length);
/* Takes over the bytes. EIO unless every index in them is in range. */
Subsystem *subsystem_parse(Buffer *bytes, Error *error);

/* NULL if there is no name of that number. */
const char *subsystem_name(const Subsystem *subsystem, uint64_t number);
/* 0 if there is no such object. */
uint32_t subsystem_class_of(const Subsystem *subsystem, uint64_t object);
/* Like `containers.Map`. The caller frees it. */
char *subsystem_class_name(const Subsystem *subsystem, uint32_t class);
/* The position in the cell array of a property's value, or 0 if the object leaves it at its
 * default. The object must exist. */
uint64_t subsystem_property(const Subsystem *subsystem, uint64_t object, const char *name);
