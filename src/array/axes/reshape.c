/* The same elements in another shape: repeated, merged, padded or reversed. */
#include "../internal.h"

uint64_t cost_in_proportion(const Array *array, const Slab *box) {
    return divide_up(array_whole_cost(inner_of(array)),
                     shape_elements(&array->shape) / slab_elements(box));
}

typedef struct {
    Wrapper wrapper;
    int axes[MAX_RANK];
} Broadcast;

static bool read_broadcast(const Array *array, const Access *access, Error *error) {
    const Broadcast *broadcast = (const Broadcast *)array;
    const Array *values = broadcast->wrapper.inner;
    Access inner;
    access_whole(access->job, &inner, values);
    inner.by_grain = access->by_grain;
    inner.want.rank = values->shape.rank;
    for (unsigned axis = 0; axis < values->shape.rank; axis++) {
        inner.want.axes[axis] = access->want.axes[broadcast->axes[axis]];
        inner.scope.axes[axis] = access->scope.axes[broadcast->axes[axis]];
    }
    if (!access->out)
        return true;
    g_autofree uint8_t *packed = g_malloc(slab_elements(&inner.want) * values->type->size);
    if (!array_read_packed(values, &inner, packed, access->heap, error))
        return false;
    Shape wanted = slab_shape(&access->want);
    size_t strides[MAX_RANK] = {0};
    for (unsigned axis = 0; axis < values->shape.rank; axis++)
        strides[broadcast->axes[axis]] += inner.strides[axis];
    strided_copy(access->out, access->strides, packed, strides, wanted.dims, wanted.rank,
                 array->type->size);
    return true;
}

Array *array_broadcast(const Array *array, const int *axes, const Shape *shape) {
    Broadcast *broadcast = wrapper_new(sizeof *broadcast, array, array->type, read_broadcast);
    Array *result = &broadcast->wrapper.array;
    memcpy(broadcast->axes, axes, array->shape.rank * sizeof *axes);
    array_reshape(result, shape);
    result->cost = cost_in_proportion;
    return result;
}

typedef struct {
    Wrapper wrapper;
    unsigned first;
    Shape merged; /* the inner axes from `first` on that are now one */
} Merged;

/* Each run along the merged axis is a few boxes of the inner array. */
static bool read_merged(const Array *array, const Access *access, Error *error) {
    const Merged *own = (const Merged *)array;
    const Array *values = own->wrapper.inner;
    unsigned first = own->first;
    Access inner;
    access_whole(access->job, &inner, values);
    inner.budget = access->budget;
    inner.heap = access->heap;
    inner.want.rank = values->shape.rank;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        unsigned to = axis < first ? axis : axis + own->merged.rank - 1;
        if (axis == first)
            continue;
        inner.want.axes[to] = access->want.axes[axis];
        inner.scope.axes[to] = access->scope.axes[axis];
        inner.strides[to] = access->strides[axis];
    }
    Span want = access->want.axes[first];
    for (uint64_t done = 0, count = 0; done < want.count; done += count) {
        Slab box;
        count = slab_at(&box, &own->merged, want.start + done * want.step,
                        want.step == 1 ? want.count - done : 1);
        memcpy(inner.want.axes + first, box.axes, box.rank * sizeof *box.axes);
        slab_strides(&box, access->strides[first], inner.strides + first);
        inner.out = access->out ? access->out + done * access->strides[first] : NULL;
        if (!array_read(values, &inner, error))
            return false;
    }
    return true;
}

Array *array_merge_axes(const Array *array, unsigned first, unsigned count) {
    if (count == 1)
        return shared_ref(array);
    Merged *own = wrapper_new(sizeof *own, array, array->type, read_merged);
    own->first = first;
    own->merged.rank = count;
    memcpy(own->merged.dims, array->shape.dims + first, count * sizeof(uint64_t));
    Shape shape = array->shape;
    shape.rank = shape.rank + 1 - count;
    shape.dims[first] = shape_elements(&own->merged);
    for (unsigned axis = first + 1; axis < shape.rank; axis++)
        shape.dims[axis] = array->shape.dims[axis + count - 1];
    Array *result = &own->wrapper.array;
    array_reshape(result, &shape);
    result->cost = cost_in_proportion;
    return result;
}

Array *array_flatten(const Array *array) {
    return array_merge_axes(array, 0, array->shape.rank);
}

static void clip_to(Slab *slab, const Shape *shape) {
    for (unsigned axis = 0; axis < shape->rank; axis++)
        slab->axes[axis] = span_clip(slab->axes[axis], 0, shape->dims[axis], NULL);
}

static bool read_padded(const Array *array, const Access *access, Error *error) {
    const Array *values = inner_of(array);
    Access inner = *access;
    clip_to(&inner.want, &values->shape);
    clip_to(&inner.scope, &values->shape);
    if (access->out && slab_elements(&inner.want) < slab_elements(&access->want))
        access_fill(array, access, &(Description){0});
    return array_read(values, &inner, error);
}

static uint64_t padded_cost(const Array *array, const Slab *box) {
    const Array *values = inner_of(array);
    Slab clipped = *box;
    clip_to(&clipped, &values->shape);
    return array_cost(values, &clipped);
}

Array *array_pad(const Array *array, const Shape *shape) {
    if (memcmp(array->shape.dims, shape->dims, shape->rank * sizeof *shape->dims) == 0)
        return shared_ref(array);
    Array *padded = wrapper_new(sizeof(Wrapper), array, array->type, read_padded);
    padded->shape = *shape;
    padded->cost = padded_cost;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        padded->grain[axis] = MAX(padded->grain[axis], 1);
    return padded;
}

typedef struct {
    Wrapper wrapper;
    unsigned axis;
} Reversed;

static Span mirrored(Span span, uint64_t length) {
    return (Span){length - 1 - span_last(span), span.step, span.count};
}

static bool read_reversed(const Array *array, const Access *access, Error *error) {
    const Reversed *reversed = (const Reversed *)array;
    unsigned axis = reversed->axis;
    uint64_t count = access->want.axes[axis].count;
    Access inner = *access;
    inner.want.axes[axis] = mirrored(access->want.axes[axis], array->shape.dims[axis]);
    inner.scope.axes[axis] = mirrored(access->scope.axes[axis], array->shape.dims[axis]);
    g_autofree uint8_t *packed =
        access->out ? g_malloc(slab_elements(&inner.want) * array->type->size) : NULL;
    if (!array_read_packed(reversed->wrapper.inner, &inner, packed, access->heap, error))
        return false;
    Shape wanted = slab_shape(&access->want);
    wanted.dims[axis] = 1;
    for (uint64_t i = 0; packed && i < count; i++)
        strided_copy(access->out + i * access->strides[axis], access->strides,
                     packed + (count - 1 - i) * inner.strides[axis], inner.strides, wanted.dims,
                     wanted.rank, array->type->size);
    return true;
}

Array *array_reverse(const Array *array, unsigned axis) {
    Reversed *reversed = wrapper_new(sizeof *reversed, array, array->type, read_reversed);
    Array *result = &reversed->wrapper.array;
    reversed->axis = axis;
    for (Origin *origin = result->origins; origin < result->origins + result->origin_rank; origin++)
        if (origin->axis == (int)axis)
            *origin =
                (Origin){origin->axis, origin->start + origin->step * (array->shape.dims[axis] - 1),
                         -origin->step};
    return result;
}

Array *array_renumbered(const Array *array) {
    Array *result = array_alias(array);
    array_reshape(result, &array->shape);
    memcpy(result->grain, array->grain, sizeof result->grain);
    return result;
}
