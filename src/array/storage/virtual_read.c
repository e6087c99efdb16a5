/* Reads a virtual dataset from its sources.
 *
 * A mapping pairs the elements that it picks in the virtual dataset with those that it picks in a
 * source, both numbered in C order. Suppose that it maps rows 0, 2 and 4 of a (6,4) dataset to a
 * source of 12 values, and that row 2 is wanted.
 *
 *      virtual row 0     numbers 0 to 3
 *      virtual row 2     numbers 4 to 7      so elements 4 to 7 of the source are read
 *      virtual row 4     numbers 8 to 11
 *
 * What no mapping covers has the fill value. Mappings are kept in groups with a bounding box each,
 * so that a read passes over most of them without looking. */
#include "virtual.h"

static const MappedPart *part_at(const Virtual *virtual, size_t index) {
    return &g_array_index(virtual->parts, MappedPart, index);
}

static Span bounds_of(AxisPick pick) {
    return (Span){pick.start, 1, axis_pick_index(pick, pick.length - 1) - pick.start + 1};
}

static bool meets(Span span, Span bounds) {
    return span_clip(span, bounds.start, bounds.start + bounds.count, NULL).count > 0;
}

/* The first part, from `index` on, that may hold some of the slab. */
static size_t next_part(const Virtual *virtual, size_t index, const Slab *slab) {
    while (index < virtual->parts->len) {
        const Span *group = virtual->group_bounds + index / PARTS_IN_GROUP * virtual->rank;
        bool in_group = true;
        bool in_part = true;
        for (unsigned axis = 0; axis < virtual->rank; axis++) {
            in_group &= meets(slab->axes[axis], group[axis]);
            in_part &=
                meets(slab->axes[axis], bounds_of(part_at(virtual, index)->target.axes[axis]));
        }
        if (in_part)
            return index;
        index = in_group ? index + 1 : (index / PARTS_IN_GROUP + 1) * PARTS_IN_GROUP;
    }
    return virtual->parts->len;
}

static bool covers(const MappedPart *part, const Slab *want) {
    for (unsigned axis = 0; axis < part->target.rank; axis++) {
        AxisPick pick = part->target.axes[axis];
        if (!axis_pick_is_solid(pick) || want->axes[axis].start < pick.start ||
            span_last(want->axes[axis]) - pick.start >= pick.length)
            return false;
    }
    return !part->is_short && part->target.run_count == 0;
}

/* The sources that lie side by side across the consumer's path share its budget. */
static uint64_t share_of_budget(const Virtual *virtual, const Access *access) {
    Slab across = access->scope;
    for (unsigned i = 0; i < across.rank; i++) {
        Span *span = &across.axes[access->order[i]];
        if (span->count > 1) {
            *span = (Span){access->want.axes[access->order[i]].start, 1, 1};
            break;
        }
    }
    uint64_t count = 0;
    for (size_t i = 0; (i = next_part(virtual, i, &across)) < virtual->parts->len; i++)
        count++;
    return access->budget / MAX(count, 1);
}

/* Sets all but the source's own wanted spans, which start as its first pick. */
static void prepare(const Virtual *virtual, const MappedPart *part, const Access *access,
                    Access *inner) {
    const Shape *shape = &part->array->shape;
    unsigned rank = part->source.rank;
    inner->want.rank = inner->scope.rank = shape->rank;
    inner->by_grain = access->by_grain;
    inner->heap = access->heap;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        unsigned own = virtual->rank + axis - rank;
        inner->order[axis] = (uint8_t)axis;
        inner->strides[axis] = axis < rank ? 0 : access->strides[own];
        inner->want.axes[axis] =
            axis < rank ? (Span){part->source.axes[axis].start, 1, 1} : access->want.axes[own];
        inner->scope.axes[axis] =
            axis < rank ? span_clip(bounds_of(part->source.axes[axis]), 0, shape->dims[axis], NULL)
                        : access->scope.axes[own];
    }
}

static void pair_scope_and_order(const Virtual *virtual, const MappedPart *part,
                                 const Access *access, Access *inner) {
    unsigned place = 0;
    for (unsigned axis = 0; axis < part->source.rank; axis++)
        if (part->source.axes[axis].length == 1)
            inner->order[place++] = (uint8_t)axis;
    for (unsigned i = 0; i < access->scope.rank; i++) {
        unsigned axis = access->order[i];
        if (axis >= virtual->rank) {
            inner->order[place++] = (uint8_t)(axis - virtual->rank + part->source.rank);
        } else if (part->partner[axis] >= 0) {
            unsigned other = (unsigned)part->partner[axis];
            AxisPick target = part->target.axes[axis];
            AxisPick source = part->source.axes[other];
            Span scope = span_clip(access->scope.axes[axis], target.start,
                                   span_last(bounds_of(target)) + 1, NULL);
            uint64_t low = axis_pick_index(source, axis_pick_count_below(target, scope.start));
            uint64_t high =
                axis_pick_index(source, axis_pick_count_below(target, span_last(scope) + 1) - 1);
            scope = axis_pick_is_solid(target) && axis_pick_is_solid(source)
                        ? (Span){low, scope.step, scope.count}
                        : (Span){low, 1, high + 1 - low};
            inner->scope.axes[other] = span_clip(scope, 0, part->array->shape.dims[other], NULL);
            inner->order[place++] = (uint8_t)other;
        }
    }
}

/* Evenly spaced wanted elements whose sources are evenly spaced too. */
typedef struct {
    Span places, source;
} Segment;

/* The segments before `first` are those of other axes. */
static void extend(GArray *segments, unsigned first, uint64_t place, uint64_t index) {
    Segment *last =
        segments->len > first ? &g_array_index(segments, Segment, segments->len - 1) : NULL;
    if (last && last->places.count == 1) {
        last->places.step = place - last->places.start;
        last->source.step = index - last->source.start;
    }
    if (last && place == span_last(last->places) + last->places.step &&
        index == span_last(last->source) + last->source.step)
        last->source.count = ++last->places.count;
    else
        g_array_append_val(segments, ((Segment){{place, 1, 1}, {index, 1, 1}}));
}

static void find_segments(Span want, AxisPick target, AxisPick source, uint64_t source_end,
                          GArray *segments) {
    uint64_t skipped = 0;
    unsigned first = segments->len;
    target.length = axis_pick_count_below(source, source_end);
    if (target.length == 0)
        return;
    want = span_clip(want, target.start, span_last(bounds_of(target)) + 1, &skipped);
    if (want.count > 0 && axis_pick_is_solid(target) && axis_pick_is_solid(source)) {
        want.start += source.start - target.start;
        g_array_append_val(segments, ((Segment){{skipped, 1, want.count}, want}));
        return;
    }
    for (uint64_t i = 0; i < want.count; i++) {
        uint64_t index = want.start + i * want.step;
        uint64_t number = axis_pick_count_below(target, index);
        if (axis_pick_index(target, number) == index)
            extend(segments, first, skipped + i, axis_pick_index(source, number));
    }
}

static bool read_paired(const Virtual *virtual, const MappedPart *part, const Access *access,
                        Access *inner, Error *error) {
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(Segment));
    uint64_t firsts[MAX_RANK];
    uint64_t counts[MAX_RANK];
    for (unsigned axis = 0; axis < virtual->rank; axis++) {
        int other = (int)part->partner[axis];
        firsts[axis] = segments->len;
        find_segments(access->want.axes[axis], part->target.axes[axis],
                      other < 0 ? (AxisPick){0, 1, 1, 1} : part->source.axes[other],
                      other < 0 ? 1 : part->array->shape.dims[other], segments);
        if ((counts[axis] = segments->len - firsts[axis]) == 0)
            return true;
    }
    pair_scope_and_order(virtual, part, access, inner);
    uint64_t position[MAX_RANK] = {0};
    do {
        size_t offset = 0;
        for (unsigned axis = 0; axis < virtual->rank; axis++) {
            Segment segment = g_array_index(segments, Segment, firsts[axis] + position[axis]);
            offset += segment.places.start * access->strides[axis];
            if (part->partner[axis] >= 0) {
                inner->want.axes[part->partner[axis]] = segment.source;
                inner->strides[part->partner[axis]] = segment.places.step * access->strides[axis];
            }
        }
        inner->out = access->out ? access->out + offset : NULL;
        if (!array_read(part->array, inner, error))
            return false;
    } while (position_next(position, counts, virtual->rank));
    return true;
}

/* Reads from element `number` of the mapping, up to `most` that are `step` apart and lie in one row
 * of the source. Returns how many that was, or 0 on failure. */
static uint64_t read_run(const MappedPart *part, uint64_t number, uint64_t step, uint64_t most,
                         size_t stride, Access *inner, Error *error) {
    uint64_t indices[MAX_RANK];
    uint64_t count = MIN(most, divide_up(picks_indices(&part->source, number, indices), step));
    for (unsigned axis = 0; axis < part->source.rank; axis++) {
        Span span = {indices[axis], step, axis + 1 == part->source.rank ? count : 1};
        inner->want.axes[axis] = span_clip(span, 0, part->array->shape.dims[axis], NULL);
        inner->strides[axis] = stride;
        if (inner->want.axes[axis].count == 0)
            return count;
    }
    return array_read(part->array, inner, error) ? count : 0;
}

/* For a mapping that reshapes, or is irregular: row by row. */
static bool read_unpaired(const Virtual *virtual, const MappedPart *part, const Access *access,
                          Access *inner, Error *error) {
    unsigned last = virtual->rank - 1;
    Slab box = access->want;
    box.rank = virtual->rank;
    uint64_t skipped[MAX_RANK];
    uint64_t counts[MAX_RANK];
    for (unsigned axis = 0; axis < box.rank; axis++) {
        Span bounds = bounds_of(part->target.axes[axis]);
        box.axes[axis] =
            span_clip(access->want.axes[axis], bounds.start, span_last(bounds) + 1, &skipped[axis]);
        counts[axis] = 1;
    }
    uint64_t position[MAX_RANK] = {0};
    do {
        uint64_t indices[MAX_RANK];
        size_t offset = 0;
        for (unsigned axis = 0; axis < box.rank; axis++) {
            indices[axis] = box.axes[axis].start + position[axis] * box.axes[axis].step;
            offset += (skipped[axis] + position[axis]) * access->strides[axis];
        }
        uint64_t number = 0;
        uint64_t same = 0;
        bool is_picked = picks_number(&part->target, indices, &number, &same);
        Span row = box.axes[last];
        counts[last] = MIN(row.count - position[last], divide_up(same, row.step));
        inner->out = access->out ? access->out + offset : NULL;
        if (is_picked && !(counts[last] = read_run(part, number, row.step, counts[last],
                                                   access->strides[last], inner, error)))
            return false;
    } while (slab_next_part(position, counts, &box));
    return true;
}

static bool read_virtual(const Array *array, const Access *access, Error *error) {
    const Virtual *virtual = (const Virtual *)array;
    const Slab *want = &access->want;
    size_t end = virtual->parts->len;
    size_t covering = end;
    for (size_t i = 0; (i = next_part(virtual, i, want)) < end; i++)
        if (covers(part_at(virtual, i), want))
            covering = i;
    if (covering == end && access->out)
        access_fill(array, access, &virtual->dataset->description);
    Access inner;
    inner.job = access->job;
    inner.budget = share_of_budget(virtual, access);
    for (size_t i = covering < end ? covering : 0; (i = next_part(virtual, i, want)) < end; i++) {
        const MappedPart *part = part_at(virtual, i);
        prepare(virtual, part, access, &inner);
        if (!(part->is_paired ? read_paired : read_unpaired)(virtual, part, access, &inner, error))
            return fail_within(error, "virtual source %s", part->name);
    }
    return true;
}

static void absorb(Virtual *virtual, const MappedPart *part, Span *group, bool starts_group) {
    Array *array = &virtual->array;
    array->heap_guess = MAX(array->heap_guess, part->array->heap_guess);
    array->is_cached |= part->array->is_cached;
    if (part->array->cost)
        array->cost = cost_in_grains;
    for (unsigned axis = 0; axis < virtual->rank; axis++) {
        Span bounds = bounds_of(part->target.axes[axis]);
        Span other = starts_group ? bounds : group[axis];
        uint64_t start = MIN(bounds.start, other.start);
        group[axis] = (Span){start, 1, MAX(span_last(bounds), span_last(other)) + 1 - start};
        if (part->is_paired && part->partner[axis] >= 0)
            array->grain[axis] = MAX(array->grain[axis], part->array->grain[part->partner[axis]]);
    }
}

void virtual_finish(Virtual *virtual) {
    size_t count = virtual->parts->len;
    virtual->array.read = read_virtual;
    virtual->group_bounds = g_new(Span, divide_up(count, PARTS_IN_GROUP) * virtual->rank + 1);
    for (size_t i = 0; i < count; i++)
        absorb(virtual, part_at(virtual, i),
               virtual->group_bounds + i / PARTS_IN_GROUP * virtual->rank, i % PARTS_IN_GROUP == 0);
}
