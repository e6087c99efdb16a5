#include "h5mount/cache.h"
#include "internal.h"

#include <assert.h>

void *array_new(size_t size, void (*clear)(void *self), const Type *type, const Shape *shape) {
    Array *array = shared_new(size, clear);
    array->shape = *shape;
    array->type = type_ref(type_unfold(type, &array->shape));
    array_reshape(array, &array->shape);
    for (unsigned axis = shape->rank; axis < array->shape.rank; axis++)
        array->grain[axis] = array->shape.dims[axis];
    return array;
}

struct Possession {
    void *thing;
    GDestroyNotify release;
    Possession *next;
};

void *array_own(Array *array, void *thing, GDestroyNotify release) {
    if (thing) {
        array->possessions =
            g_memdup2(&(Possession){thing, release, array->possessions}, sizeof(Possession));
        array->shared.bytes += sizeof(Possession);
    }
    return thing;
}

void *array_keep(Array *array, const void *shared) {
    return array_own(array, shared_ref(shared), shared_unref);
}

GArray *array_own_list(Array *array, GArray *list) {
    return array_own(array, list, (GDestroyNotify)g_array_unref);
}

void array_clear(void *self) {
    Array *array = self;
    type_unref(array->type);
    shared_unref(array->labels);
    while (array->possessions) {
        g_autofree Possession *first = array->possessions;
        array->possessions = first->next;
        first->release(first->thing);
    }
}

static void wrapper_clear(void *self) {
    array_clear(self);
    shared_unref(((Wrapper *)self)->inner);
}

static uint64_t cost_of_inner(const Array *array, const Slab *box) {
    return array_cost_of_rows(inner_of(array), box);
}

void *wrapper_new(size_t size, const Array *inner, const Type *type, ArrayReader *read) {
    Wrapper *wrapper = shared_new(size, wrapper_clear);
    memcpy((Shared *)wrapper + 1, (const Shared *)inner + 1, sizeof(Array) - sizeof(Shared));
    wrapper->array.shared.bytes += inner->shared.bytes;
    wrapper->array.type = type_ref(type);
    wrapper->array.read = read;
    wrapper->array.possessions = NULL;
    wrapper->array.cost = cost_of_inner;
    wrapper->array.holding = NULL;
    wrapper->array.labels = NULL;
    wrapper->inner = shared_ref(inner);
    return wrapper;
}

static bool read_alias(const Array *array, const Access *access, Error *error) {
    return array_read(inner_of(array), access, error);
}

Array *array_holding(const Array *array, size_t *offset, size_t size) {
    return array->holding ? array->holding(array, offset, size) : shared_ref(array);
}

static Array *inner_holding(const Array *array, size_t *offset, size_t size) {
    const Array *inner = inner_of(array);
    return inner->holding ? inner->holding(inner, offset, size) : shared_ref(array);
}

Array *array_alias(const Array *array) {
    Array *alias = wrapper_new(sizeof(Wrapper), array, array->type, read_alias);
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
    if (array->is_cached)
        return cost_in_grains(array, box);
    return saturating_multiply(slab_elements(box), array->type->size + array->heap_guess);
}

uint64_t cost_in_grains(const Array *array, const Slab *box) {
    uint64_t bytes = array->type->size + array->heap_guess;
    for (unsigned axis = 0; axis < box->rank; axis++) {
        Span span = box->axes[axis];
        uint64_t grain = MIN(array->grain[axis], array->shape.dims[axis]);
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

Shape slab_shape(const Slab *slab) {
    Shape shape = {.rank = slab->rank};
    for (unsigned axis = 0; axis < slab->rank; axis++)
        shape.dims[axis] = slab->axes[axis].count;
    return shape;
}

uint64_t slab_part_at(Slab *part, const Slab *slab, uint64_t first, uint64_t most) {
    Shape shape = slab_shape(slab);
    uint64_t count = slab_at(part, &shape, first, most);
    for (unsigned axis = 0; axis < slab->rank; axis++)
        part->axes[axis] = span_compose(slab->axes[axis], part->axes[axis]);
    return count;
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
    size_t strides[MAX_RANK];
    size_t stride = zeros ? 0 : array->type->size;
    for (unsigned axis = array->shape.rank; axis-- > 0;) {
        Span span = access->want.axes[axis];
        if (axis < description->shape.rank)
            stride = 0; /* the axes before those of an array type repeat the value */
        fill += span.start * stride;
        strides[axis] = span.step * stride;
        stride *= array->shape.dims[axis];
    }
    Shape wanted = slab_shape(&access->want);
    place(array, access, access->out, wanted.dims, fill, strides, description->fill_heap.data);
}

void array_reshape(Array *array, const Shape *shape) {
    array->shape = *shape;
    array->origin_rank = shape->rank;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        array->grain[axis] = 1;
        array->origins[axis] = (Origin){(int)axis, 0, 1};
    }
}

bool access_clip(Access *part, const Access *whole, unsigned axis, uint64_t low, uint64_t high) {
    uint64_t skipped = 0;
    part->want.axes[axis] = span_clip(whole->want.axes[axis], low, high, &skipped);
    part->want.axes[axis].start -= low;
    part->out = whole->out ? whole->out + skipped * whole->strides[axis] : NULL;
    return part->want.axes[axis].count > 0;
}

bool access_read_lines(const Array *array, const Access *access, bool in_runs, LineReader *read,
                       const void *context, Error *error) {
    const Span *want = access->want.axes;
    Shape lines = slab_shape(&access->want);
    Line line = {.positions = {0, 1, 1}};
    /* The lines lie along the longest axis that will do. */
    unsigned along = 0;
    for (uint64_t axis = lines.rank, apart = 1; axis-- > 0; apart *= array->shape.dims[axis])
        if (want[axis].count > line.positions.count && (!in_runs || apart * want[axis].step == 1)) {
            line =
                (Line){{0, apart * want[axis].step, want[axis].count}, NULL, access->strides[axis]};
            along = (unsigned)axis;
        }
    lines.dims[along] /= line.positions.count;
    uint64_t at[MAX_RANK] = {0};
    for (bool has_more = access->out; has_more;
         has_more = position_next(at, lines.dims, lines.rank)) {
        line.positions.start = 0;
        line.out = access->out;
        for (unsigned axis = 0; axis < lines.rank; axis++) {
            line.positions.start = line.positions.start * array->shape.dims[axis] +
                                   want[axis].start + at[axis] * want[axis].step;
            line.out += at[axis] * access->strides[axis];
        }
        if (!read(context, access, line, error))
            return false;
    }
    return true;
}
