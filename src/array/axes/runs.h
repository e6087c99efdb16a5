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

/* A wrapper whose indices on one axis follow from no formula. */
typedef struct {
    Wrapper wrapper;
    unsigned axis;
    const void *indices; /* a Shared value, which only its reader understands */
} Taken;

Array *taken_new(const Array *inner, unsigned axis, uint64_t length, ArrayReader *read,
                 const void *indices);
