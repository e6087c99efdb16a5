/* Files that libhdf5's family, split and multi drivers store in several parts. */
#pragma once

#include "h5mount/source.h"
#include "superblock.h"

/* Sets the fields about parts if the file, whose superblock is at `base`, is the first of several.
 */
void source_find_parts(SourceFile *file, int fd, uint64_t base);
/* Whether every later part is as it was then. */
bool source_parts_are_current(const SourceFile *file);
