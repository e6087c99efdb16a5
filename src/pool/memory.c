#include "h5mount/pool.h"

#include <malloc.h>
#include <sys/mman.h>

/* Buffers of a megabyte come and go all the time. Mapping each anew would cost more than filling
 * it, and with an arena for each thread the cache's budget could be spent once in every one. */
void memory_start(void) {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 2 * WINDOW_BYTES);
    mallopt(M_TRIM_THRESHOLD, 8 * WINDOW_BYTES);
}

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
