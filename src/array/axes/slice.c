/* Slices and transposes: the same elements under other indices. */
#include "../internal.h"

typedef struct {
    Wrapper wrapper;
    Slab slab;              /* of the inner array */
    int own_axes[MAX_RANK]; /* for each inner axis; negative if it is dropped */
} Slice;

static bool read_slice(const Array *array, const Access *access, Error *error) {
    const Slice *slice = (const Slice *)array;
    Access inner = *access;
    uint8_t inner_axes[MAX_RANK];
    unsigned place = 0;
    inner.want = inner.scope = slice->slab;
    for (unsigned axis = 0; axis < slice->slab.rank; axis++) {
        int own = slice->own_axes[axis];
        inner.strides[axis] = own < 0 ? 0 : access->strides[own];
        if (own < 0) {
            inner.order[place++] = (uint8_t)axis;
            continue;
        }
        inner_axes[own] = (uint8_t)axis;
        inner.want.axes[axis] = span_compose(slice->slab.axes[axis], access->want.axes[own]);
        inner.scope.axes[axis] = span_compose(slice->slab.axes[axis], access->scope.axes[own]);
    }
    for (unsigned i = 0; i < array->shape.rank; i++)
        inner.order[place++] = inner_axes[access->order[i]];
    return array_read(slice->wrapper.inner, &inner, error);
}

static uint64_t slice_cost(const Array *array, const Slab *box) {
    const Slice *slice = (const Slice *)array;
    Slab inner = slice->slab;
    for (unsigned axis = 0; axis < inner.rank; axis++)
        if (slice->own_axes[axis] >= 0)
            inner.axes[axis] = span_compose(inner.axes[axis], box->axes[slice->own_axes[axis]]);
    return array_cost(slice->wrapper.inner, &inner);
}

static Array *slice_new(const Array *inner, const Slab *slab, const int *own_axes) {
    Slice *slice = wrapper_new(sizeof *slice, inner, inner->type, read_slice);
    Array *array = &slice->wrapper.array;
    array->cost = slice_cost;
    array->shape.rank = 0;
    slice->slab = *slab;
    for (unsigned axis = 0; axis < slab->rank; axis++) {
        int own = slice->own_axes[axis] = own_axes[axis];
        if (own >= 0) {
            array->shape.rank++;
            array->shape.dims[own] = slab->axes[axis].count;
            array->grain[own] = divide_up(inner->grain[axis], slab->axes[axis].step);
        }
    }
    for (Origin *origin = array->origins; origin < array->origins + array->origin_rank; origin++)
        if (origin->axis >= 0) {
            Span span = slab->axes[origin->axis];
            *origin = (Origin){own_axes[origin->axis], origin->start + origin->step * span.start,
                               origin->step * span.step};
        }
    return array;
}

Array *array_slice(const Array *array, const Slab *slab, const bool *keep) {
    int own_axes[MAX_RANK];
    int kept = 0;
    for (unsigned axis = 0; axis < slab->rank; axis++)
        own_axes[axis] = keep[axis] ? kept++ : -1;
    return slice_new(array, slab, own_axes);
}

Array *array_transpose(const Array *array) {
    int axes[MAX_RANK] = {0};
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        axes[axis] = (int)(array->shape.rank - 1 - axis);
    return array_permute(array, axes);
}

Array *array_permute(const Array *array, const int *axes) {
    Slab whole;
    slab_whole(&whole, &array->shape);
    return slice_new(array, &whole, axes);
}

Array *array_narrow(const Array *array, unsigned axis, Span span, bool keep) {
    Slab slab;
    bool kept[MAX_RANK];
    slab_whole(&slab, &array->shape);
    slab.axes[axis] = span;
    for (unsigned i = 0; i < MAX_RANK; i++)
        kept[i] = i != axis || keep;
    return array_slice(array, &slab, kept);
}
