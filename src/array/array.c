#include "h5mount/cache.h"
#include "internal.h"

#include <assert.h>

void *array_new(size_t size, void (*clear)(void *self), const Type *type, const Shape *shape) {
    Array *array = shared_new(size, clear);
    array->shape = *shape;
    array->type = type_ref(type_unfold(type, &array->shape));
    array->origin_rank = array->shape.rank;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        array->grain[axis] = axis < shape->rank ? 1 : array->shape.dims[axis];
        array->origins[axis] = (Origin){(int)axis, 0, 1};
    }
    return array;
}

void array_clear(void *self) {
    Array *array = self;
    type_unref(array->type);
    shared_unref(array->labels);
}

static uint64_t cost_of_inner(const Array *array, const Slab *box) {
    return array_cost_of_rows(((const Wrapper *)array)->inner, box);
}

void *wrapper_new(size_t size, void (*clear)(void *self), const Array *inner, const Type *type) {
    Wrapper *wrapper = shared_new(size, clear);
    memcpy((Shared *)wrapper + 1, (const Shared *)inner + 1, sizeof(Array) - sizeof(Shared));
    wrapper->array.shared.bytes += inner->shared.bytes;
    wrapper->array.type = type_ref(type);
    wrapper->array.cost = cost_of_inner;
    wrapper->array.holding = NULL;
    wrapper->array.labels = NULL;
    wrapper->inner = shared_ref(inner);
    return wrapper;
}

void wrapper_clear(void *self) {
    array_clear(self);
    shared_unref(((Wrapper *)self)->inner);
}

static bool read_alias(const Array *array, const Access *access, Error *error) {
    return array_read(((const Wrapper *)array)->inner, access, error);
}

Array *array_holding(const Array *array, size_t *offset, size_t size) {
    return array->holding ? array->holding(array, offset, size) : shared_ref(array);
}

static Array *inner_holding(const Array *array, size_t *offset, size_t size) {
    const Array *inner = ((const Wrapper *)array)->inner;
    return inner->holding ? inner->holding(inner, offset, size) : shared_ref(array);
}

Array *array_alias(const Array *array) {
    Array *alias = wrapper_new(sizeof(Wrapper), wrapper_clear, array, array->type);
    alias->read = read_alias;
    alias->holding = inner_holding;
    alias->labels = shared_ref(array->labels);
    return alias;
}

bool access_check_heap(const Access *access, Error *error) {
    uint64_t limit = access->job->heap_limit;
    return limit == 0 || !access->heap || access->heap->length <= limit ||
           fail_as(error, CAUSE_TOO_LARGE, EIO, "the values are too large to read at once");
}

bool array_read(const Array *array, const Access *access, Error *error) {
    assert(access->want.rank == array->shape.rank && access->scope.rank == array->shape.rank);
    if (slab_elements(&access->want) == 0)
        return true;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        const Span *want = &access->want.axes[axis];
        assert(want->step > 0 && span_last(*want) < array->shape.dims[axis]);
        assert(want->start >= access->scope.axes[axis].start &&
               span_last(*want) <= span_last(access->scope.axes[axis]));
        assert(access->order[axis] < array->shape.rank);
    }
    assert(!access->out || !array->type->variable || access->heap);
    return array->read(array, access, error) && access_check_heap(access, error);
}

uint64_t array_cost(const Array *array, const Slab *box) {
    assert(box->rank == array->shape.rank);
    if (slab_elements(box) == 0)
        return 0;
    if (array->cost)
        return array->cost(array, box);
    uint64_t bytes = array->type->size + array->heap_guess;
    for (unsigned axis = 0; axis < box->rank; axis++) {
        Span span = box->axes[axis];
        uint64_t grain = array->is_cached ? MIN(array->grain[axis], array->shape.dims[axis]) : 1;
        uint64_t touched = MIN(span.count, span_last(span) / grain - span.start / grain + 1);
        bytes = saturating_multiply(bytes, touched * grain);
    }
    return bytes;
}

uint64_t array_whole_cost(const Array *array) {
    return array_cost_of_rows(array, &(Slab){0});
}

uint64_t array_cost_of_rows(const Array *array, const Slab *rows) {
    Slab box;
    slab_whole(&box, &array->shape);
    memcpy(box.axes, rows->axes, rows->rank * sizeof *rows->axes);
    return array_cost(array, &box);
}

void access_whole(Job *job, Access *access, const Array *array) {
    access->job = job;
    slab_whole(&access->scope, &array->shape);
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        access->order[axis] = (uint8_t)axis;
    access->by_grain = false;
    access->budget = budget_total();
}

void access_append_axis(Access *access, uint64_t length, size_t stride) {
    unsigned axis = access->want.rank++;
    access->scope.rank++;
    access->want.axes[axis] = access->scope.axes[axis] = (Span){0, 1, length};
    access->order[axis] = (uint8_t)axis;
    access->strides[axis] = stride;
}

bool array_read_packed(const Array *array, Access *access, uint8_t *out, Buffer *heap,
                       Error *error) {
    access->out = out;
    access->heap = heap;
    slab_strides(&access->want, array->type->size, access->strides);
    return array_read(array, access, error);
}

bool array_read_range(Job *job, const Array *array, uint64_t first, uint64_t count, uint8_t *out,
                      Buffer *heap, Error *error) {
    Access access;
    Job paid = *job; /* The arrays beneath this one must not charge for the same bytes again. */
    paid.allowance = NULL;
    access_whole(&paid, &access, array);
    for (uint64_t done = 0, held = 0; done < count; done += held) {
        held = slab_at(&access.want, &array->shape, first + done, count - done);
        if ((job->allowance && !job_afford(job, array_cost(array, &access.want), error)) ||
            !array_read_packed(array, &access, out ? out + done * array->type->size : NULL, heap,
                               error))
            return false;
    }
    return true;
}

static void place(const Array *array, const Access *access, uint8_t *out, const uint64_t *counts,
                  const uint8_t *from, const size_t *from_strides, const uint8_t *heap) {
    unsigned rank = array->shape.rank;
    strided_copy(out, access->strides, from, from_strides, counts, rank, array->type->size);
    if (!array->type->variable || !heap)
        return;
    uint64_t position[MAX_RANK] = {0};
    do {
        uint8_t *element = out;
        for (unsigned axis = 0; axis < rank; axis++)
            element += position[axis] * access->strides[axis];
        values_rehome(array->type, element, heap, access->heap);
    } while (position_next(position, counts, rank));
}

void access_copy(const Array *array, const Access *access, const Slab *part, const Slab *held,
                 const uint8_t *data, const uint8_t *heap) {
    uint8_t *out = access->out;
    uint64_t counts[MAX_RANK];
    size_t strides[MAX_RANK];
    slab_strides(held, array->type->size, strides);
    for (unsigned axis = 0; axis < part->rank; axis++) {
        Span span = part->axes[axis];
        Span wanted = access->want.axes[axis];
        counts[axis] = span.count;
        out += (span.start - wanted.start) / wanted.step * access->strides[axis];
        data += (span.start - held->axes[axis].start) / held->axes[axis].step * strides[axis];
        strides[axis] *= span.step / held->axes[axis].step;
    }
    place(array, access, out, counts, data, strides, heap);
}

void access_fill(const Array *array, const Access *access, const Description *description) {
    g_autofree uint8_t *zeros = description->fill.length ? NULL : g_malloc0(array->type->size);
    const uint8_t *fill = zeros ? zeros : description->fill.data;
    uint64_t counts[MAX_RANK];
    size_t strides[MAX_RANK];
    size_t stride = zeros ? 0 : array->type->size;
    for (unsigned axis = array->shape.rank; axis-- > 0;) {
        Span span = access->want.axes[axis];
        if (axis < description->shape.rank)
            stride = 0; /* the axes before those of an array type repeat the value */
        counts[axis] = span.count;
        fill += span.start * stride;
        strides[axis] = span.step * stride;
        stride *= array->shape.dims[axis];
    }
    place(array, access, access->out, counts, fill, strides, description->fill_heap.data);
}

void array_reshape(Array *array, const Shape *shape) {
    array->shape = *shape;
    array->origin_rank = shape->rank;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        array->grain[axis] = 1;
        array->origins[axis] = (Origin){(int)axis, 0, 1};
    }
}

bool access_read_runs(const Array *array, const Access *access, RunReader *read, Error *error) {
    Span want = access->want.axes[0];
    size_t size = array->type->size;
    if (!access->out)
        return true;
    bool is_packed = access->strides[0] == size;
    g_autofree uint8_t *room = is_packed ? NULL : g_malloc(want.count * size);
    uint64_t length = want.step == 1 ? want.count : 1;
    for (uint64_t done = 0; done < want.count; done += length)
        if (!read(array, access, (Span){want.start + done * want.step, 1, length},
                  (is_packed ? access->out : room) + done * size, error))
            return false;
    if (!is_packed)
        access_copy(array, access, &access->want, &access->want, room, NULL);
    return true;
}
