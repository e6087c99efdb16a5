/* A reduction as an array: its shape and type, and the tiles in which it is made and cached. */
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "reduced.h"

#define LEAST_TILE_BYTES (8 * MIB)
#define MOST_TILE_PLACES GIB /* A place is counted in an int32. */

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
            if (!is_grouped(reduced, axis))
                input.axes[axis] = own;
            else if (reduced->plan.groups->extents)
                input.axes[axis] = extent_of_groups(reduced->plan.groups, own);
        }
    return input;
}

/* Says where the input goes in the tile, and which of all tiles it is. */
static void place_tile(Making *making) {
    const Reduced *reduced = making->reduced;
    size_t strides[MAX_RANK];
    slab_strides(&making->tile, 1, strides);
    making->input = input_of(reduced, &making->tile);
    for (unsigned axis = 0; axis < making->input.rank; axis++)
        making->place_strides[axis] =
            reduced->own_axes[axis] < 0 ? 0 : strides[reduced->own_axes[axis]];
    making->stage = (Stage){"reducing", 0, 1};
    for (unsigned axis = 0; axis < making->tile.rank; axis++) {
        uint64_t length = reduced->tile.dims[axis];
        uint64_t across = divide_up(reduced->wrapper.array.shape.dims[axis], length);
        making->stage.round = making->stage.round * across + making->tile.axes[axis].start / length;
        making->stage.round_count *= across;
    }
}

static Array *make_tile(Job *job, Making *making, Error *error) {
    const Reduced *reduced = making->reduced;
    const Type *type = reduced->wrapper.array.type;
    uint64_t places = slab_elements(&making->tile);
    unsigned count = reduced->leaves->len;
    g_auto(Room) room = {0};
    g_auto(Values) result = {.type = type_ref(type), .shape = slab_shape(&making->tile)};
    if (!room_take(job, &room, places * (reduced->place_bytes - type->size), error) ||
        !budget_buffer(job, &result.data, places * type->size, error))
        return NULL;
    Job own = *job;
    own.heap_limit = 0;
    own.allowance = NULL;
    g_autofree Totals *totals = making->totals = g_new(Totals, count);
    for (unsigned i = 0; i < count; i++)
        totals_init(&totals[i], reduced->plan.operation, &g_array_index(reduced->leaves, Leaf, i),
                    places, &reduced->intake);
    bool done = (has_entries(reduced) ? add_entries : add_boxes)(&own, making, error);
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
    return done ? array_of_values(&result) : NULL;
}

static void *load_tile(Job *job, void *context, Error *error) {
    Making *making = context;
    const Reduced *reduced = making->reduced;
    place_tile(making);
    if (!job_afford(job, array_cost(reduced->wrapper.inner, &making->input), error))
        return NULL;
    if (slab_elements(&making->tile) * reduced->place_bytes <= LEAST_TILE_BYTES)
        return make_tile(job, making, error);

    Key stage = key_with_number(reduced->plan.stage, job->client);
    if (!workshop_enter(job, &stage, error))
        return NULL;
    Array *tile = make_tile(job, making, error);
    workshop_leave(&stage);
    return tile;
}

static bool read_reduced(const Array *array, const Access *access, Error *error) {
    static Cache cache = CACHE_INIT_AS("tiles of reductions", CACHE_COSTLY);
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
            if (part.out)
                part.out += position[axis] * access->strides[axis];
        }
        g_autoptr(Array) tile = cache_get(
            access->job, &cache,
            key_with_bytes(reduced->plan.key, making.tile.axes, want->rank * sizeof(Span)),
            load_tile, &making, error);
        if (!tile)
            return false;
        workshop_keep(access->job, tile);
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

/* A tile is as short as it can be without cutting a unit, so that the first rows come early. Groups
 * may lie anywhere, so it has as many of those as fit. */
static void choose_tile(Reduced *reduced, uint64_t budget) {
    Array *array = &reduced->wrapper.array;
    uint64_t place_bytes = array->type->size + (has_entries(reduced) ? sizeof(uint64_t) : 0);
    for (unsigned i = 0; i < reduced->leaves->len; i++)
        place_bytes += totals_bytes(reduced->plan.operation,
                                    g_array_index(reduced->leaves, Leaf, i).type, &reduced->intake);
    reduced->place_bytes = place_bytes;
    uint64_t room = CLAMP(MAX(budget / 4, LEAST_TILE_BYTES) / place_bytes, 1, MOST_TILE_PLACES);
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
        g_autoptr(Type) type = i > 0 && type_equal(leaf->type, leaf[-1].type)
                                   ? type_ref(record->members[i - 1].type)
                                   : totals_type(plan, leaf->type, may_be_empty, error);
        if (!type || !plan->leaves)
            return g_steal_pointer(&type);
        type_append_member(record, leaf->name, type);
    }
    return type_finish(record, error) ? g_steal_pointer(&record) : NULL;
}

Array *array_reduce(const Array *array, const Reduction *plan, Error *error) {
    g_autoptr(GArray) leaves =
        plan->leaves ? g_array_ref((GArray *)plan->leaves) : leaves_of(array->type, NULL, 1, error);
    g_autoptr(Type) type = leaves ? result_type(plan, leaves,
                                                shape_elements(&array->shape) == 0 ||
                                                    labels_find(plan->beside, ROLE_WEIGHT) ||
                                                    labels_find(plan->beside, ROLE_MASK),
                                                error)
                                  : NULL;
    if (!type)
        return NULL;
    Reduced *reduced = wrapper_new(sizeof *reduced, array, type, read_reduced);
    Array *result = &reduced->wrapper.array;
    reduced->plan = *plan;
    reduced->plan.key =
        key_with_bytes(plan->key, array->shape.dims, array->shape.rank * sizeof(uint64_t));
    array_keep(result, plan->groups);
    array_keep(result, plan->beside);
    reduced->keys = labels_find(plan->beside, ROLE_KEY);
    reduced->leaves = array_own_list(result, g_steal_pointer(&leaves));
    reduced->intake = (Intake){
        1, SHORTCUTS && !plan->groups && !coordinates_first(plan->beside) && !has_entries(reduced),
        labels_find(plan->beside, ROLE_WEIGHT)};
    Shape shape = {0};
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        bool groups = plan->groups && axis == plan->group_axis;
        reduced->own_axes[axis] = plan->is_reduced[axis] && !groups ? -1 : (int)shape.rank++;
        if (reduced->own_axes[axis] >= 0)
            shape.dims[shape.rank - 1] = groups ? plan->groups->count : array->shape.dims[axis];
        if (groups || plan->is_reduced[axis])
            reduced->intake.most_values *= array->shape.dims[axis];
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
    result->cost = reduced_cost;
    result->heap_guess = 0;
    result->is_cached = true;
    result->is_resident = result->is_made_whole = false;
    return result;
}
