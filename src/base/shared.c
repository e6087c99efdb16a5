#include "h5mount/shared.h"

void *shared_new(size_t size, void (*clear)(void *self)) {
    Shared *shared = g_malloc0(size);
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
