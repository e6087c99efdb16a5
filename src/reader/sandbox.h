#pragma once

#include "h5mount/buffer.h"

/* Confines this process for good. Appends to `lacking` what the kernel could not do. */
void sandbox_enter(Buffer *lacking);
