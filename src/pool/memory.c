#include "h5mount/pool.h"

#include <malloc.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)
#define LARGE_BYTES (256 * KIB)

static uintptr_t heap_start;

/* Buffers of a megabyte come and go all the time. Mapping each anew would cost more than filling
 * it, and with an arena for each thread the cache's budget could be spent once in every one. */
void memory_start(void) {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 2 * WINDOW_BYTES);
    mallopt(M_TRIM_THRESHOLD, 8 * WINDOW_BYTES);
    mallopt(M_TOP_PAD, 4 * WINDOW_BYTES);
    heap_start = (uintptr_t)sbrk(0) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES + HUGE_PAGE_BYTES;
}

/* While the cache fills, faulting in small pages takes as long as copying into them. */
static void ask_for_huge_pages(void) {
    static atomic_uintptr_t advised_end;
    uintptr_t end = (uintptr_t)sbrk(0);
    if (heap_start && end > heap_start && atomic_exchange(&advised_end, end) != end)
        madvise((void *)heap_start, end - heap_start, MADV_HUGEPAGE);
}

void memory_allocate(Memory *memory, size_t length) {
    *memory = (Memory){g_malloc(length), length, false};
    if (length >= LARGE_BYTES)
        ask_for_huge_pages();
}

void memory_clear(Memory *memory) {
    if (memory->is_mapped)
        munmap(memory->data, memory->length);
    else
        g_free(memory->data);
    *memory = (Memory){0};
}
