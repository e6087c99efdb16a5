/* The stored entries of a sparse matrix as a table, after any selection.
 *
 * The entries of the major indices that are left are cut into segments, and each segment knows the
 * row of the table at which it starts. If minor indices were left out too, finding that takes a
 * pass over the stored indices. That pass keeps the rows while they are few; a read goes through
 * the other segments again. */
#include "../internal.h"
#include "h5mount/budget.h"
#include "h5mount/scheduler.h"
#include "h5mount/sort.h"
#include "sparse.h"

#define MOST_PICKED_LENGTH (2 * GIB) /* One bit is kept for each index of an axis. */
#define MOST_KEPT_BYTES (4 * MIB)
#define SEGMENTS_IN_TASK 4 /* They make about a block, so that threads decode different ones. */

typedef struct {
    Span entries, majors; /* Neither is longer than ENTRIES_AT_ONCE. */
    uint8_t *kept;        /* its rows, or NULL */
} Segment;

typedef struct {
    Array array; /* of records of the major index, the minor index and the value */
    const SparseParts *parts;
    IndexSet majors, minors; /* that are left */
    GArray *segments;
    uint64_t *first_rows;                /* one for each segment, and then the number of rows */
    atomic_uint_least64_t counted_bytes; /* of the rows that the pass has found */
} Entries;

static void segment_clear(void *self) {
    budget_free(((Segment *)self)->kept);
}

static bool add_index(void *set, uint64_t place G_GNUC_UNUSED, uint64_t stored,
                      Error *error G_GNUC_UNUSED) {
    index_set_add(set, stored);
    return true;
}

static bool find_left(Job *job, Entries *entries, const Labels *labels, unsigned axis,
                      IndexSet *set, Error *error) {
    const Coordinate *pick = pick_of(labels, axis);
    uint64_t length = entries->parts->shape.dims[axis];
    uint64_t count = pick ? shape_elements(&pick->values->shape) : length;
    set->hull = (Span){0, 1, count == length ? length : 0};
    if (count == length)
        return true;
    if (length > MOST_PICKED_LENGTH)
        return fail(error, EIO, "an axis is past the limit for a selection of a sparse matrix");
    set->bits = array_own(&entries->array, budget_new(job, length / 8 + 1, 1, error), budget_free);
    return set->bits && each_pick(job, pick, (Span){0, 1, count}, add_index, set, error);
}

static void add_entries(GArray *segments, uint64_t major, uint64_t first, uint64_t end) {
    while (first < end) {
        Segment *last = segments->len ? &g_array_index(segments, Segment, segments->len - 1) : NULL;
        if (!last || last->entries.start + last->entries.count != first ||
            last->entries.count == ENTRIES_AT_ONCE ||
            major - last->majors.start >= ENTRIES_AT_ONCE) {
            g_array_append_val(segments, ((Segment){{first, 1, 0}, {major, 1, 0}, NULL}));
            continue;
        }
        uint64_t count = MIN(end - first, ENTRIES_AT_ONCE - last->entries.count);
        last->entries.count += count;
        last->majors.count = major + 1 - last->majors.start;
        first += count;
    }
}

static bool find_segments(Job *job, Entries *entries, Error *error) {
    const SparseParts *parts = entries->parts;
    uint64_t length = parts->shape.dims[parts->major];
    if (parts->values->shape.dims[0] / ENTRIES_AT_ONCE > MAX_LOADED_BYTES / sizeof(Segment))
        return fail(error, EIO, "its entries are past the limit for a sparse matrix");
    for (uint64_t done = 0; done < length; done += ENTRIES_AT_ONCE) {
        Span some = {done, 1, MIN(length - done, ENTRIES_AT_ONCE)};
        g_autofree uint64_t *starts = sparse_read_starts(job, parts, some, error);
        if (!starts)
            return false;
        for (uint64_t i = 0; i < some.count; i++)
            if (is_picked(entries->majors.bits, done + i))
                add_entries(entries->segments, done + i, starts[i], starts[i + 1]);
    }
    return true;
}

/* Writes what was found in a segment, `stride` bytes apart. */
static bool put_rows(Job *job, const SparseParts *parts, const Segment *segment, Found *found,
                     uint8_t *out, size_t stride, Error *error) {
    size_t size = parts->values->type->size;
    g_autofree uint64_t *starts = sparse_read_starts(job, parts, segment->majors, error);
    if (starts && starts[segment->majors.count] <= span_last(segment->entries))
        return fail_on_lie(error, "its offsets have changed");
    if (!starts || !sparse_complete(job, parts, segment->majors.start, starts, found, error))
        return false;
    for (size_t i = 0; i < found->count; i++, out += stride) {
        const uint8_t *value = found->values + found->offsets[i] * size;
        uint8_t *at = mempcpy(out, &found->majors[i], sizeof(uint64_t));
        at = mempcpy(at, &found->minors[i], sizeof(uint64_t));
        /* A constant length makes the commonest copy one instruction. */
        if (size == sizeof(float))
            memcpy(at, value, sizeof(float));
        else
            memcpy(at, value, size);
    }
    return true;
}

static bool count_segments(Job *job, void *context, uint64_t task, Error *error) {
    Entries *entries = context;
    size_t size = entries->array.type->size;
    g_auto(Found) found = {0};
    for (uint64_t s = task * SEGMENTS_IN_TASK;
         s < MIN((task + 1) * SEGMENTS_IN_TASK, entries->segments->len); s++) {
        Segment *segment = &g_array_index(entries->segments, Segment, s);
        if (!sparse_find(job, entries->parts, segment->entries, entries->minors, &found, error))
            return false;
        entries->first_rows[s + 1] = found.count;
        uint64_t bytes = found.count * size;
        if (bytes == 0 ||
            atomic_fetch_add(&entries->counted_bytes, bytes) + bytes > MOST_KEPT_BYTES)
            continue;
        budgeted uint8_t *rows = budget_new(job, found.count, size, error);
        /* A bad value must fail only the reads that want it. */
        if (rows && put_rows(job, entries->parts, segment, &found, rows, size, error))
            segment->kept = g_steal_pointer(&rows);
        else if (is_transient(error))
            return false;
    }
    return true;
}

static bool count_rows(Job *job, Entries *entries, Error *error) {
    unsigned length = entries->segments->len;
    uint64_t *rows = entries->first_rows =
        array_own(&entries->array, g_new0(uint64_t, length + 1), g_free);
    uint64_t stored = 0;
    for (unsigned s = 0; s < length; s++)
        stored += rows[s + 1] = g_array_index(entries->segments, Segment, s).entries.count;
    Job paid = *job;
    paid.allowance = NULL;
    if (entries->minors.bits && (!job_afford(job, stored * sizeof(uint64_t), error) ||
                                 !scheduler_for_each(&paid, divide_up(length, SEGMENTS_IN_TASK),
                                                     count_segments, entries, error)))
        return false;
    for (unsigned s = 0; s < length; s++)
        rows[s + 1] += rows[s];
    entries->array.shape.dims[0] = rows[length];
    entries->array.shared.bytes += length * (sizeof(Segment) + sizeof *rows);
    return true;
}

/* The positions of the line count the segment's own rows. */
static bool read_segment(Job *job, const Entries *entries, const Segment *segment, Line line,
                         Error *error) {
    size_t size = entries->array.type->size;
    Span rows = line.positions;
    if (segment->kept) {
        strided_copy(line.out, &line.stride, segment->kept + rows.start * size, &size, &rows.count,
                     1, size);
        return true;
    }
    Span searched = entries->minors.bits ? segment->entries : span_compose(segment->entries, rows);
    uint64_t skipped = entries->minors.bits ? rows.start : 0;
    g_auto(Found) found = {0};
    if (!sparse_find(job, entries->parts, searched, entries->minors, &found, error))
        return false;
    if (found.count < skipped + rows.count)
        return fail_on_lie(error, "its indices have changed");
    found.offsets += skipped;
    found.minors += skipped;
    found.count = rows.count;
    return put_rows(job, entries->parts, segment, &found, line.out, line.stride, error);
}

static bool read_rows(const void *context, const Access *access, Line line, Error *error) {
    const Entries *entries = context;
    const uint64_t *first_rows = entries->first_rows;
    uint64_t end = span_last(line.positions) + 1;
    for (uint64_t row = line.positions.start; row < end; row += line.positions.count) {
        size_t s = last_not_above(first_rows, entries->segments->len, row);
        line.positions = (Span){row - first_rows[s], 1, MIN(end, first_rows[s + 1]) - row};
        if (!read_segment(access->job, entries, &g_array_index(entries->segments, Segment, s), line,
                          error))
            return false;
        line.out += line.positions.count * line.stride;
    }
    return true;
}

static bool read_entries(const Array *array, const Access *access, Error *error) {
    return access_read_lines(array, access, true, read_rows, array, error);
}

static uint64_t entries_cost(const Array *array, const Slab *box) {
    const Entries *entries = (const Entries *)array;
    uint64_t scanned = entries->counted_bytes > MOST_KEPT_BYTES
                           ? entries->segments->len * ENTRIES_AT_ONCE
                           : array->shape.dims[0];
    return divide_up(scanned * array->type->size, array->shape.dims[0] / slab_elements(box));
}

Array *sparse_entries(Job *job, const Labels *labels, Error *error) {
    const SparseParts *parts = parts_of(labels);
    g_autoptr(Type) index = type_new_number(NUMBER_I64);
    const Member members[] = {
        {"major", .type = index}, {"minor", .type = index}, {"value", .type = parts->values->type}};
    g_autoptr(Type) type = record_of(members, G_N_ELEMENTS(members), error);
    if (!type)
        return NULL;
    g_autoptr(Array) array = array_new(sizeof(Entries), array_clear, type, &(Shape){1, {0}});
    Entries *entries = (Entries *)array;
    array_keep(array, labels->sparse);
    entries->parts = parts;
    entries->segments = array_own_list(array, g_array_new(false, false, sizeof(Segment)));
    g_array_set_clear_func(entries->segments, segment_clear);
    array->read = read_entries;
    array->cost = entries_cost;
    return find_left(job, entries, labels, parts->major, &entries->majors, error) &&
                   find_left(job, entries, labels, !parts->major, &entries->minors, error) &&
                   find_segments(job, entries, error) && count_rows(job, entries, error)
               ? g_steal_pointer(&array)
               : NULL;
}

Array *sparse_rows(Job *job, const Labels *labels, Error *error) {
    const SparseParts *parts = parts_of(labels);
    g_autoptr(Array) entries = sparse_entries(job, labels, error);
    if (!entries)
        return NULL;
    g_auto(Columns) columns = {0};
    EACH_COORDINATE (pick, labels) {
        if (pick->role != ROLE_PICK)
            continue;
        unsigned axis = pick->stored_axis;
        g_autoptr(Array) codes =
            array_member(entries, &entries->type->members[axis != parts->major], error);
        g_autoptr(Array) column = array_lookup(job, codes, parts->labels[axis], error);
        if (!column)
            return NULL;
        if (column->type->categories && !parts->labels[axis]->type->categories)
            column->type->categories->is_only_for_speed = true;
        columns_add(&columns, parts->names[axis], column);
    }
    g_autoptr(Array) values = array_member(entries, &entries->type->members[2], error);
    columns_add(&columns, labels->value_name, values);
    return columns_join(&columns, &entries->shape, error);
}
