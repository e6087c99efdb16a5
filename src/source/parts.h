/* Files that libhdf5's family, split and multi drivers store in several parts. */
#pragma once

#include "h5mount/source.h"

#define HDF5_SIGNATURE "\211HDF\r\n\032\n"
#define SUPERBLOCK_BYTES 64

/* Sets the fields about parts if the file is the first of several. */
void source_find_parts(SourceFile *file, const uint8_t superblock[SUPERBLOCK_BYTES]);
/* Whether every later part is as it was then. */
bool source_parts_are_current(const SourceFile *file);
