/* What the ways of reading a sparse matrix share. For a matrix stored by rows:
 *
 *      . 2 .       starts   0 1 3 3        row N has the entries from starts[N] up to starts[N + 1]
 *      1 . 3       indices  1 0 2          the column of each entry, in any order within a row
 *      . . .       values   2 1 3
 *
 * Rows are then the major axis, and columns the minor one. */
#pragma once

#include "h5mount/labels.h"

#include <string.h>

typedef struct {
    Array array;       /* It reads as the dense matrix. */
    SparseParts parts; /* It owns the arrays. `starts` is int64, and `indices` int32 or int64. */
    uint64_t serial;   /* It names the matrix in caches. */
} Sparse;

#define ENTRIES_AT_ONCE (64 * KIB)

static inline const SparseParts *parts_of(const Labels *labels) {
    return &((const Sparse *)labels->sparse)->parts;
}

/* picks.c: what a selection has left of the stored axes. */

/* The stored indices that are left on an axis. It has no axis of its own if a step dropped that. */
const Coordinate *pick_of(const Labels *labels, unsigned stored_axis);

/* Whether it is a sparse matrix whose two axes are each what is left of a stored one. */
bool has_both_axes(const Array *array);

typedef bool PickVisit(void *context, uint64_t place, uint64_t stored, Error *error);
/* Visits some places of a selection's axis, counted from the first, with their stored indices. */
bool each_pick(Job *job, const Coordinate *pick, Span places, PickVisit *visit, void *context,
               Error *error);

/* A set of stored indices. */
typedef struct {
    Span hull;     /* It holds them all. */
    uint8_t *bits; /* one for each index of the axis, or NULL if all in the hull are in the set */
} IndexSet;

/* The set must have bits. */
void index_set_add(IndexSet *set, uint64_t index);

static inline bool is_picked(const uint8_t *bits, uint64_t index) {
    return !bits || bits[index / 8] >> index % 8 & 1;
}

/* scan.c: the one decoder of stored entries. */

/* Reads and checks the starts of some major indices that follow one another, and the end of the
 * last. The caller frees them. */
uint64_t *sparse_read_starts(Job *job, const SparseParts *parts, Span majors, Error *error);

/* The wanted ones among some entries that follow one another. Zero-initialise; it can be reused. */
typedef struct {
    uint64_t first; /* the entry from which `offsets` count */
    size_t count;
    uint32_t *offsets;
    uint64_t *minors, *majors;
    uint8_t *values; /* That of number N is element `offsets[N]`. */
    Buffer room;
} Found;

static inline void found_clear(Found *found) {
    buffer_clear(&found->room);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Found, found_clear)

/* Checks the indices of at most ENTRIES_AT_ONCE entries, and finds those that are among `minors`.
 * It leaves `majors` and `values` unset. */
bool sparse_find(Job *job, const SparseParts *parts, Span entries, IndexSet minors, Found *found,
                 Error *error);
/* Sets those two. `starts` are those of the major indices from `first_major` on, which hold them.
 */
bool sparse_complete(Job *job, const SparseParts *parts, uint64_t first_major,
                     const uint64_t *starts, Found *found, Error *error);

typedef bool FoundVisit(void *context, const Found *found, Error *error);
/* Visits the entries of some indices in the order in which they are stored. Without `with_values`,
 * only their minor indices are given. */
bool sparse_scan(Job *job, const SparseParts *parts, Span majors, IndexSet minors, bool with_values,
                 FoundVisit *visit, void *context, Error *error);

/* Puts one entry into the zeroed output of a read, if that wants it. */
static inline bool sparse_place(const SparseParts *parts, const Access *access, uint64_t major,
                                uint64_t minor, const uint8_t *value, Error *error) {
    uint8_t *out = access->out;
    for (unsigned axis = 0; axis < 2; axis++) {
        Span want = access->want.axes[axis];
        uint64_t place = (axis == parts->major ? major : minor) - want.start;
        if (want.step > 1)
            place = place % want.step == 0 ? place / want.step : want.count;
        if (place >= want.count)
            return true;
        out += place * access->strides[axis];
    }
    size_t size = parts->values->type->size;
    uint32_t held = 0;
    if (size == sizeof held) {
        memcpy(&held, out, sizeof held);
        memcpy(out, value, sizeof held);
    } else {
        held = out[0] != 0 || memcmp(out, out + 1, size - 1) != 0;
        memcpy(out, value, size);
    }
    return held == 0 || fail_on_lie(error, "it has two entries for one place");
}

/* Whether the consumer goes across the stored lines, so that each read would scan them all anew. */
bool sparse_is_read_across(const Sparse *sparse, const Access *access);
/* Serves such a read, whose output is zeroed. After a failure that is not transient, a scan may
 * still succeed. */
bool sparse_read_across(const Sparse *sparse, const Access *access, Error *error);

/* The stored entries that a selection has left: the major and minor index, and the value. */
Array *sparse_entries(Job *job, const Labels *labels, Error *error);
/* The same as a table, with the labels of the indices. */
Array *sparse_rows(Job *job, const Labels *labels, Error *error);
