#pragma once

#include "h5mount/buffer.h"

/* Confines this process for good. Appends to `lacking` what the kernel could not do. */
void sandbox_enter(Buffer *lacking);
void sandbox_count_memory(void);
/* The process may grow by so many bytes since the last count, within the sandbox's own limit. */
void sandbox_allow_memory(uint64_t bytes);
void sandbox_allow_more_memory(size_t bytes);
