/* libhdf5 makes three copies of a sequence before it even tells its length. A large one is the
 * first object in a global heap of its own, and can be read from there. */
#pragma once

#include "driver.h"
#include "files.h"

#define LARGE_SEQUENCE_BYTES MIB

/* Where the first element of a list lies in the file, if it is a sequence of more bytes than that.
 * False leaves the reading, and the explaining of any fault, to libhdf5. */
bool large_sequence_find(const OpenFile *file, const Dataset *dataset, Extent *extent);
