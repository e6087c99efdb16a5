/* Reduces an array by reading all of it, in boxes of whole grains. */
#include "h5mount/budget.h"
#include "reduced.h"

#define UNIT_BYTES MIB
#define MOST_READ_BYTES (2 * MIB)

typedef struct {
    Making *making;
    const double *weights;
    size_t weight_strides[MAX_RANK]; /* for each axis of the input */
} Boxes;

Shape unit_of(const Array *input) {
    Shape unit = input->shape;
    for (unsigned axis = 0; axis < unit.rank; axis++)
        unit.dims[axis] = CLAMP(input->grain[axis], 1, MAX(unit.dims[axis], 1));
    uint64_t room = UNIT_BYTES / (input->type->size + input->heap_guess) / shape_elements(&unit);
    for (unsigned axis = unit.rank; axis-- > 0;) {
        uint64_t across = MAX(divide_up(input->shape.dims[axis], unit.dims[axis]), 1);
        unit.dims[axis] *= CLAMP(room, 1, across);
        room /= across;
    }
    return unit;
}

/* Adds a box of packed elements. `codes` has one for each of its indices on the group axis. */
static void add_box(const Boxes *boxes, const Slab *box, const uint8_t *elements,
                    const int32_t *codes) {
    const Making *making = boxes->making;
    const Reduced *reduced = making->reduced;
    size_t size = reduced->wrapper.inner->type->size;
    uint64_t counts[MAX_RANK];
    uint64_t position[MAX_RANK] = {0};
    /* A row is the last axis, and those before it that have the same place and weight. */
    unsigned last = MAX(box->rank, 1) - 1;
    unsigned outer = box->rank;
    uint64_t length = 1;
    for (bool joins = true; outer > 0 && joins;) {
        length *= box->axes[--outer].count;
        joins = outer > 0 && reduced->own_axes[outer] < 0 && reduced->own_axes[outer - 1] < 0 &&
                boxes->weight_strides[outer] + boxes->weight_strides[outer - 1] == 0;
    }
    for (unsigned axis = 0; axis < outer; axis++)
        counts[axis] = box->axes[axis].count;
    bool scatters = codes && is_grouped(reduced, last);
    do {
        Run run = {.stride = size,
                   .step = box->rank > 0 && reduced->own_axes[last] >= 0 && !scatters,
                   .weights = boxes->weights,
                   .weight_step = boxes->weight_strides[last]};
        bool is_in_tile = true;
        for (unsigned axis = 0; axis < box->rank; axis++) {
            uint64_t index = box->axes[axis].start + position[axis];
            if (run.weights)
                run.weights += index * boxes->weight_strides[axis];
            if (!codes || !is_grouped(reduced, axis))
                run.place += (index - making->input.axes[axis].start) * making->place_strides[axis];
            else if (!scatters && (is_in_tile = codes[position[axis]] >= 0))
                run.place += (uint64_t)codes[position[axis]] * making->place_strides[axis];
        }
        for (uint64_t done = 0; is_in_tile && done < length; done += run.count) {
            run.count = MIN(length - done, TOTALS_AT_ONCE);
            run.elements = elements + done * size;
            run.codes = scatters ? codes + done : NULL;
            for (unsigned i = 0; i < reduced->leaves->len; i++)
                totals_add(&making->totals[i], &run);
            run.place += run.count * run.step;
            if (run.weights)
                run.weights += run.count * run.weight_step;
        }
        elements += length * size;
    } while (position_next(position, counts, outer));
}

static uint64_t units_across(Span input, uint64_t unit) {
    return input.count == 0 ? 0 : span_last(input) / unit - input.start / unit + 1;
}

static bool read_and_add(Job *job, void *context, uint64_t unit, Error *error) {
    const Boxes *boxes = context;
    Making *making = boxes->making;
    const Reduced *reduced = making->reduced;
    const Array *input = reduced->wrapper.inner;
    Shape shape = {.rank = input->shape.rank};
    uint64_t corner[MAX_RANK];
    for (uint64_t axis = shape.rank, rest = unit; axis-- > 0;) {
        Span whole = making->input.axes[axis];
        uint64_t length = reduced->unit.dims[axis];
        uint64_t across = MAX(units_across(whole, length), 1);
        uint64_t start = (whole.start / length + rest % across) * length;
        Span part = span_clip(whole, start, start + length, NULL);
        corner[axis] = part.start;
        shape.dims[axis] = part.count;
        rest /= across;
    }
    Access access;
    access_whole(job, &access, input);
    access.scope = making->input;
    access.by_grain = true;
    uint64_t at_once =
        CLAMP(MOST_READ_BYTES / (input->type->size + input->heap_guess), 1, shape_elements(&shape));
    g_auto(Buffer) room = {0};
    uint8_t *elements = budget_buffer(job, &room, at_once * input->type->size, error);
    if (!elements)
        return false;
    g_auto(Buffer) heap = {0};
    for (uint64_t done = 0, count = 0; done < shape_elements(&shape);
         done += count, heap.length = 0) {
        count = slab_at(&access.want, &shape, done, at_once);
        for (unsigned axis = 0; axis < shape.rank; axis++)
            access.want.axes[axis].start += corner[axis];
        if (!job_check(job, error) || !array_read_packed(input, &access, elements, &heap, error))
            return false;
        g_autofree int32_t *codes =
            reduced->plan.groups
                ? read_codes(job, making, access.want.axes[reduced->plan.group_axis],
                             &(Elements){.count = count, .data = elements, .heap = heap.data},
                             error)
                : NULL;
        if ((reduced->plan.groups && !codes) || !await_turn(job, making, unit, error))
            return false;
        add_box(boxes, &access.want, elements, codes);
    }
    return true;
}

bool add_boxes(Job *job, Making *making, Error *error) {
    const Reduced *reduced = making->reduced;
    const Array *weights = reduced->plan.weights;
    g_auto(Values) loaded = {0};
    if (weights && !array_load(job, weights, &loaded, error))
        return false;
    Boxes boxes = {making, weights ? (const double *)loaded.data.data : NULL, {0}};
    for (size_t axis = loaded.shape.rank, stride = 1; axis-- > 0; stride *= loaded.shape.dims[axis])
        boxes.weight_strides[reduced->plan.weight_axes[axis]] = stride;
    uint64_t unit_count = 1;
    for (unsigned axis = 0; axis < making->input.rank; axis++)
        unit_count *= units_across(making->input.axes[axis], reduced->unit.dims[axis]);
    return work_in_turns(job, making, unit_count, read_and_add, &boxes, error);
}
