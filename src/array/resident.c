/* Arrays that need no file: ranges, and values that are held in memory. */
#include "h5mount/budget.h"
#include "internal.h"

#define LOADED_AT_ONCE (64 * KIB)

typedef struct {
    Array array;
    uint64_t start, step;
} Progression;

static bool count_along(const void *context, const Access *access G_GNUC_UNUSED, Line line,
                        Error *error G_GNUC_UNUSED) {
    const Progression *range = context;
    uint64_t value = range->start + line.positions.start * range->step;
    uint64_t step = line.positions.step * range->step;
    for (uint64_t i = 0; i < line.positions.count; i++, value += step)
        memcpy(line.out + i * line.stride, &value, sizeof value);
    return true;
}

static bool read_progression(const Array *array, const Access *access, Error *error) {
    return access_read_lines(array, access, false, count_along, array, error);
}

static Array *progression_new(uint64_t start, uint64_t step, const Shape *shape) {
    g_autoptr(Type) type = type_new_number(NUMBER_U64);
    Progression *range = array_new(sizeof *range, array_clear, type, shape);
    range->array.read = read_progression;
    range->array.is_resident = true;
    range->start = start;
    range->step = step;
    return &range->array;
}

Array *array_range(uint64_t start, uint64_t step, uint64_t count) {
    return progression_new(start, step, &(Shape){1, {count}});
}

Array *array_positions(const Shape *shape) {
    return progression_new(0, 1, shape);
}

typedef struct {
    Array array;
    Values values;
} Held;

static bool read_held(const Array *array, const Access *access, Error *error G_GNUC_UNUSED) {
    const Values *values = &((const Held *)array)->values;
    Slab whole;
    slab_whole(&whole, &array->shape);
    if (access->out)
        access_copy(array, access, &access->want, &whole, values->data.data, values->heap.data);
    return true;
}

Array *array_of_values(Values *values) {
    Held *held = array_new(sizeof *held, array_clear, values->type, &values->shape);
    held->array.read = read_held;
    held->array.is_resident = true;
    held->array.shared.bytes +=
        values->data.account ? 0 : values->data.capacity + values->heap.capacity;
    held->values = *values;
    array_own(&held->array, &held->values, (GDestroyNotify)values_clear);
    *values = (Values){0};
    return &held->array;
}

Array *array_empty(const Type *type, const Shape *shape) {
    g_assert(shape_elements(shape) == 0);
    return array_new(sizeof(Array), array_clear, type, shape);
}

bool array_load_within(Job *job, const Array *array, uint64_t most, Values *values, Error *error) {
    uint64_t count = shape_elements(&array->shape);
    size_t size = array->type->size;
    *values = (Values){.type = type_ref(array->type), .shape = array->shape};
    uint64_t bytes = saturating_multiply(count, size);
    Job own = *job;
    own.heap_limit = most;
    for (uint64_t done = 0;; done += LOADED_AT_ONCE) {
        if (saturating_add(bytes, values->heap.length) > most)
            return fail_as(error, CAUSE_TOO_LARGE, EIO, "the values are too large to hold");
        uint8_t *data = budget_buffer(job, &values->data, bytes, error);
        if (!data ||
            !budget_buffer(
                job, &values->heap,
                MIN(MIN(count - MIN(done, count), LOADED_AT_ONCE) * array->heap_guess, most),
                error))
            return false;
        if (done >= count)
            break;
        if (!job_check(job, error) ||
            !array_read_range(&own, array, done, MIN(count - done, LOADED_AT_ONCE),
                              data + done * size, &values->heap, error))
            return false;
    }
    values->data.length = bytes;
    return true;
}

bool array_load(Job *job, const Array *array, Values *values, Error *error) {
    return array_load_within(job, array, MAX_LOADED_BYTES, values, error) ||
           (error->cause == CAUSE_TOO_LARGE &&
            fail_on_lie(error, "its names or labels are past the limit of %d MiB",
                        (int)(MAX_LOADED_BYTES / MIB)));
}
