#include "h5mount/shared.h"

#include <string.h>

void *shared_new(size_t size, void (*clear)(void *self)) {
    /* glibc's calloc() passes over the thread's own free lists, and takes the lock of the heap. */
    Shared *shared = memset(g_malloc(size), 0, size);
    atomic_init(&shared->references, 1);
    shared->bytes = size;
    shared->clear = clear;
    return shared;
}

void *shared_ref(const void *shared) {
    Shared *counted = (Shared *)shared;
    if (counted)
        counted->references++;
    return counted;
}

void shared_unref(void *shared) {
    Shared *counted = shared;
    if (!counted || --counted->references > 0)
        return;
    if (counted->clear)
        counted->clear(counted);
    g_free(counted);
}
