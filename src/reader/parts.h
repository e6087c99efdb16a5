/* Reads a file that is stored in several parts, asking the front for each part's descriptor. */
#pragma once

#include "h5mount/message.h"

bool parts_read(const RequestFile *file, int first_fd, uint64_t address, size_t length,
                uint8_t *out, Error *error);
/* Closes the part that was used last. */
void parts_release(void);
/* Where a split file's part ends that holds a kind of metadata, counted as libhdf5 does. */
uint64_t parts_end_of(const RequestFile *file, int first_fd, unsigned kind);
