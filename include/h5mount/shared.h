/* The first member of a struct that threads share by count, and that a cache can hold. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

typedef struct {
    atomic_uint references;
    size_t bytes; /* what a cache charges for it */
    void (*clear)(void *self);
} Shared;

/* Zeroed, with one reference. `clear`, if any, frees what the struct owns. */
void *shared_new(size_t size, void (*clear)(void *self));
/* Both take NULL. */
void *shared_ref(const void *shared);

void shared_unref(void *shared);

#define DEFINE_SHARED(Name) G_DEFINE_AUTOPTR_CLEANUP_FUNC(Name, shared_unref)
