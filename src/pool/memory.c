#include "h5mount/pool.h"

#include <malloc.h>
#include <sys/mman.h>

#define LARGE_BYTES (256 * KIB)

/* Buffers of a megabyte come and go all the time. Mapping each anew would cost more than filling
 * it, and with an arena for each thread the cache's budget could be spent once in every one. */
void memory_start(void) {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, MOST_WINDOW_BYTES + MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    mallopt(M_TOP_PAD, 16 * MIB);
}

/* While the cache fills, a fault for each page would take longer than copying into it. Huge pages
 * take less CPU time on average, but in a virtual machine some runs took three times as long. */
static void populate_if_new(const uint8_t *data, size_t length) {
    static atomic_uintptr_t highest;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t start = (uintptr_t)data / page * page;
    if ((uintptr_t)data + length > highest) {
        highest = (uintptr_t)data + length;
        madvise((void *)start, (uintptr_t)data + length - start, MADV_POPULATE_WRITE);
    }
}

void memory_allocate(Memory *memory, size_t length) {
    *memory = (Memory){g_malloc(length), length, false};
    if (length >= LARGE_BYTES)
        populate_if_new(memory->data, length);
}

void memory_clear(Memory *memory) {
    if (memory->is_mapped)
        munmap(memory->data, memory->length);
    else
        g_free(memory->data);
    *memory = (Memory){0};
}
