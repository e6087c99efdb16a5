/* A reduction, made in tiles of its result. Take the sum over axis 0 of frames in chunks of one:
 *
 *      input      frame 0    frame 1    frame 2        a unit is some whole chunks
 *      threads    read       read       read           side by side, which is where the time goes
 *      totals     add   ->   add   ->   add            in turn, so always in the same order
 *
 * A tile is a run of the result in C order that is as large as memory allows, so that each chunk is
 * decoded once if at all possible. Units follow from the input alone. So neither the size of the
 * tiles nor the number of threads changes a bit of the result. */
#include "../internal.h"
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/share.h"
#include "totals.h"

#define UNIT_BYTES MIB
#define MOST_READ_BYTES (16 * MIB)
#define LEAST_TILE_BYTES (8 * MIB)

typedef struct {
    Wrapper wrapper;
    Reduction plan; /* with its own references */
    GArray *leaves;
    int own_axes[MAX_RANK]; /* for each axis of the input, that of the result, or -1 */
    Shape unit, tile;
    uint64_t most_values; /* that go into one place */
} Reduced;

static void reduced_clear(void *self) {
    Reduced *reduced = self;
    wrapper_clear(self);
    shared_unref((Groups *)reduced->plan.groups);
    shared_unref((Array *)reduced->plan.weights);
    g_array_unref(reduced->leaves);
}

static bool is_grouped(const Reduced *reduced, unsigned axis) {
    return reduced->plan.groups && axis == reduced->plan.group_axis;
}

/* The making of one tile. */
typedef struct {
    const Reduced *reduced;
    Slab tile, input;
    size_t place_strides[MAX_RANK], weight_strides[MAX_RANK]; /* for each axis of the input */
    const double *weights;
    Totals *totals;
    pthread_mutex_t lock; /* guards `turn`. The totals belong to the unit whose turn it is. */
    pthread_cond_t turned;
    uint64_t turn;
    bool has_failed;
} Making;

/* Adds a box of packed elements. `codes` has one for each of its indices on the group axis. */
static void add_box(const Making *making, const Slab *box, const uint8_t *elements,
                    const int32_t *codes) {
    const Reduced *reduced = making->reduced;
    size_t size = reduced->wrapper.inner->type->size;
    uint64_t counts[MAX_RANK];
    uint64_t position[MAX_RANK] = {0};
    /* A row is the last axis, and as many before it as go into the same place by the same weight.
     */
    unsigned last = MAX(box->rank, 1) - 1;
    unsigned outer = box->rank;
    uint64_t length = 1;
    for (bool joins = true; outer > 0 && joins;) {
        length *= box->axes[--outer].count;
        joins = outer > 0 && reduced->own_axes[outer] < 0 && reduced->own_axes[outer - 1] < 0 &&
                making->weight_strides[outer] + making->weight_strides[outer - 1] == 0;
    }
    for (unsigned axis = 0; axis < outer; axis++)
        counts[axis] = box->axes[axis].count;
    bool scatters = box->rank > 0 && is_grouped(reduced, last);
    do {
        Run run = {.stride = size,
                   .step = box->rank > 0 && reduced->own_axes[last] >= 0 && !scatters,
                   .weights = making->weights,
                   .weight_step = making->weight_strides[last]};
        bool is_in_tile = true;
        for (unsigned axis = 0; axis < box->rank; axis++) {
            uint64_t index = box->axes[axis].start + position[axis];
            run.weights += run.weights ? index * making->weight_strides[axis] : 0;
            if (!is_grouped(reduced, axis))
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
            run.weights += run.weights ? run.count * run.weight_step : 0;
        }
        elements += length * size;
    } while (position_next(position, counts, outer));
}

/* They count from the tile's first group, and are negative outside it. */
static int32_t *read_codes(Job *job, const Making *making, const Slab *box, Error *error) {
    const Reduced *reduced = making->reduced;
    unsigned axis = reduced->plan.group_axis;
    Span groups = making->tile.axes[reduced->own_axes[axis]];
    g_autofree int32_t *codes = g_new(int32_t, box->axes[axis].count);
    if (!array_read_range(job, reduced->plan.groups->codes, box->axes[axis].start,
                          box->axes[axis].count, (uint8_t *)codes, NULL, error))
        return NULL;
    for (uint64_t i = 0; i < box->axes[axis].count; i++)
        codes[i] = (uint64_t)codes[i] - groups.start < groups.count
                       ? codes[i] - (int32_t)groups.start
                       : -1;
    return g_steal_pointer(&codes);
}

static bool await_turn(Job *job, Making *making, uint64_t unit, Error *error) {
    LOCKED(&making->lock);
    while (making->turn != unit && !making->has_failed)
        if (!job_wait(job, &making->turned, &making->lock, error))
            return false;
    return true;
}

static uint64_t units_across(Span input, uint64_t unit) {
    return input.count == 0 ? 0 : span_last(input) / unit - input.start / unit + 1;
}

static bool read_and_add(Job *job, Making *making, uint64_t unit, Error *error) {
    const Reduced *reduced = making->reduced;
    const Array *input = reduced->wrapper.inner;
    Shape shape = {.rank = input->shape.rank};
    uint64_t corner[MAX_RANK];
    for (uint64_t axis = shape.rank, rest = unit; axis-- > 0;) {
        Span whole = making->input.axes[axis];
        uint64_t length = reduced->unit.dims[axis];
        uint64_t start = (whole.start / length + rest % units_across(whole, length)) * length;
        Span part = span_clip(whole, start, start + length, NULL);
        corner[axis] = part.start;
        shape.dims[axis] = part.count;
        rest /= units_across(whole, length);
    }
    Access access;
    access_whole(job, &access, input);
    access.scope = making->input;
    access.by_grain = true;
    uint64_t at_once =
        CLAMP(MOST_READ_BYTES / (input->type->size + input->heap_guess), 1, shape_elements(&shape));
    g_autofree uint8_t *elements = g_malloc(at_once * input->type->size);
    g_auto(Buffer) heap = {0};
    for (uint64_t done = 0, count = 0; done < shape_elements(&shape);
         done += count, heap.length = 0) {
        count = slab_at(&access.want, &shape, done, at_once);
        for (unsigned axis = 0; axis < shape.rank; axis++)
            access.want.axes[axis].start += corner[axis];
        if (!job_check(job, error) || !array_read_packed(input, &access, elements, &heap, error))
            return false;
        g_autofree int32_t *codes =
            reduced->plan.groups ? read_codes(job, making, &access.want, error) : NULL;
        if ((reduced->plan.groups && !codes) || !await_turn(job, making, unit, error))
            return false;
        if (making->has_failed)
            return true;
        add_box(making, &access.want, elements, codes);
    }
    return true;
}

static bool add_unit(Job *job, void *context, uint64_t unit, Error *error) {
    Making *making = context;
    bool done = read_and_add(job, making, unit, error);
    LOCKED(&making->lock);
    making->has_failed |= !done;
    making->turn += !making->has_failed;
    pthread_cond_broadcast(&making->turned);
    return done;
}

static Span extent_of_groups(const Groups *groups, Span some) {
    uint64_t start = UINT64_MAX;
    uint64_t last = 0;
    for (const Span *extent = groups->extents + some.start;
         extent <= groups->extents + span_last(some); extent++) {
        start = MIN(start, extent->start);
        last = MAX(last, span_last(*extent));
    }
    return (Span){start, 1, last + 1 - start};
}

/* The part of the input that goes into a box of the result. */
static Slab input_of(const Reduced *reduced, const Slab *box) {
    Slab input;
    slab_whole(&input, &reduced->wrapper.inner->shape);
    for (unsigned axis = 0; axis < input.rank; axis++)
        if (reduced->own_axes[axis] >= 0) {
            Span own = box->axes[reduced->own_axes[axis]];
            input.axes[axis] =
                is_grouped(reduced, axis) ? extent_of_groups(reduced->plan.groups, own) : own;
        }
    return input;
}

static bool add_all(Job *job, Making *making, Error *error) {
    const Reduced *reduced = making->reduced;
    const Array *weights = reduced->plan.weights;
    g_auto(Values) loaded = {0};
    if (weights && !array_load(job, weights, &loaded, error))
        return false;
    making->weights = weights ? (const double *)loaded.data.data : NULL;
    for (size_t axis = loaded.shape.rank, stride = 1; axis-- > 0; stride *= loaded.shape.dims[axis])
        making->weight_strides[reduced->plan.weight_axes[axis]] = stride;
    size_t strides[MAX_RANK];
    slab_strides(&making->tile, 1, strides);
    uint64_t unit_count = 1;
    for (unsigned axis = 0; axis < making->input.rank; axis++) {
        making->place_strides[axis] =
            reduced->own_axes[axis] < 0 ? 0 : strides[reduced->own_axes[axis]];
        unit_count *= units_across(making->input.axes[axis], reduced->unit.dims[axis]);
    }
    return scheduler_for_each(job, unit_count, add_unit, making, error);
}

static void *make_tile(Job *job, void *context, Error *error) {
    Making *making = context;
    const Reduced *reduced = making->reduced;
    const Type *type = reduced->wrapper.array.type;
    uint64_t places = slab_elements(&making->tile);
    unsigned count = reduced->leaves->len;
    making->input = input_of(reduced, &making->tile);
    if (!job_afford(job, array_cost(reduced->wrapper.inner, &making->input), error))
        return NULL;
    Job own = *job;
    own.heap_limit = 0;
    own.allowance = NULL;
    g_autofree Totals *totals = making->totals = g_new(Totals, count);
    for (unsigned i = 0; i < count; i++)
        totals_init(&totals[i], reduced->plan.operation, &g_array_index(reduced->leaves, Leaf, i),
                    places, reduced->most_values);
    bool done = add_all(&own, making, error);
    g_auto(Values) result = {.type = type_ref(type), .shape = {1, {places}}};
    uint8_t *out =
        memset(buffer_reserve(&result.data, places * type->size), 0, places * type->size);
    for (unsigned i = 0; i < count; i++) {
        const Member *member =
            reduced->plan.leaves ? &type->members[i] : &(Member){.type = (Type *)type};
        done = done && totals_put(&totals[i], member->type, places, out + member->offset,
                                  type->size, error);
        totals_clear(&totals[i]);
    }
    result.data.length = places * type->size;
    result.shape.rank = making->tile.rank;
    for (unsigned axis = 0; axis < making->tile.rank; axis++)
        result.shape.dims[axis] = making->tile.axes[axis].count;
    return done ? array_of_values(&result) : NULL;
}

static bool read_reduced(const Array *array, const Access *access, Error *error) {
    static Cache cache = CACHE_INIT_AS("tiles of reductions", CACHE_BLOCKS);
    const Reduced *reduced = (const Reduced *)array;
    const Slab *want = &access->want;
    uint64_t position[MAX_RANK] = {0};
    uint64_t counts[MAX_RANK];
    do {
        Making making = {.reduced = reduced,
                         .tile.rank = want->rank,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .turned = PTHREAD_COND_INITIALIZER};
        Access part = *access;
        for (unsigned axis = 0; axis < want->rank; axis++) {
            uint64_t length = reduced->tile.dims[axis];
            uint64_t start =
                (want->axes[axis].start + position[axis] * want->axes[axis].step) / length * length;
            making.tile.axes[axis] = (Span){start, 1, MIN(length, array->shape.dims[axis] - start)};
            part.want.axes[axis] = span_clip(want->axes[axis], start, start + length, NULL);
            part.want.axes[axis].start -= start;
            counts[axis] = part.want.axes[axis].count;
            part.out += part.out ? position[axis] * access->strides[axis] : 0;
        }
        g_autoptr(Array) tile = cache_get(
            access->job, &cache,
            key_with_bytes(reduced->plan.key, making.tile.axes, want->rank * sizeof(Span)),
            make_tile, &making, error);
        if (!tile)
            return false;
        share_hold(access->job, tile);
        slab_whole(&part.scope, &tile->shape);
        if (!array_read(tile, &part, error))
            return false;
    } while (slab_next_part(position, counts, want));
    return true;
}

static uint64_t reduced_cost(const Array *array, const Slab *box) {
    const Reduced *reduced = (const Reduced *)array;
    Slab tiles = *box;
    for (unsigned axis = 0; axis < box->rank; axis++) {
        uint64_t length = reduced->tile.dims[axis];
        uint64_t start = box->axes[axis].start / length * length;
        tiles.axes[axis] = (Span){
            start, 1,
            MIN((span_last(box->axes[axis]) / length + 1) * length, array->shape.dims[axis]) -
                start};
    }
    Slab input = input_of(reduced, &tiles);
    return array_cost(reduced->wrapper.inner, &input);
}

/* Whole grains, joined from the last axis on until they are worth a thread's while. */
static Shape unit_of(const Array *input) {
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

/* A tile is as short as it can be without cutting a unit, so that the first rows come early. Groups
 * may lie anywhere, so it has as many of those as fit. */
static void choose_tile(Reduced *reduced, uint64_t budget) {
    Array *array = &reduced->wrapper.array;
    uint64_t place_bytes = array->type->size;
    for (unsigned i = 0; i < reduced->leaves->len; i++)
        place_bytes +=
            totals_bytes(reduced->plan.operation, g_array_index(reduced->leaves, Leaf, i).type);
    uint64_t room = MAX(MAX(budget / 4, LEAST_TILE_BYTES) / place_bytes, 1);
    uint64_t wish = LEAST_TILE_BYTES / place_bytes;
    reduced->tile.rank = array->shape.rank;
    bool has_unit_outside = false;
    unsigned first_whole = 0;
    for (unsigned axis = 0; axis < reduced->unit.rank; axis++)
        if (reduced->own_axes[axis] >= 0 && !has_unit_outside) {
            has_unit_outside = is_grouped(reduced, axis) || reduced->unit.dims[axis] > 1;
            first_whole = axis + 1;
        }
    for (unsigned axis = reduced->unit.rank; axis-- > 0;) {
        int own = reduced->own_axes[axis];
        if (own < 0)
            continue;
        uint64_t whole = MAX(array->shape.dims[own], 1);
        uint64_t unit =
            is_grouped(reduced, axis) || axis >= first_whole ? whole : reduced->unit.dims[axis];
        uint64_t length = MIN(MAX(wish / unit, 1) * unit, whole);
        length = length <= room ? length : room >= unit ? room / unit * unit : room;
        array->grain[own] = reduced->tile.dims[own] = length;
        room = length < whole ? 1 : room / length;
        wish /= length;
    }
}

static Type *result_type(const Reduction *plan, const GArray *leaves, bool may_be_empty,
                         Error *error) {
    g_autoptr(Type) record = type_new(TYPE_COMPOUND, 0);
    for (unsigned i = 0; i < leaves->len; i++) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, i);
        g_autoptr(Type) type = totals_type(plan->operation, leaf->type, may_be_empty, error);
        if (!type || !plan->leaves)
            return g_steal_pointer(&type);
        type_append_member(record, leaf->name, type);
    }
    return type_finish(record, error) ? g_steal_pointer(&record) : NULL;
}

Array *array_reduce(const Array *array, const Reduction *plan, Error *error) {
    g_autoptr(GArray) leaves =
        plan->leaves ? g_array_ref((GArray *)plan->leaves) : leaves_of(array->type, NULL, 1, error);
    g_autoptr(Type) type =
        leaves
            ? result_type(plan, leaves, shape_elements(&array->shape) == 0 || plan->weights, error)
            : NULL;
    if (!type)
        return NULL;
    Reduced *reduced = wrapper_new(sizeof *reduced, reduced_clear, array, type);
    Array *result = &reduced->wrapper.array;
    reduced->plan = *plan;
    reduced->plan.key =
        key_with_bytes(plan->key, array->shape.dims, array->shape.rank * sizeof(uint64_t));
    shared_ref(plan->groups);
    shared_ref(plan->weights);
    reduced->leaves = g_steal_pointer(&leaves);
    reduced->most_values = 1;
    Shape shape = {0};
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        bool groups = is_grouped(reduced, axis);
        reduced->own_axes[axis] = plan->is_reduced[axis] && !groups ? -1 : (int)shape.rank++;
        if (reduced->own_axes[axis] >= 0)
            shape.dims[shape.rank - 1] =
                groups ? plan->groups->labels->shape.dims[0] : array->shape.dims[axis];
        if (groups || plan->is_reduced[axis])
            reduced->most_values *= array->shape.dims[axis];
    }
    array_reshape(result, &shape);
    /* The axes that stay keep their indices in the dataset. */
    result->origin_rank = 0;
    for (const Origin *origin = array->origins;
         !plan->groups && origin < array->origins + array->origin_rank; origin++)
        if (origin->axis < 0 || reduced->own_axes[origin->axis] >= 0)
            result->origins[result->origin_rank++] =
                (Origin){origin->axis < 0 ? -1 : reduced->own_axes[origin->axis], origin->start,
                         origin->step};
    reduced->unit = unit_of(array);
    choose_tile(reduced, budget_total());
    result->read = read_reduced;
    result->cost = reduced_cost;
    result->heap_guess = 0;
    result->is_cached = true;
    result->is_resident = result->is_made_whole = false;
    return result;
}
