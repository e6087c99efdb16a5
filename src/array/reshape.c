/* The same elements in another shape: repeated, flattened, padded, reversed, or picked in runs. */
#include "h5mount/sort.h"
#include "internal.h"

static void counts_of(const Slab *slab, uint64_t *counts) {
    for (unsigned axis = 0; axis < slab->rank; axis++)
        counts[axis] = slab->axes[axis].count;
}

static uint64_t cost_in_proportion(const Array *array, const Slab *box) {
    return divide_up(array_whole_cost(((const Wrapper *)array)->inner),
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
    uint64_t counts[MAX_RANK];
    size_t strides[MAX_RANK] = {0};
    counts_of(&access->want, counts);
    for (unsigned axis = 0; axis < values->shape.rank; axis++)
        strides[broadcast->axes[axis]] += inner.strides[axis];
    strided_copy(access->out, access->strides, packed, strides, counts, array->shape.rank,
                 array->type->size);
    return true;
}

Array *array_broadcast(const Array *array, const int *axes, const Shape *shape) {
    Broadcast *broadcast = wrapper_new(sizeof *broadcast, wrapper_clear, array, array->type);
    Array *result = &broadcast->wrapper.array;
    memcpy(broadcast->axes, axes, array->shape.rank * sizeof *axes);
    array_reshape(result, shape);
    result->read = read_broadcast;
    result->cost = cost_in_proportion;
    return result;
}

static bool read_flat_run(const Array *array, const Access *access, Span run, uint8_t *out,
                          Error *error) {
    return array_read_range(access->job, ((const Wrapper *)array)->inner, run.start, run.count, out,
                            access->heap, error);
}

static bool read_flat(const Array *array, const Access *access, Error *error) {
    return access_read_runs(array, access, read_flat_run, error);
}

Array *array_flatten(const Array *array) {
    if (array->shape.rank == 1)
        return shared_ref(array);
    Array *flat = wrapper_new(sizeof(Wrapper), wrapper_clear, array, array->type);
    array_reshape(flat, &(Shape){1, {shape_elements(&array->shape)}});
    flat->read = read_flat;
    flat->cost = cost_in_proportion;
    return flat;
}

static void clip_to(Slab *slab, const Shape *shape) {
    for (unsigned axis = 0; axis < shape->rank; axis++)
        slab->axes[axis] = span_clip(slab->axes[axis], 0, shape->dims[axis], NULL);
}

static bool read_padded(const Array *array, const Access *access, Error *error) {
    const Array *values = ((const Wrapper *)array)->inner;
    Access inner = *access;
    clip_to(&inner.want, &values->shape);
    clip_to(&inner.scope, &values->shape);
    if (access->out && slab_elements(&inner.want) < slab_elements(&access->want))
        access_fill(array, access, &(Description){0});
    return array_read(values, &inner, error);
}

static uint64_t padded_cost(const Array *array, const Slab *box) {
    const Array *values = ((const Wrapper *)array)->inner;
    Slab clipped = *box;
    clip_to(&clipped, &values->shape);
    return array_cost(values, &clipped);
}

Array *array_pad(const Array *array, const Shape *shape) {
    if (memcmp(array->shape.dims, shape->dims, shape->rank * sizeof *shape->dims) == 0)
        return shared_ref(array);
    Array *padded = wrapper_new(sizeof(Wrapper), wrapper_clear, array, array->type);
    padded->shape = *shape;
    padded->read = read_padded;
    padded->cost = padded_cost;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        padded->grain[axis] = MAX(padded->grain[axis], 1);
    return padded;
}

typedef struct {
    Wrapper wrapper;
    unsigned axis;
    GArray *runs;      /* only for array_take() */
    uint64_t *offsets; /* where each run starts in the result, and then its length */
} Rearranged;

static void rearranged_clear(void *self) {
    Rearranged *rearranged = self;
    wrapper_clear(self);
    g_clear_pointer(&rearranged->runs, g_array_unref);
    g_free(rearranged->offsets);
}

static Span mirrored(Span span, uint64_t length) {
    return (Span){length - 1 - span_last(span), span.step, span.count};
}

static bool read_reversed(const Array *array, const Access *access, Error *error) {
    const Rearranged *reversed = (const Rearranged *)array;
    unsigned axis = reversed->axis;
    uint64_t count = access->want.axes[axis].count;
    Access inner = *access;
    inner.want.axes[axis] = mirrored(access->want.axes[axis], array->shape.dims[axis]);
    inner.scope.axes[axis] = mirrored(access->scope.axes[axis], array->shape.dims[axis]);
    g_autofree uint8_t *packed =
        access->out ? g_malloc(slab_elements(&inner.want) * array->type->size) : NULL;
    if (!array_read_packed(reversed->wrapper.inner, &inner, packed, access->heap, error))
        return false;
    uint64_t counts[MAX_RANK];
    counts_of(&access->want, counts);
    counts[axis] = 1;
    for (uint64_t i = 0; packed && i < count; i++)
        strided_copy(access->out + i * access->strides[axis], access->strides,
                     packed + (count - 1 - i) * inner.strides[axis], inner.strides, counts,
                     array->shape.rank, array->type->size);
    return true;
}

Array *array_reverse(const Array *array, unsigned axis) {
    Rearranged *reversed = wrapper_new(sizeof *reversed, rearranged_clear, array, array->type);
    Array *result = &reversed->wrapper.array;
    reversed->axis = axis;
    result->read = read_reversed;
    for (Origin *origin = result->origins; origin < result->origins + result->origin_rank; origin++)
        if (origin->axis == (int)axis)
            *origin =
                (Origin){origin->axis, origin->start + origin->step * (array->shape.dims[axis] - 1),
                         -origin->step};
    return result;
}

static bool read_taken(const Array *array, const Access *access, Error *error) {
    const Rearranged *taken = (const Rearranged *)array;
    unsigned axis = taken->axis;
    Span want = access->want.axes[axis];
    Access inner = *access;
    inner.scope.axes[axis] = (Span){0, 1, taken->wrapper.inner->shape.dims[axis]};
    for (size_t run = last_not_above(taken->offsets, taken->runs->len, want.start);
         taken->offsets[run] <= span_last(want); run++) {
        uint64_t skipped = 0;
        Span part = span_clip(want, taken->offsets[run], taken->offsets[run + 1], &skipped);
        if (part.count == 0)
            continue;
        part.start += g_array_index(taken->runs, Span, run).start - taken->offsets[run];
        inner.want.axes[axis] = part;
        inner.out = access->out ? access->out + skipped * access->strides[axis] : NULL;
        if (!array_read(taken->wrapper.inner, &inner, error))
            return false;
    }
    return true;
}

Array *array_take(const Array *array, unsigned axis, GArray *runs) {
    if (runs->len <= 1)
        return array_narrow(array, axis, runs->len ? g_array_index(runs, Span, 0) : (Span){0, 1, 0},
                            true);
    Rearranged *taken = wrapper_new(sizeof *taken, rearranged_clear, array, array->type);
    Array *result = &taken->wrapper.array;
    taken->axis = axis;
    taken->runs = g_array_ref(runs);
    taken->offsets = g_new0(uint64_t, runs->len + 1);
    for (unsigned i = 0; i < runs->len; i++)
        taken->offsets[i + 1] = taken->offsets[i] + g_array_index(runs, Span, i).count;
    result->shared.bytes += runs->len * (sizeof(Span) + sizeof(uint64_t));
    result->shape.dims[axis] = taken->offsets[runs->len];
    result->origin_rank = 0; /* Its indices in the dataset no longer follow from a formula. */
    result->read = read_taken;
    result->cost = cost_in_proportion;
    return result;
}

Array *array_renumbered(const Array *array) {
    Array *result = array_alias(array);
    array_reshape(result, &array->shape);
    memcpy(result->grain, array->grain, sizeof result->grain);
    return result;
}
