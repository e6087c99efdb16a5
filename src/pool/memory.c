#include "h5mount/pool.h"

#include <sys/mman.h>

void memory_allocate(Memory *memory, size_t length) {
    *memory = (Memory){g_malloc(length), length, false};
}

void memory_clear(Memory *memory) {
    if (memory->is_mapped)
        munmap(memory->data, memory->length);
    else
        g_free(memory->data);
    *memory = (Memory){0};
}
