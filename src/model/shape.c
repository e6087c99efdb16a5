#include "h5mount/shape.h"

#include <glib.h>

uint64_t saturating_add(uint64_t a, uint64_t b) {
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

uint64_t saturating_multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

uint64_t shape_elements(const Shape *shape) {
    uint64_t count = 1;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        count = saturating_multiply(count, shape->dims[axis]);
    return count;
}

uint64_t slab_elements(const Slab *slab) {
    uint64_t count = 1;
    for (unsigned axis = 0; axis < slab->rank; axis++)
        count = saturating_multiply(count, slab->axes[axis].count);
    return count;
}

static uint64_t count_below(Span span, uint64_t limit) {
    return limit <= span.start ? 0 : MIN(span.count, divide_up(limit - span.start, span.step));
}

Span span_clip(Span span, uint64_t low, uint64_t high, uint64_t *skipped) {
    uint64_t before = count_below(span, low);
    uint64_t end = count_below(span, high);
    if (skipped)
        *skipped = before;
    return (Span){span.start + before * span.step, span.step, end > before ? end - before : 0};
}

Span span_compose(Span outer, Span inner) {
    uint64_t step = inner.count > 1 ? outer.step * inner.step : 1;
    return (Span){outer.start + inner.start * outer.step, step, inner.count};
}

void slab_whole(Slab *slab, const Shape *shape) {
    slab->rank = shape->rank;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        slab->axes[axis] = (Span){0, 1, shape->dims[axis]};
}

void slab_strides(const Slab *slab, size_t element_size, size_t *strides) {
    for (unsigned axis = slab->rank; axis-- > 0;) {
        strides[axis] = element_size;
        element_size *= slab->axes[axis].count;
    }
}

uint64_t slab_at(Slab *box, const Shape *shape, uint64_t first, uint64_t most) {
    uint64_t held = 1;
    bool whole_so_far = true;
    box->rank = shape->rank;
    for (unsigned axis = shape->rank; axis-- > 0;) {
        uint64_t length = shape->dims[axis];
        uint64_t start = first % length;
        uint64_t count = whole_so_far ? MIN(length - start, most / held) : 1;
        first /= length;
        box->axes[axis] = (Span){start, 1, count};
        whole_so_far &= count == length;
        held *= count;
    }
    return held;
}

bool position_next(uint64_t *position, const uint64_t *counts, unsigned rank) {
    for (unsigned axis = rank; axis-- > 0;) {
        if (++position[axis] < counts[axis])
            return true;
        position[axis] = 0;
    }
    return false;
}

bool slab_next_part(uint64_t *position, const uint64_t *counts, const Slab *slab) {
    for (unsigned axis = slab->rank; axis-- > 0;) {
        position[axis] += counts[axis];
        if (position[axis] < slab->axes[axis].count)
            return true;
        position[axis] = 0;
    }
    return false;
}
