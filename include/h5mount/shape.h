/* Shapes, and the regular parts of them that are read and copied. */
#pragma once

#include "h5mount/limits.h"

#include <stdbool.h>
#include <stddef.h>

#define UNLIMITED UINT64_MAX

typedef struct {
    unsigned rank;
    uint64_t dims[MAX_RANK];
} Shape;

/* The `count` indices start, start + step, ... along one axis. The step is at least 1. */
typedef struct {
    uint64_t start, step, count;
} Span;

typedef struct {
    unsigned rank;
    Span axes[MAX_RANK];
} Slab;

/* An axis of the dataset, in a selection: the index there is start + step * the index on `axis`. */
typedef struct {
    int axis; /* negative if it was dropped */
    uint64_t start, step;
} Origin;

/* These saturate at UINT64_MAX. */
uint64_t saturating_add(uint64_t a, uint64_t b);
uint64_t saturating_multiply(uint64_t a, uint64_t b);
uint64_t shape_elements(const Shape *shape);
uint64_t slab_elements(const Slab *slab);

static inline uint64_t divide_up(uint64_t a, uint64_t b) {
    return a / b + (a % b != 0);
}

/* It rounds towards minus infinity. `b` is positive. */
static inline int64_t divide_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline uint64_t span_last(Span span) {
    return span.start + (span.count - 1) * span.step;
}

/* The indices of `span` in [low, high). `skipped`, unless NULL, gets how many come before them. */
Span span_clip(Span span, uint64_t low, uint64_t high, uint64_t *skipped);
/* The indices that `inner` picks out of `outer`. */
Span span_compose(Span outer, Span inner);

void slab_whole(Slab *slab, const Shape *shape);
/* The byte strides of the slab's elements when they are packed in C order. */
void slab_strides(const Slab *slab, size_t element_size, size_t *strides);
/* The largest box of `shape` that starts at C-order position `first`, is contiguous in that order,
 * and holds at most `most` (> 0) elements. Returns how many it holds. */
uint64_t slab_at(Slab *box, const Shape *shape, uint64_t first, uint64_t most);

/* Steps `position` through [0, counts) in C order. Returns false when it wraps. */
bool position_next(uint64_t *position, const uint64_t *counts, unsigned rank);
/* The same, for a slab that is cut into boxes by a grid: steps past the box of `counts` elements
 * at `position`, which counts the slab's own elements. */
bool slab_next_part(uint64_t *position, const uint64_t *counts, const Slab *slab);

/* Copies a box of counts[0] x counts[1] x ... elements. Strides are in bytes; a source stride of 0
 * repeats a value. */
void strided_copy(uint8_t *to, const size_t *to_strides, const uint8_t *from,
                  const size_t *from_strides, const uint64_t *counts, unsigned rank,
                  size_t element_size);
/* Reverses the bytes of each of `count` elements of 2, 4 or 8 bytes, and leaves any others. */
void swap_bytes(uint8_t *elements, uint64_t count, size_t element_size);
