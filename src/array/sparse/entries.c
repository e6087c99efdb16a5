/* The stored entries of a sparse matrix as a table, after any selection.
 *
 * The entries of the major indices that are left are cut into segments, and each segment knows the
 * row of the table at which it starts. If minor indices were left out too, finding that takes a
 * pass over the stored indices. That pass keeps the rows if they are few; otherwise a read goes
 * through its segments again. */
#include "../internal.h"
#include "h5mount/budget.h"
#include "h5mount/scheduler.h"
#include "h5mount/sort.h"
#include "sparse.h"

#define MOST_PICKED_LENGTH (2 * GIB) /* One bit is kept for each index of an axis. */
#define MOST_KEPT_BYTES (4 * MIB)
#define SEGMENTS_IN_TASK 4 /* They make about a block, so that threads decode different ones. */

typedef struct {
    uint64_t first, count; /* of its entries */
    uint64_t major;        /* the index that holds the first of them */
} Segment;

typedef struct {
    Array array; /* of records of the major index, the minor index and the value */
    Array *matrix;
    const SparseParts *parts;
    uint8_t *picked[2]; /* for each stored axis, a bit for each index; NULL if all are left */
    Span minors;        /* from the first minor index that is left to the last */
    GArray *segments;
    GArray *first_rows; /* one for each segment, and then the number of rows */
    uint8_t *kept;      /* all the rows, or NULL */
} Entries;

static void entries_clear(void *self) {
    Entries *entries = self;
    array_clear(self);
    shared_unref(entries->matrix);
    budget_free(entries->picked[0]);
    budget_free(entries->picked[1]);
    budget_free(entries->kept);
    g_array_unref(entries->segments);
    g_array_unref(entries->first_rows);
}

static bool note_picks(Job *job, Entries *entries, const Coordinate *pick, Error *error) {
    uint64_t length = entries->parts->shape.dims[pick->stored_axis];
    uint64_t count = shape_elements(&pick->values->shape);
    if (count == length)
        return true;
    if (length > MOST_PICKED_LENGTH)
        return fail(error, EIO, "an axis is past the limit for a selection of a sparse matrix");
    uint8_t *picked = entries->picked[pick->stored_axis] =
        budget_new(job, length / 8 + 1, 1, error);
    if (!picked)
        return false;
    uint64_t least = length;
    uint64_t end = 0;
    g_autofree uint64_t *indices = g_new(uint64_t, ENTRIES_AT_ONCE);
    for (uint64_t done = 0; done < count; done += ENTRIES_AT_ONCE) {
        uint64_t some = MIN(count - done, ENTRIES_AT_ONCE);
        if (!job_check(job, error) ||
            !array_read_range(job, pick->values, done, some, (uint8_t *)indices, NULL, error))
            return false;
        for (uint64_t i = 0; i < some; i++) {
            picked[indices[i] / 8] |= 1 << indices[i] % 8;
            least = MIN(least, indices[i]);
            end = MAX(end, indices[i] + 1);
        }
    }
    if (pick->stored_axis != entries->parts->major)
        entries->minors = (Span){least, 1, end - MIN(least, end)};
    return true;
}

static void add_entries(GArray *segments, uint64_t major, uint64_t first, uint64_t end) {
    while (first < end) {
        Segment *last = segments->len ? &g_array_index(segments, Segment, segments->len - 1) : NULL;
        if (!last || last->first + last->count != first || last->count == ENTRIES_AT_ONCE) {
            g_array_append_val(segments, ((Segment){first, 0, major}));
            continue;
        }
        uint64_t count = MIN(end - first, ENTRIES_AT_ONCE - last->count);
        last->count += count;
        first += count;
    }
}

static bool find_segments(Job *job, Entries *entries, Error *error) {
    const SparseParts *parts = entries->parts;
    uint64_t length = parts->shape.dims[parts->major];
    if (parts->values->shape.dims[0] / ENTRIES_AT_ONCE > MAX_LOADED_BYTES / sizeof(Segment))
        return fail(error, EIO, "its entries are past the limit for a sparse matrix");
    g_autofree uint64_t *starts = g_new(uint64_t, ENTRIES_AT_ONCE + 1);
    for (uint64_t done = 0; done < length; done += ENTRIES_AT_ONCE) {
        uint64_t count = MIN(length - done, ENTRIES_AT_ONCE);
        if (!sparse_read_starts(job, parts, done, count, starts, error))
            return false;
        for (uint64_t i = 0; i < count; i++)
            if (is_picked(entries->picked[parts->major], done + i))
                add_entries(entries->segments, done + i, starts[i], starts[i + 1]);
    }
    return true;
}

/* Finds the major index of each entry, for entries that come in rising order. */
typedef struct {
    uint64_t major, first, count;
    uint64_t starts[KIB + 1]; /* those of `count` indices from `first` */
} MajorWalk;

static bool walk_to(Job *job, const SparseParts *parts, MajorWalk *walk, uint64_t entry,
                    Error *error) {
    for (;; walk->major++) {
        if (walk->major - walk->first >= walk->count) {
            walk->first = walk->major;
            walk->count = MIN(parts->shape.dims[parts->major] - walk->major, KIB);
            if (walk->count == 0)
                return fail_on_lie(error, "its offsets have changed");
            if (!sparse_read_starts(job, parts, walk->first, walk->count, walk->starts, error))
                return false;
        }
        if (entry < walk->starts[walk->major - walk->first + 1])
            return true;
    }
}

static bool find_in(Job *job, const Entries *entries, Segment segment, Found *found, Error *error) {
    return sparse_find(job, entries->parts, (Span){segment.first, 1, segment.count},
                       entries->minors, entries->picked[!entries->parts->major], found, error);
}

/* `major` is not past the index that holds the first entry. */
static bool put_rows(Job *job, const SparseParts *parts, uint64_t major, Found *found, uint8_t *out,
                     Error *error) {
    size_t size = parts->values->type->size;
    if (!sparse_read_values(job, parts, found, error))
        return false;
    MajorWalk walk = {.major = major};
    uint64_t end_of_major = 0;
    for (size_t i = 0; i < found->count; i++) {
        uint64_t entry = found->first + found->offsets[i];
        const uint8_t *value = found->values + found->offsets[i] * size;
        if (entry >= end_of_major) {
            if (!walk_to(job, parts, &walk, entry, error))
                return false;
            end_of_major = walk.starts[walk.major - walk.first + 1];
        }
        out = mempcpy(out, &walk.major, sizeof(uint64_t));
        out = mempcpy(out, &found->minors[i], sizeof(uint64_t));
        /* A constant length makes the commonest copy one instruction. */
        out =
            size == sizeof(float) ? mempcpy(out, value, sizeof(float)) : mempcpy(out, value, size);
    }
    return true;
}

typedef struct {
    const Entries *entries;
    uint64_t *counts; /* of the rows of each segment */
    uint8_t **rows;   /* of each segment, while `bytes` is within the limit */
    atomic_uint_least64_t bytes;
} Count;

static bool count_segments(Job *job, void *context, uint64_t task, Error *error) {
    Count *count = context;
    const Entries *entries = count->entries;
    g_auto(Found) found = {0};
    for (uint64_t s = task * SEGMENTS_IN_TASK;
         s < MIN((task + 1) * SEGMENTS_IN_TASK, entries->segments->len); s++) {
        Segment segment = g_array_index(entries->segments, Segment, s);
        if (!find_in(job, entries, segment, &found, error))
            return false;
        count->counts[s] = found.count;
        uint64_t bytes = found.count * entries->array.type->size;
        if (bytes == 0 || atomic_fetch_add(&count->bytes, bytes) + bytes > MOST_KEPT_BYTES)
            continue;
        count->rows[s] = g_malloc(bytes);
        if (put_rows(job, entries->parts, segment.major, &found, count->rows[s], error))
            continue;
        if (is_transient(error))
            return false;
        /* A bad value must fail only the reads that want it. */
        count->bytes += MOST_KEPT_BYTES;
    }
    return true;
}

/* Leaves the number of rows of each segment in `counts`. */
static bool count_picked(Job *job, Entries *entries, uint64_t *counts, Error *error) {
    unsigned length = entries->segments->len;
    uint64_t cost = 0;
    for (unsigned s = 0; s < length; s++)
        cost += counts[s] * sizeof(uint64_t);
    if (!job_afford(job, cost, error))
        return false;
    g_auto(Room) room = {0};
    if (!room_take(job, &room, MIN(cost, 2 * MOST_KEPT_BYTES), error))
        return false;
    Job paid = *job;
    paid.allowance = NULL;
    g_autofree uint8_t **rows = g_new0(uint8_t *, length);
    Count count = {entries, counts, rows, 0};
    bool done = scheduler_for_each(&paid, divide_up(length, SEGMENTS_IN_TASK), count_segments,
                                   &count, error);
    if (done && count.bytes <= MOST_KEPT_BYTES)
        done = (entries->kept = budget_new(job, count.bytes, 1, error));
    uint8_t *out = entries->kept;
    for (unsigned s = 0; s < length; s++) {
        if (out && rows[s])
            out = mempcpy(out, rows[s], counts[s] * entries->array.type->size);
        g_free(rows[s]);
    }
    return done;
}

static bool count_rows(Job *job, Entries *entries, Error *error) {
    unsigned length = entries->segments->len;
    uint64_t *rows = (uint64_t *)g_array_set_size(entries->first_rows, length + 1)->data;
    rows[0] = 0;
    for (unsigned s = 0; s < length; s++)
        rows[s + 1] = g_array_index(entries->segments, Segment, s).count;
    if (entries->picked[!entries->parts->major] && !count_picked(job, entries, rows + 1, error))
        return false;
    for (unsigned s = 0; s < length; s++)
        rows[s + 1] += rows[s];
    entries->array.shape.dims[0] = rows[length];
    entries->array.shared.bytes += length * (sizeof(Segment) + sizeof *rows);
    return true;
}

/* Gives `rows.count` rows of a segment, after leaving out `rows.start` of them. */
static bool read_segment(Job *job, const Entries *entries, Segment segment, Span rows, uint8_t *out,
                         Error *error) {
    if (!entries->picked[!entries->parts->major]) {
        segment = (Segment){segment.first + rows.start, rows.count, segment.major};
        rows.start = 0;
    }
    g_auto(Found) found = {0};
    if (!find_in(job, entries, segment, &found, error))
        return false;
    if (found.count < rows.start + rows.count)
        return fail_on_lie(error, "its indices have changed");
    found.offsets += rows.start;
    found.minors += rows.start;
    found.count = rows.count;
    return put_rows(job, entries->parts, segment.major, &found, out, error);
}

static bool read_entry_run(const Array *array, const Access *access, Span run, uint8_t *out,
                           Error *error) {
    const Entries *entries = (const Entries *)array;
    const uint64_t *first_rows = (const uint64_t *)entries->first_rows->data;
    if (entries->kept) {
        memcpy(out, entries->kept + run.start * array->type->size, run.count * array->type->size);
        return true;
    }
    while (run.count > 0) {
        size_t s = last_not_above(first_rows, entries->segments->len, run.start);
        Span rows = {run.start - first_rows[s], 1, MIN(run.count, first_rows[s + 1] - run.start)};
        if (!read_segment(access->job, entries, g_array_index(entries->segments, Segment, s), rows,
                          out, error))
            return false;
        out += rows.count * array->type->size;
        run = (Span){run.start + rows.count, 1, run.count - rows.count};
    }
    return true;
}

static bool read_entries(const Array *array, const Access *access, Error *error) {
    return access_read_runs(array, access, read_entry_run, error);
}

static uint64_t entries_cost(const Array *array, const Slab *box) {
    const Entries *entries = (const Entries *)array;
    uint64_t scanned = entries->picked[!entries->parts->major] && !entries->kept
                           ? entries->segments->len * ENTRIES_AT_ONCE
                           : array->shape.dims[0];
    return divide_up(scanned * array->type->size, array->shape.dims[0] / slab_elements(box));
}

Array *sparse_entries(Job *job, const Labels *labels, Error *error) {
    const SparseParts *parts = &((const Sparse *)labels->sparse)->parts;
    g_autoptr(Type) index = type_new_number(NUMBER_I64);
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    type_append_member(type, "major", index);
    type_append_member(type, "minor", index);
    type_append_member(type, "value", parts->values->type);
    if (!type_finish(type, error))
        return NULL;
    g_autoptr(Array) array = array_new(sizeof(Entries), entries_clear, type, &(Shape){1, {0}});
    Entries *entries = (Entries *)array;
    entries->matrix = shared_ref(labels->sparse);
    entries->parts = parts;
    entries->minors = (Span){0, 1, parts->shape.dims[!parts->major]};
    entries->segments = g_array_new(false, false, sizeof(Segment));
    entries->first_rows = g_array_new(false, false, sizeof(uint64_t));
    array->read = read_entries;
    array->cost = entries_cost;
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        const Coordinate *pick = &g_array_index(labels->coordinates, Coordinate, i);
        if (pick->role == ROLE_PICK && !note_picks(job, entries, pick, error))
            return NULL;
    }
    return find_segments(job, entries, error) && count_rows(job, entries, error)
               ? g_steal_pointer(&array)
               : NULL;
}

Array *sparse_rows(Job *job, const Labels *labels, Error *error) {
    const SparseParts *parts = &((const Sparse *)labels->sparse)->parts;
    g_autoptr(Array) entries = sparse_entries(job, labels, error);
    if (!entries)
        return NULL;
    g_auto(Columns) columns = {0};
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        const Coordinate *pick = &g_array_index(labels->coordinates, Coordinate, i);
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
