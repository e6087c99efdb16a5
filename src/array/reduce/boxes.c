/* Reduces an array by reading all of it, in boxes of whole grains. */
#include "h5mount/budget.h"
#include "reduced.h"

#define UNIT_BYTES MIB
#define MOST_READ_BYTES (2 * MIB)

/* Weights or codes, which run along some axes of the input. */
typedef struct {
    const void *data;
    size_t strides[MAX_RANK]; /* in elements, for each axis of the input */
} Side;

typedef struct {
    Making *making;
    GArray *weights; /* a Side for each factor, which has all of its values */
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

static Side side_of(const void *data, const Shape *shape, const int *axes) {
    Side side = {.data = data};
    for (size_t axis = shape->rank, stride = 1; axis-- > 0; stride *= shape->dims[axis])
        side.strides[axes ? axes[axis] : (int)axis] += stride;
    return side;
}

static size_t offset_in(const Side *side, const uint64_t *index, unsigned rank) {
    size_t offset = 0;
    for (unsigned axis = 0; axis < rank; axis++)
        offset += index[axis] * side->strides[axis];
    return offset;
}

/* A row is the last axis, and the reduced ones before it along which all else goes on evenly. */
static unsigned axes_outside_row(const Boxes *boxes, const Slab *box, const Side *codes,
                                 uint64_t *length) {
    const Reduced *reduced = boxes->making->reduced;
    unsigned outer = box->rank;
    for (bool joins = true; outer > 0 && joins;) {
        *length *= box->axes[--outer].count;
        joins = outer > 0 && reduced->plan.is_reduced[outer] && reduced->plan.is_reduced[outer - 1];
        for (unsigned i = 0; joins && i <= boxes->weights->len; i++) {
            const Side *side =
                i < boxes->weights->len ? &g_array_index(boxes->weights, Side, i) : codes;
            joins = side->strides[outer - 1] == side->strides[box->rank - 1] * *length;
        }
    }
    return outer;
}

/* Gives a run the product of the factors. `done` elements of the row at `index` come before it. */
static void weigh(const Boxes *boxes, const uint64_t *index, unsigned rank, uint64_t done,
                  double *weights, Run *run) {
    for (unsigned i = 0; i < boxes->weights->len; i++)
        run->weight_step |=
            rank > 0 && g_array_index(boxes->weights, Side, i).strides[rank - 1] > 0;
    for (unsigned i = 0; i < boxes->weights->len; i++) {
        const Side *side = &g_array_index(boxes->weights, Side, i);
        size_t step = rank > 0 ? side->strides[rank - 1] : 0;
        const double *factors =
            (const double *)side->data + offset_in(side, index, rank) + done * step;
        for (size_t k = 0; k < (run->weight_step ? run->count : 1); k++)
            weights[k] = (i > 0 ? weights[k] : 1) * factors[k * step];
        run->weights = weights;
    }
}

/* Adds a box of packed elements. `mask` is packed in the same way, or NULL. */
static void add_box(const Boxes *boxes, const Slab *box, const uint8_t *elements,
                    const uint8_t *mask, const Side *codes) {
    const Making *making = boxes->making;
    const Reduced *reduced = making->reduced;
    size_t size = reduced->wrapper.inner->type->size;
    Shape counts = slab_shape(box);
    uint64_t position[MAX_RANK] = {0};
    uint64_t length = 1;
    unsigned outer = axes_outside_row(boxes, box, codes, &length);
    size_t code_step = box->rank > 0 ? codes->strides[box->rank - 1] : 0;
    double weights[TOTALS_AT_ONCE];
    if (boxes->weights->len > 0)
        memset(weights, 0, sizeof weights);
    int32_t gathered[TOTALS_AT_ONCE];
    for (uint64_t first = 0; first == 0 || position_next(position, counts.dims, outer);
         first += length) {
        Run run = {.stride = size,
                   .step = box->rank > 0 && !reduced->plan.is_reduced[box->rank - 1]};
        const int32_t *code =
            codes->data ? (const int32_t *)codes->data + offset_in(codes, position, box->rank)
                        : NULL;
        if (code && code_step == 0 && *code < 0)
            continue;
        run.place = code && code_step == 0 ? (uint64_t)*code : 0;
        uint64_t index[MAX_RANK];
        for (unsigned axis = 0; axis < box->rank; axis++) {
            index[axis] = box->axes[axis].start + position[axis];
            if (!is_grouped(reduced, axis))
                run.place +=
                    (index[axis] - making->input.axes[axis].start) * making->place_strides[axis];
        }
        for (uint64_t done = 0; done < length;
             done += run.count, run.place += run.count * run.step) {
            run.count = MIN(length - done, TOTALS_AT_ONCE);
            run.elements = elements + (first + done) * size;
            run.mask = mask ? mask + first + done : NULL;
            for (size_t i = 0; code && code_step > 1 && i < run.count; i++)
                gathered[i] = code[(done + i) * code_step];
            run.codes = code_step == 0 ? NULL : code_step == 1 ? code + done : gathered;
            weigh(boxes, index, box->rank, done, weights, &run);
            for (unsigned i = 0; i < reduced->leaves->len; i++)
                totals_add(&making->totals[i], &run);
        }
    }
}

/* Leaves `mask` empty if all are present. */
static bool read_mask(const Reduced *reduced, const Access *access, Buffer *mask, Error *error) {
    uint64_t count = slab_elements(&access->want);
    mask->length = 0;
    EACH_COORDINATE (own, reduced->plan.beside) {
        if (own->role != ROLE_MASK)
            continue;
        g_autoptr(Array) spread =
            array_broadcast(own->values, own->axes, &reduced->wrapper.inner->shape);
        Access same = *access;
        uint8_t *flags = buffer_reserve(mask, count);
        if (!array_read_packed(spread, &same, flags, NULL, error))
            return false;
        for (uint64_t k = 0; mask->length > 0 && k < count; k++)
            mask->data[k] &= flags[k];
        mask->length = count;
    }
    return true;
}

static Side side_of_codes(const Reduced *reduced, const Slab *box, const int32_t *codes) {
    const Coordinate *keys = reduced->keys;
    Shape shape = {.rank = !codes ? 0 : keys ? keys->values->shape.rank : box->rank};
    for (unsigned axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = box->axes[keys ? keys->axes[axis] : (int)axis].count;
    return side_of(codes, &shape, keys ? keys->axes : NULL);
}

static uint64_t units_across(Span input, uint64_t unit) {
    return input.count == 0 ? 0 : span_last(input) / unit - input.start / unit + 1;
}

static bool read_and_add(Job *job, void *context, uint64_t unit, Error *error) {
    const Boxes *boxes = context;
    Making *making = boxes->making;
    const Reduced *reduced = making->reduced;
    const Array *input = reduced->wrapper.inner;
    Slab box = making->input;
    for (uint64_t axis = box.rank, rest = unit; axis-- > 0;) {
        Span whole = making->input.axes[axis];
        uint64_t length = reduced->unit.dims[axis];
        uint64_t across = MAX(units_across(whole, length), 1);
        uint64_t start = (whole.start / length + rest % across) * length;
        box.axes[axis] = span_clip(whole, start, start + length, NULL);
        rest /= across;
    }
    Access access;
    access_whole(job, &access, input);
    access.scope = making->input;
    access.by_grain = true;
    uint64_t at_once =
        CLAMP(MOST_READ_BYTES / (input->type->size + input->heap_guess), 1, slab_elements(&box));
    g_auto(Buffer) room = {0};
    uint8_t *elements = budget_buffer(job, &room, at_once * input->type->size, error);
    if (!elements)
        return false;
    g_auto(Buffer) heap = {0};
    g_auto(Buffer) mask = {0};
    for (uint64_t done = 0, count = 0; done < slab_elements(&box); done += count, heap.length = 0) {
        count = slab_part_at(&access.want, &box, done, at_once);
        if (!job_check(job, error) || !array_read_packed(input, &access, elements, &heap, error))
            return false;
        g_autofree int32_t *codes =
            reduced->plan.groups
                ? read_codes(job, making, &access.want,
                             &(Elements){.count = count, .data = elements, .heap = heap.data},
                             error)
                : NULL;
        if ((reduced->plan.groups && !codes) || !read_mask(reduced, &access, &mask, error) ||
            !await_turn(job, making, unit, error))
            return false;
        Side side = side_of_codes(reduced, &access.want, codes);
        add_box(boxes, &access.want, elements, mask.length > 0 ? mask.data : NULL, &side);
    }
    return true;
}

bool add_boxes(Job *job, Making *making, Error *error) {
    const Reduced *reduced = making->reduced;
    g_autoptr(GArray) weights = g_array_new(false, false, sizeof(Side));
    g_autoptr(GArray) loaded = g_array_new(false, true, sizeof(Values));
    g_array_set_clear_func(loaded, (GDestroyNotify)values_clear);
    EACH_COORDINATE (factor, reduced->plan.beside) {
        if (factor->role != ROLE_WEIGHT)
            continue;
        Values *own =
            &g_array_index(g_array_set_size(loaded, weights->len + 1), Values, weights->len);
        if (!array_load(job, factor->values, own, error))
            return false;
        Side side = side_of(own->data.data, &own->shape, factor->axes);
        g_array_append_val(weights, side);
    }
    Boxes boxes = {making, weights};
    uint64_t unit_count = 1;
    for (unsigned axis = 0; axis < making->input.rank; axis++)
        unit_count *= units_across(making->input.axes[axis], reduced->unit.dims[axis]);
    return work_in_turns(job, making, unit_count, read_and_add, &boxes, error);
}
