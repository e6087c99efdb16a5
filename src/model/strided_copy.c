#include "h5mount/shape.h"

#include <glib.h>
#include <string.h>

typedef struct {
    uint64_t count;
    size_t to, from;
} Axis;

/* A transposing copy works in squares this wide, so that both sides stay in the CPU's cache. */
#define SQUARE 32

static inline __attribute__((always_inline)) void
copy_plane_of(uint8_t *to, const uint8_t *from, Axis rows, Axis columns, size_t size) {
    bool transposes = rows.count > 1 && (rows.to < columns.to || rows.from < columns.from);
    uint64_t width = transposes ? SQUARE : columns.count;
    for (uint64_t top = 0; top < rows.count; top += SQUARE) {
        uint64_t bottom = MIN(top + SQUARE, rows.count);
        for (uint64_t left = 0; left < columns.count; left += width) {
            uint64_t count = MIN(width, columns.count - left);
            for (uint64_t row = top; row < bottom; row++) {
                uint8_t *out = to + row * rows.to + left * columns.to;
                const uint8_t *in = from + row * rows.from + left * columns.from;
                for (uint64_t i = 0; i < count; i++)
                    memcpy(out + i * columns.to, in + i * columns.from, size);
            }
        }
    }
}

static void copy_plane(uint8_t *to, const uint8_t *from, Axis rows, Axis columns, size_t size) {
    switch (size) {
    case 1:
        copy_plane_of(to, from, rows, columns, 1);
        break;
    case 2:
        copy_plane_of(to, from, rows, columns, 2);
        break;
    case 4:
        copy_plane_of(to, from, rows, columns, 4);
        break;
    case 8:
        copy_plane_of(to, from, rows, columns, 8);
        break;
    default:
        copy_plane_of(to, from, rows, columns, size);
    }
}

void strided_copy(uint8_t *to, const size_t *to_strides, const uint8_t *from,
                  const size_t *from_strides, const uint64_t *counts, unsigned rank,
                  size_t element_size) {
    /* Fastest first, with the axes that are contiguous on both sides merged. */
    Axis axes[MAX_RANK + 2];
    unsigned used = 0;
    for (unsigned i = rank; i-- > 0;) {
        Axis axis = {counts[i], to_strides[i], from_strides[i]};
        Axis *inner = used > 0 ? &axes[used - 1] : NULL;
        if (axis.count == 0)
            return;
        if (axis.count == 1)
            continue;
        if (!inner && axis.to == element_size && axis.from == element_size)
            element_size *= axis.count;
        else if (inner && axis.to == inner->to * inner->count &&
                 axis.from == inner->from * inner->count)
            inner->count *= axis.count;
        else
            axes[used++] = axis;
    }
    while (used < 2)
        axes[used++] = (Axis){1, 0, 0};

    uint64_t position[MAX_RANK + 2] = {0};
    for (;;) {
        copy_plane(to, from, axes[1], axes[0], element_size);
        unsigned i = 2;
        for (; i < used && ++position[i] == axes[i].count; i++) {
            position[i] = 0;
            to -= (axes[i].count - 1) * axes[i].to;
            from -= (axes[i].count - 1) * axes[i].from;
        }
        if (i == used)
            return;
        to += axes[i].to;
        from += axes[i].from;
    }
}
