/* Reduces a sparse matrix by its stored entries. A line is an index of the major axis, and a slot
 * one of the minor axis, both as the selection numbers them. The gaps are added last, all of a
 * place's at once: they are as many as it should have had values, less the entries that it got.
 * A matrix that keeps its entries after a choice by value has no gaps that meet it. */
#include "../sparse/sparse.h"
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "reduced.h"

#define MOST_SLOTS (2 * MIB)
#define ENTRIES_IN_UNIT (256 * KIB)
#define MOST_LINES_IN_UNIT (64 * KIB)
#define NO_SLOT (-1)
#define BYTES_OF_SLOT 32

typedef struct {
    Making *making;
    const SparseParts *parts;
    uint64_t lines_in_unit;
    const Coordinate *lines, *slots; /* the picks of the input, which may be transposed */
    IndexSet minors;                 /* the stored indices that are wanted */
    int32_t *first_slots;            /* for each stored minor index */
    int32_t *next_slots;             /* for each slot, another of the same stored index */
    int32_t *slot_places;
    uint64_t *last_lines;   /* for each slot, 1 + the last line that had an entry there */
    uint64_t *entry_counts; /* for each place */
} Adding;

/* The entries that one unit has found, and not yet added. */
typedef struct {
    Job *job;
    const Adding *adding;
    uint64_t unit, first_line;
    uint64_t shift; /* from a stored major index to a line of the unit */
    int32_t *line_places;
    size_t count;
    int32_t *lines, *slots;
    uint8_t *values;
} Haul;

bool has_entries(const Reduced *reduced) {
    const Array *array = reduced->wrapper.inner;
    if (!SHORTCUTS || !has_both_axes(array) || reduced->plan.leaves ||
        (reduced->plan.groups && !reduced->keys))
        return false;
    EACH_COORDINATE (own, reduced->plan.beside)
        if (own->role == ROLE_KEY ? own->values->shape.rank != 1 : !own->test)
            return false;
    const SparseParts *parts = parts_of(array->labels);
    const Coordinate *slots = pick_of(array->labels, !parts->major);
    return type_equal(array->type, parts->values->type) &&
           MAX(parts->shape.dims[!parts->major], slots->values->shape.dims[0]) <= MOST_SLOTS;
}

/* What each index adds to the place of a value, or a negative number if it is not in the tile. */
static int32_t *places_along(Job *job, const Making *making, unsigned axis, Span span,
                             Error *error) {
    if (is_grouped(making->reduced, axis))
        return read_codes(job, making, &(Slab){2, {span, span}}, NULL, error);
    int32_t *places = g_new(int32_t, span.count);
    for (uint64_t i = 0; i < span.count; i++)
        places[i] = (int32_t)((span.start + i - making->input.axes[axis].start) *
                              making->place_strides[axis]);
    return places;
}

static bool add_slot(void *context, uint64_t slot, uint64_t stored, Error *error G_GNUC_UNUSED) {
    Adding *adding = context;
    if (adding->slot_places[slot] >= 0) {
        adding->next_slots[slot] =
            is_picked(adding->minors.bits, stored) ? adding->first_slots[stored] : NO_SLOT;
        adding->first_slots[stored] = (int32_t)slot;
        index_set_add(&adding->minors, stored);
    }
    return true;
}

static bool find_slots(Job *job, Adding *adding, Error *error) {
    uint64_t length = adding->parts->shape.dims[!adding->parts->major];
    unsigned axis = (unsigned)adding->slots->axes[0];
    Span span = adding->making->input.axes[axis];
    adding->minors = (IndexSet){{0, 1, 0}, g_malloc0(length / 8 + 1)};
    adding->first_slots = g_new(int32_t, length);
    adding->next_slots = g_new(int32_t, span.count);
    adding->last_lines = g_new0(uint64_t, span.count);
    adding->slot_places = places_along(job, adding->making, axis, span, error);
    return adding->slot_places && each_pick(job, adding->slots, span, add_slot, adding, error);
}

static bool add_haul(Haul *haul, Error *error) {
    const Adding *adding = haul->adding;
    size_t size = adding->parts->values->type->size;
    if (!await_turn(haul->job, adding->making, haul->unit, error))
        return false;
    for (size_t done = 0; done < haul->count; done += TOTALS_AT_ONCE) {
        int32_t places[TOTALS_AT_ONCE];
        size_t count = MIN(haul->count - done, TOTALS_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            int32_t line = haul->lines[done + i];
            int32_t slot = haul->slots[done + i];
            if (adding->last_lines[slot] == 1 + haul->first_line + line)
                return fail_on_lie(error, "it has two entries for one place");
            adding->last_lines[slot] = 1 + haul->first_line + line;
            places[i] = haul->line_places[line] + adding->slot_places[slot];
            adding->entry_counts[places[i]]++;
        }
        uint8_t mask[TOTALS_AT_ONCE];
        const Labels *beside = adding->making->reduced->plan.beside;
        Batch batch = {adding->parts->values->type, .in = haul->values + done * size, .out = mask,
                       .count = count, .heap = &(Buffer){0}};
        bool is_chosen = labels_find(beside, ROLE_MASK);
        if (is_chosen && !labels_test_values(beside, &batch, error))
            return false;
        totals_add(adding->making->totals, &(Run){.elements = batch.in,
                                                  .stride = size,
                                                  .count = count,
                                                  .codes = places,
                                                  .mask = is_chosen ? mask : NULL});
    }
    haul->count = 0;
    return true;
}

static bool take_found(void *context, const Found *found, Error *error) {
    Haul *haul = context;
    const Adding *adding = haul->adding;
    size_t size = adding->parts->values->type->size;
    for (size_t i = 0; i < found->count; i++)
        for (int32_t slot = adding->first_slots[found->minors[i]]; slot != NO_SLOT;
             slot = adding->next_slots[slot]) {
            haul->lines[haul->count] = (int32_t)(found->majors[i] + haul->shift);
            haul->slots[haul->count] = slot;
            uint8_t *value = haul->values + haul->count * size;
            if (size == sizeof(float)) /* the commonest size needs no call */
                memcpy(value, found->values + found->offsets[i] * size, sizeof(float));
            else
                memcpy(value, found->values + found->offsets[i] * size, size);
            if (++haul->count == ENTRIES_IN_UNIT && !add_haul(haul, error))
                return false;
        }
    return true;
}

static bool add_lines(Job *job, void *context, uint64_t unit, Error *error) {
    const Adding *adding = context;
    const SparseParts *parts = adding->parts;
    unsigned axis = (unsigned)adding->lines->axes[0];
    Span all = adding->making->input.axes[axis];
    uint64_t skipped = unit * adding->lines_in_unit;
    Span span = {all.start + skipped, 1, MIN(all.count - skipped, adding->lines_in_unit)};
    g_autofree uint64_t *majors = g_new(uint64_t, span.count);
    g_autofree int32_t *places = places_along(job, adding->making, axis, span, error);
    if (!places || !array_read_range(job, adding->lines->values, span.start, span.count,
                                     (uint8_t *)majors, NULL, error))
        return false;
    g_autofree int32_t *lines = g_new(int32_t, ENTRIES_IN_UNIT);
    g_autofree int32_t *slots = g_new(int32_t, ENTRIES_IN_UNIT);
    g_autofree uint8_t *values = g_malloc(ENTRIES_IN_UNIT * parts->values->type->size);
    Haul haul = {job, adding, unit, span.start, 0, places, 0, lines, slots, values};
    for (uint64_t first = 0, end = 1; first < span.count; first = end++) {
        if (places[first] < 0)
            continue;
        while (end < span.count && places[end] >= 0 && majors[end] == majors[end - 1] + 1)
            end++;
        haul.shift = first - majors[first];
        if (!sparse_scan(job, parts, (Span){majors[first], 1, end - first}, adding->minors, true,
                         take_found, &haul, error))
            return false;
    }
    return add_haul(&haul, error);
}

static bool count_members(Job *job, const Making *making, uint64_t *sizes, Error *error) {
    Span all = making->input.axes[making->reduced->plan.group_axis];
    for (uint64_t done = 0; done < all.count; done += MOST_LINES_IN_UNIT) {
        Span span = {all.start + done, 1, MIN(all.count - done, MOST_LINES_IN_UNIT)};
        g_autofree int32_t *codes =
            job_check(job, error) ? read_codes(job, making, &(Slab){2, {span, span}}, NULL, error)
                                  : NULL;
        if (!codes)
            return false;
        for (uint64_t i = 0; i < span.count; i++)
            if (codes[i] >= 0)
                sizes[codes[i] / making->place_strides[making->reduced->plan.group_axis]]++;
    }
    return true;
}

static bool add_gaps(Job *job, const Adding *adding, Error *error) {
    const Making *making = adding->making;
    const Reduced *reduced = making->reduced;
    unsigned group_axis = reduced->plan.group_axis;
    bool has_groups = reduced->plan.groups;
    uint64_t group_count = has_groups ? making->tile.axes[reduced->own_axes[group_axis]].count : 1;
    uint64_t group_stride = has_groups ? making->place_strides[group_axis] : 1;
    g_autofree uint64_t *sizes = g_new0(uint64_t, group_count);
    *sizes = !has_groups;
    if (has_groups && !count_members(job, making, sizes, error))
        return false;
    uint64_t values_of_member = 1;
    for (unsigned axis = 0; axis < 2; axis++)
        values_of_member *= reduced->own_axes[axis] < 0 ? making->input.axes[axis].count : 1;
    g_autofree uint8_t *zero = g_malloc0(adding->parts->values->type->size);
    uint64_t place_count = slab_elements(&making->tile);
    for (uint64_t first = 0; first < place_count; first += TOTALS_AT_ONCE) {
        double gaps[TOTALS_AT_ONCE];
        int32_t codes[TOTALS_AT_ONCE];
        size_t count = MIN(place_count - first, TOTALS_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            gaps[i] = (double)(sizes[(first + i) / group_stride % group_count] * values_of_member -
                               adding->entry_counts[first + i]);
            codes[i] = gaps[i] > 0 ? (int32_t)i : -1;
        }
        totals_add(making->totals, &(Run){.elements = zero,
                                          .count = count,
                                          .place = first,
                                          .codes = codes,
                                          .weights = gaps,
                                          .weight_step = 1});
    }
    return true;
}

static void adding_clear(Adding *adding) {
    g_free(adding->minors.bits);
    g_free(adding->first_slots);
    g_free(adding->next_slots);
    g_free(adding->slot_places);
    g_free(adding->last_lines);
    g_free(adding->entry_counts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Adding, adding_clear)

bool add_entries(Job *job, Making *making, Error *error) {
    const Array *input = making->reduced->wrapper.inner;
    const SparseParts *parts = parts_of(input->labels);
    if (slab_elements(&making->input) == 0)
        return true;
    uint64_t entries_in_line = parts->values->shape.dims[0] / parts->shape.dims[parts->major];
    g_auto(Adding) adding = {
        .making = making,
        .parts = parts,
        .lines = pick_of(input->labels, parts->major),
        .slots = pick_of(input->labels, !parts->major),
        .lines_in_unit = CLAMP(ENTRIES_IN_UNIT / (entries_in_line + 1), 1, MOST_LINES_IN_UNIT),
        .entry_counts = g_new0(uint64_t, slab_elements(&making->tile))};
    uint64_t unit_count =
        divide_up(making->input.axes[adding.lines->axes[0]].count, adding.lines_in_unit);
    g_auto(Room) room = {0};
    return room_take(job, &room,
                     parts->shape.dims[!parts->major] * BYTES_OF_SLOT +
                         MIN(parts->values->shape.dims[0], 4 * ENTRIES_IN_UNIT) * BYTES_OF_SLOT,
                     error) &&
           find_slots(job, &adding, error) &&
           work_in_turns(job, making, unit_count, add_lines, &adding, error) &&
           (labels_find(making->reduced->plan.beside, ROLE_MASK) || add_gaps(job, &adding, error));
}
