/* Runs of indices along one axis, which take.c reads and sieve.c finds. */
#pragma once

#include "../internal.h"

/* It never changes. */
typedef struct {
    Shared shared;
    GArray *spans;
    uint64_t *offsets; /* where each run starts in the result, and then its length */
} Runs;
DEFINE_SHARED(Runs)

Runs *runs_new(GArray *spans);
static inline uint64_t runs_length(const Runs *runs) {
    return runs->offsets[runs->spans->len];
}

/* Reads from `inner` as if its axis had only the runs. */
bool runs_read(const Array *inner, unsigned axis, const Runs *runs, const Access *access,
               Error *error);
/* A wrapper whose axis has `length` indices that follow from no formula. */
void *taken_new(size_t size, void (*clear)(void *self), const Array *inner, unsigned axis,
                uint64_t length);
