#pragma once

#include <stdint.h>

/* Says that about so many bytes are being put to use. If the process is then near its bound, memory
 * that it has freed goes back to the kernel. No lock may be held. */
void heap_expect(uint64_t bytes, uint64_t budget);
