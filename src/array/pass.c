/* The array is cut into boxes of whole grains, and each lane takes a run of them. */
#include "h5mount/pass.h"
#include "h5mount/budget.h"

#include "h5mount/meter.h"
#include "internal.h"

#define BOX_BYTES MIB

typedef struct {
    const Array *array;
    Visit *visit;
    void *context;
    Shape box;
    uint64_t box_count, boxes_in_lane, at_once;
} Pass;

static bool visit_box(Job *job, const Pass *pass, unsigned lane, uint64_t number, uint8_t *elements,
                      Error *error) {
    const Shape *shape = &pass->array->shape;
    Shape box = pass->box;
    uint64_t corner[MAX_RANK];
    for (unsigned axis = box.rank; axis-- > 0;) {
        uint64_t across = divide_up(shape->dims[axis], box.dims[axis]);
        corner[axis] = number % across * box.dims[axis];
        box.dims[axis] = MIN(box.dims[axis], shape->dims[axis] - corner[axis]);
        number /= across;
    }
    Access access;
    access_whole(job, &access, pass->array);
    access.by_grain = true;
    g_auto(Buffer) heap = {0};
    for (uint64_t done = 0, count = 0; done < shape_elements(&box);
         done += count, heap.length = 0) {
        count = slab_at(&access.want, &box, done, pass->at_once);
        for (unsigned axis = 0; axis < box.rank; axis++)
            access.want.axes[axis].start += corner[axis];
        if (!job_check(job, error) ||
            !array_read_packed(pass->array, &access, elements, &heap, error))
            return false;
        pass->visit(pass->context, lane, elements, count);
    }
    return true;
}

static bool visit_lane(Job *job, void *context, uint64_t lane, Error *error) {
    const Pass *pass = context;
    Job own = *job;
    own.heap_limit = 0;
    own.allowance = NULL;
    budgeted uint8_t *elements = budget_new(job, MIN(pass->at_once, shape_elements(&pass->box)),
                                            pass->array->type->size, error);
    if (!elements)
        return false;
    for (uint64_t box = lane * pass->boxes_in_lane;
         box < MIN((lane + 1) * pass->boxes_in_lane, pass->box_count); box++)
        if (!visit_box(&own, pass, (unsigned)lane, box, elements, error))
            return false;
    return true;
}

bool array_pass(Job *job, const Array *array, unsigned lane_count, Visit *visit, void *context,
                Error *error) {
    const Shape *shape = &array->shape;
    if (shape_elements(shape) == 0)
        return true;
    if (!job_afford(job, array_whole_cost(array), error))
        return false;
    Pass pass = {array,
                 visit,
                 context,
                 {.rank = shape->rank},
                 1,
                 0,
                 MAX(BOX_BYTES / (array->type->size + array->heap_guess), 1)};
    for (unsigned axis = 0; axis < shape->rank; axis++)
        pass.box.dims[axis] = CLAMP(array->grain[axis], 1, shape->dims[axis]);
    uint64_t room = pass.at_once / shape_elements(&pass.box);
    for (unsigned axis = shape->rank; axis-- > 0;) {
        uint64_t across = divide_up(shape->dims[axis], pass.box.dims[axis]);
        pass.box.dims[axis] *= CLAMP(room, 1, across);
        room /= across;
        pass.box_count *= divide_up(shape->dims[axis], pass.box.dims[axis]);
    }
    pass.boxes_in_lane = divide_up(pass.box_count, lane_count);
    return meter_for_each(job, (Stage){"summing up", 0, 1},
                          divide_up(pass.box_count, pass.boxes_in_lane), visit_lane, &pass, error);
}
