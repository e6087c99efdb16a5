/* Cuts an array into chunks, by its shape, type and stored chunks alone.
 *
 * A chunk is whole stored chunks, joined from the last axis on until it has about 8 MiB. A year of
 * daily maps of 180 x 360 floats so gets chunks of 32 x 180 x 360. ncdump refuses a chunk that is
 * longer than its array. So along the axis on which an array grows, a short one has a power of two,
 * and mounts from before and after agree unless its length has passed the next. */
#include "store.h"

#define WANTED_BYTES (8 * MIB)
#define MOST_BYTES (128 * MIB)
#define MOST_ON_OPEN_AXIS (64 * KIB)

static uint64_t chunk_bytes(const Part *part) {
    return saturating_multiply(shape_elements(&part->chunk), part->encoded.values->type->size);
}

/* An array's own grain will not do, since that follows the budget and the present length. A join
 * may have put axes before those of its members, and ends a stored chunk with each member. */
static void follow_stored(Shape *chunk, const Array *array, const Subject *stored, bool is_joined) {
    const Description *description = stored ? subject_description(stored) : NULL;
    if (array->labels && array->labels->sparse)
        memcpy(chunk->dims, array->grain, chunk->rank * sizeof *chunk->dims);
    if (!description || !description->has_layout || description->layout != LAYOUT_CHUNKED ||
        description->shape.rank > array->origin_rank)
        return;
    unsigned added = is_joined ? array->origin_rank - description->shape.rank : 0;
    for (unsigned axis = 0; axis < description->shape.rank; axis++) {
        Origin origin = array->origins[added + axis];
        uint64_t length =
            MIN(description->chunk[axis], is_joined ? description->shape.dims[axis] : UINT64_MAX);
        if (origin.axis >= 0)
            chunk->dims[origin.axis] = divide_up(length, MAX(MIN(origin.step, -origin.step), 1));
    }
}

void grid_choose(Part *part, const Subject *stored) {
    const Array *array = part->meant;
    Shape *chunk = &part->chunk;
    chunk->rank = array->shape.rank;
    follow_stored(chunk, array, stored, part->is_joined);
    for (unsigned axis = 0; axis < chunk->rank; axis++) {
        uint64_t most = (int)axis == part->open_axis ? UINT64_MAX : MAX(array->shape.dims[axis], 1);
        chunk->dims[axis] = CLAMP(chunk->dims[axis], 1, most);
    }
    for (unsigned axis = 0; axis < chunk->rank; axis++)
        while (chunk_bytes(part) > MOST_BYTES && chunk->dims[axis] > 1)
            chunk->dims[axis] = divide_up(chunk->dims[axis], 2);
    for (unsigned axis = chunk->rank; axis-- > 0;) {
        uint64_t grain = chunk->dims[axis];
        uint64_t fitting = MAX(WANTED_BYTES / chunk_bytes(part), 1);
        if ((int)axis == part->open_axis) {
            chunk->dims[axis] *= CLAMP(MOST_ON_OPEN_AXIS / grain, 1, fitting);
            uint64_t present = MAX(array->shape.dims[axis], 1);
            if (chunk->dims[axis] > present)
                chunk->dims[axis] = UINT64_C(1) << (g_bit_storage(present) - 1);
            continue;
        }
        /* Chunks of even length leave the least padding. */
        uint64_t length = MAX(array->shape.dims[axis], 1);
        uint64_t grains = divide_up(length, grain);
        chunk->dims[axis] = MIN(grain * divide_up(grains, divide_up(grains, fitting)), length);
    }
}
