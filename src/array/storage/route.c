#include "route.h"

/* Contiguous data has a cell for each stretch of the scope that is worth fetching as one. */
static void choose_cell(const Description *description, const Slab *scope, uint64_t *cell) {
    uint64_t stride = description->type->size;
    uint64_t used = stride;
    bool is_dense = true;
    for (unsigned axis = description->shape.rank; axis-- > 0;) {
        Span span = scope->axes[axis];
        if (axis == 0 && description->record_stride > 0)
            stride = description->record_stride;
        is_dense &= span.count == 1 || span.step * stride <= used + BRIDGED_BYTES;
        cell[axis] = description->layout == LAYOUT_CHUNKED ? description->chunk[axis]
                     : is_dense ? CLAMP(REQUEST_BYTES / stride, 1, description->shape.dims[axis])
                                : 1;
        used += (span.count - 1) * span.step * stride;
        stride *= description->shape.dims[axis];
    }
}

static bool skips_cells(const Route *route, unsigned axis) {
    return route->scope.axes[axis].step > route->cell[axis];
}

/* How many cells come before that of an index of the scope, along one axis. */
static uint64_t place_of(const Route *route, unsigned axis, uint64_t index) {
    Span span = route->scope.axes[axis];
    return skips_cells(route, axis) ? (index - span.start) / span.step
                                    : index / route->cell[axis] - span.start / route->cell[axis];
}

void route_init(Route *route, const Object *dataset, const Slab *scope, const uint8_t *order) {
    const Description *description = &dataset->description;
    unsigned rank = description->shape.rank;
    *route = (Route){dataset, *scope, .length = 1,
                     .key = object_key(dataset->file, description->address)};
    route->scope.rank = rank;
    choose_cell(description, scope, route->cell);
    for (unsigned i = 0, placed = 0; placed < rank; i++) {
        unsigned axis = order ? order[i] : i;
        if (axis >= rank)
            continue;
        Span span = scope->axes[axis];
        route->order[placed++] = (uint8_t)axis;
        route->counts[axis] = place_of(route, axis, span_last(span)) + 1;
        route->length *= route->counts[axis];
        bool skips = skips_cells(route, axis);
        uint64_t facts[] = {axis, skips ? span.start : span.start / route->cell[axis],
                            skips ? span.step : 0, route->counts[axis]};
        route->key = key_with_bytes(route->key, facts, sizeof facts);
    }
}

void route_part(const Route *route, uint64_t number, Slab *part) {
    part->rank = route->scope.rank;
    for (unsigned i = part->rank; i-- > 0;) {
        unsigned axis = route->order[i];
        Span span = route->scope.axes[axis];
        uint64_t cell = route->cell[axis];
        uint64_t place = number % route->counts[axis];
        uint64_t index = span.start + place * (skips_cells(route, axis) ? span.step : cell);
        part->axes[axis] = span_clip(span, index / cell * cell, (index / cell + 1) * cell, NULL);
        number /= route->counts[axis];
    }
}

bool route_stretch(const Route *route, const Slab *box, uint64_t *first, uint64_t *end) {
    uint64_t last = *first = 0;
    uint64_t count = 1;
    for (unsigned i = 0; i < route->scope.rank; i++) {
        unsigned axis = route->order[i];
        Span own = box->axes[axis];
        Span span = span_clip(route->scope.axes[axis], own.start, span_last(own) + 1, NULL);
        if (span.count == 0)
            return false;
        uint64_t low = place_of(route, axis, span.start);
        uint64_t high = place_of(route, axis, span_last(span));
        *first = *first * route->counts[axis] + low;
        last = last * route->counts[axis] + high;
        count *= MIN(high - low + 1, own.count);
    }
    *end = last + 1;
    return count == *end - *first;
}

uint64_t route_cell_bytes(const Route *route) {
    uint64_t bytes = route->dataset->description.type->size;
    for (unsigned axis = 0; axis < route->scope.rank; axis++)
        bytes = saturating_multiply(bytes, route->cell[axis]);
    return bytes;
}
