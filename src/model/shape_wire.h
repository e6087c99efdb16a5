#pragma once

#include "h5mount/buffer.h"
#include "h5mount/shape.h"

static inline void shape_encode(const Shape *shape, Buffer *out) {
    wire_put_number(out, shape->rank);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        wire_put_number(out, shape->dims[axis]);
}

static inline void shape_decode(Cursor *cursor, Shape *shape) {
    shape->rank = (unsigned)wire_number_upto(cursor, MAX_RANK);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = wire_number(cursor);
}
