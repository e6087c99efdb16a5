/* The formats of file that a reader can open. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum { FILE_FORMAT_NONE, FILE_FORMAT_HDF5, FILE_FORMAT_CLASSIC } FileFormat;

/* Whether these four bytes start a classic netCDF file. */
static inline bool is_classic_signature(const uint8_t *start) {
    return memcmp(start, "CDF", 3) == 0 && (start[3] == 1 || start[3] == 2 || start[3] == 5);
}

/* A dimension need not be a member of a group. Such a one has its name in the first of these
 * implied attributes. The second lists the dimensions of a file, or of a variable that is a scale
 * itself, in the form of DIMENSION_LIST. */
#define IMPLIED_DIMENSION_NAME "_DimensionName"
#define IMPLIED_DIMENSIONS "_Dimensions"
