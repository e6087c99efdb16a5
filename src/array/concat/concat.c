#include "h5mount/concat.h"

#include "../internal.h"
#include "h5mount/scheduler.h"
#include "h5mount/sort.h"

#define OPENING_COST (64 * KIB) /* To open a part takes as long as to decode so many bytes. */
#define FEW_PARTS 3

typedef struct {
    Wrapper wrapper; /* of the model */
    Concatenation parts;
} Concat;

static uint64_t part_holding(const Concatenation *parts, uint64_t index) {
    return last_not_above((const uint64_t *)parts->starts->data, parts->starts->len - 1, index);
}

static void drop_first_axis(Slab *slab) {
    memmove(slab->axes, slab->axes + 1, --slab->rank * sizeof *slab->axes);
}

static void access_drop_first_axis(Access *access) {
    for (unsigned i = 0, kept = 0; i < access->want.rank; i++)
        if (access->order[i] > 0)
            access->order[kept++] = access->order[i] - 1;
    drop_first_axis(&access->want);
    drop_first_axis(&access->scope);
    memmove(access->strides, access->strides + 1, access->want.rank * sizeof *access->strides);
}

typedef struct {
    const Concatenation *parts;
    const Access *access;
    uint64_t first_part;
} Reading;

/* Every part is taken to be stored as the model is. */
static ComingFile coming_part(const void *context, uint64_t part) {
    const Reading *reading = context;
    const Concatenation *parts = reading->parts;
    const uint64_t *ends = &g_array_index(parts->starts, uint64_t, part);
    Slab box = reading->access->scope;
    uint64_t count = span_clip(box.axes[parts->axis], ends[0], ends[1], NULL).count;
    if (count == 0)
        return (ComingFile){0};
    if (parts->adds_axis)
        drop_first_axis(&box);
    else
        box.axes[parts->axis] = (Span){0, 1, MIN(count, parts->model->shape.dims[parts->axis])};
    ComingFile file = parts->file(parts->context, part);
    file.value_bytes = array_cost(parts->model, &box);
    file.pass = parts;
    return file;
}

/* The parts of this read are sure to be used, and later ones of its pass only likely. */
static Coming coming_after(const Reading *reading, uint64_t part) {
    const Concatenation *parts = reading->parts;
    Span scope = reading->access->scope.axes[parts->axis];
    if (!parts->file || scope.count == 0)
        return (Coming){0};
    uint64_t used = part - MIN(part, part_holding(parts, scope.start));
    uint64_t last = MAX(part + files_ahead_after(used),
                        part_holding(parts, span_last(reading->access->want.axes[parts->axis])));
    return (Coming){coming_part, reading, part,
                    .end = MIN(last, part_holding(parts, span_last(scope))) + 1};
}

static bool read_part(Job *job, void *context, uint64_t number, Error *error) {
    const Reading *reading = context;
    const Concatenation *parts = reading->parts;
    const uint64_t *ends = &g_array_index(parts->starts, uint64_t, reading->first_part + number);
    unsigned axis = parts->axis;
    Access own = *reading->access;
    own.job = job;
    if (!access_clip(&own, reading->access, axis, ends[0], ends[1]))
        return true;
    own.scope.axes[axis] = span_clip(own.scope.axes[axis], ends[0], ends[1], NULL);
    /* A strided scope need not hold each index that is wanted. */
    if (reading->access->scope.axes[axis].step > 1)
        own.scope.axes[axis] = (Span){ends[0], 1, ends[1] - ends[0]};
    own.scope.axes[axis].start -= ends[0];
    if (parts->adds_axis)
        access_drop_first_axis(&own);
    g_auto(Coming) coming = coming_after(reading, reading->first_part + number);
    coming_begin(&coming);
    g_autoptr(Array) part = parts->open(job, parts->context, reading->first_part + number, error);
    return (part && array_read(part, &own, error)) ||
           fail_within(error, "%s", parts->name(parts->context, reading->first_part + number));
}

/* Parts fill their own places, so they can be read side by side unless they share a heap. */
static bool read_concat(const Array *array, const Access *access, Error *error) {
    const Concatenation *parts = &((const Concat *)array)->parts;
    Span want = access->want.axes[parts->axis];
    Reading reading = {parts, access, part_holding(parts, want.start)};
    uint64_t count = part_holding(parts, span_last(want)) + 1 - reading.first_part;
    if (count > FEW_PARTS && !array->type->variable && !parts->model->is_resident)
        return scheduler_for_each(access->job, count, read_part, &reading, error);
    for (uint64_t number = 0; number < count; number++)
        if (!job_check(access->job, error) || !read_part(access->job, &reading, number, error))
            return false;
    return true;
}

/* Every part is taken to be stored as the model is. */
static uint64_t concat_cost(const Array *array, const Slab *box) {
    const Concatenation *parts = &((const Concat *)array)->parts;
    Slab own = *box;
    Span want = box->axes[parts->axis];
    uint64_t touched =
        MIN(want.count, part_holding(parts, span_last(want)) + 1 - part_holding(parts, want.start));
    uint64_t length = parts->adds_axis ? 1 : parts->model->shape.dims[parts->axis];
    uint64_t in_each = MIN(divide_up(want.count, touched), length);
    own.axes[parts->axis] = (Span){0, 1, in_each};
    if (parts->adds_axis)
        drop_first_axis(&own);
    return saturating_add(
        saturating_multiply(array_cost(parts->model, &own), divide_up(want.count, MAX(in_each, 1))),
        parts->model->is_resident ? 0 : touched * OPENING_COST);
}

Array *array_concat(const Concatenation *parts) {
    const Array *model = parts->model;
    Concat *concat = wrapper_new(sizeof *concat, model, model->type, read_concat);
    Array *array = &concat->wrapper.array;
    concat->parts = *parts;
    array_own_list(array, g_array_ref(parts->starts));
    array_keep(array, parts->context);
    Shape shape = {model->shape.rank + parts->adds_axis, {0}};
    memcpy(shape.dims + parts->adds_axis, model->shape.dims, model->shape.rank * sizeof(uint64_t));
    shape.dims[parts->axis] = g_array_index(parts->starts, uint64_t, parts->starts->len - 1);
    array_reshape(array, &shape);
    for (unsigned axis = 0; axis < model->shape.rank; axis++)
        array->grain[axis + parts->adds_axis] =
            CLAMP(model->grain[axis], 1, MAX(model->shape.dims[axis], 1));
    array->cost = concat_cost;
    array->is_resident = array->is_made_whole = false;
    return array;
}
