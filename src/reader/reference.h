#pragma once

#include "files.h"

/* Appends the text of a reference of `size` bytes, as libhdf5 read it from `file`, and releases
 * whatever the reference holds. */
bool reference_text(OpenFile *file, const uint8_t *element, size_t size, Buffer *out, Error *error);
