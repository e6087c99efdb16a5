/* Goes through the stored entries of a sparse matrix, checks them, and finds the wanted ones. */
#include "../internal.h"
#include "h5mount/sort.h"
#include "sparse.h"

#define GROUP 32 /* So many indices are tested at once, in a loop that compilers vectorise. */
#define BRIDGED_ENTRIES (2 * KIB) /* To read past so few is quicker than to start another read. */

static bool check_starts(const SparseParts *parts, Span majors, const uint64_t *starts,
                         Error *error) {
    for (uint64_t i = 0; i < majors.count; i++)
        if (starts[i + 1] < starts[i] || starts[i + 1] > parts->values->shape.dims[0])
            return fail_on_lie(error,
                               "its offsets go backwards or past the end of its entries, at number "
                               "%" G_GUINT64_FORMAT,
                               majors.start + i + 1);
    return majors.start > 0 || starts[0] == 0 ||
           fail_on_lie(error, "its offsets do not start at 0");
}

uint64_t *sparse_read_starts(Job *job, const SparseParts *parts, Span majors, Error *error) {
    g_autofree uint64_t *starts = g_new(uint64_t, majors.count + 1);
    bool done =
        job_check(job, error) && array_read_range(job, parts->starts, majors.start,
                                                  majors.count + 1, (uint8_t *)starts, NULL, error);
    return done && check_starts(parts, majors, starts, error) ? g_steal_pointer(&starts) : NULL;
}

static bool fail_on_index(int64_t index, Error *error) {
    return fail_on_lie(error, "the index %" G_GINT64_FORMAT " is outside its shape", index);
}

static bool find_wide(const uint64_t *indices, size_t count, uint64_t length, Span hull,
                      Found *found, Error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= length)
            return fail_on_index((int64_t)indices[i], error);
        found->offsets[kept] = (uint32_t)i;
        found->minors[kept] = indices[i];
        kept += indices[i] - hull.start < hull.count;
    }
    found->count = kept;
    return true;
}

/* `indices` has room for a whole last group. A negative one reads as 2^31 or more. */
static bool find_narrow(uint32_t *indices, size_t count, uint64_t length, Span hull, Found *found,
                        Error *error) {
    uint32_t limit = (uint32_t)MIN(length, 2 * GIB);
    uint32_t start = (uint32_t)MIN(hull.start, limit);
    uint32_t width = (uint32_t)MIN(hull.count, limit - start);
    uint32_t *offsets = found->offsets;
    uint64_t *minors = found->minors;
    size_t kept = 0;
    for (size_t i = count; i % GROUP != 0; i++)
        indices[i] = indices[0];
    for (size_t first = 0; first < count; first += GROUP) {
        const uint32_t *group = indices + first;
        uint32_t notable = 0;
        for (size_t i = 0; i < GROUP; i++)
            notable |= -(uint32_t)(group[i] >= limit) | -(uint32_t)(group[i] - start < width);
        for (size_t i = first; notable && i < MIN(first + GROUP, count); i++) {
            uint32_t index = indices[i];
            if (index >= limit)
                return fail_on_index((int32_t)index, error);
            offsets[kept] = (uint32_t)i;
            minors[kept] = index;
            kept += index - start < width;
        }
    }
    found->count = kept;
    return true;
}

static void thin_out(Found *found, Span minors, const uint8_t *picked) {
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        uint64_t minor = found->minors[kept] = found->minors[i];
        found->offsets[kept] = found->offsets[i];
        kept += is_picked(picked, minor) &&
                (minors.step == 1 || (minor - minors.start) % minors.step == 0);
    }
    found->count = kept;
}

bool sparse_find(Job *job, const SparseParts *parts, Span entries, IndexSet wanted, Found *found,
                 Error *error) {
    Span minors = wanted.hull;
    size_t room = divide_up(entries.count, GROUP) * GROUP;
    size_t each = 3 * sizeof(uint64_t) + sizeof(uint32_t) + parts->values->type->size;
    uint64_t *indices = (uint64_t *)buffer_reserve(&found->room, room * each);
    found->first = entries.start;
    found->minors = indices + room;
    found->majors = found->minors + room;
    found->offsets = (uint32_t *)(found->majors + room);
    found->values = (uint8_t *)(found->offsets + room);
    uint64_t length = parts->shape.dims[!parts->major];
    Span hull = {minors.start, 1, minors.count ? span_last(minors) + 1 - minors.start : 0};
    if (!job_check(job, error) ||
        !array_read_range(job, parts->indices, entries.start, entries.count, (uint8_t *)indices,
                          NULL, error) ||
        !(parts->indices->type->size == sizeof(uint32_t)
              ? find_narrow((uint32_t *)indices, entries.count, length, hull, found, error)
              : find_wide(indices, entries.count, length, hull, found, error)))
        return false;
    if (wanted.bits || minors.step > 1)
        thin_out(found, minors, wanted.bits);
    return true;
}

bool sparse_complete(Job *job, const SparseParts *parts, uint64_t first_major,
                     const uint64_t *starts, Found *found, Error *error) {
    const uint32_t *offsets = found->offsets;
    for (size_t i = 0, line = 0; i < found->count; i++) {
        while (found->first + offsets[i] >= starts[line + 1])
            line++;
        found->majors[i] = first_major + line;
    }
    for (size_t first = 0, last = 0; first < found->count; first = ++last) {
        if (offsets[found->count - 1] - offsets[first] < found->count - first + BRIDGED_ENTRIES)
            last = found->count - 1;
        while (last + 1 < found->count && offsets[last + 1] - offsets[last] <= BRIDGED_ENTRIES)
            last++;
        if (!array_read_range(job, parts->values, found->first + offsets[first],
                              offsets[last] - offsets[first] + 1,
                              found->values + offsets[first] * parts->values->type->size, NULL,
                              error))
            return false;
    }
    return true;
}

bool sparse_scan(Job *job, const SparseParts *parts, Span majors, IndexSet minors, bool with_values,
                 FoundVisit *visit, void *context, Error *error) {
    uint64_t at_once = majors.step == 1 ? ENTRIES_AT_ONCE : 1;
    g_auto(Found) found = {0};
    for (uint64_t done = 0; done < majors.count; done += at_once) {
        Span some = {majors.start + done * majors.step, 1, MIN(majors.count - done, at_once)};
        g_autofree uint64_t *starts = sparse_read_starts(job, parts, some, error);
        if (!starts)
            return false;
        for (uint64_t entry = starts[0]; entry < starts[some.count]; entry += ENTRIES_AT_ONCE) {
            Span entries = {entry, 1, MIN(starts[some.count] - entry, ENTRIES_AT_ONCE)};
            size_t line = last_not_above(starts, some.count, entry);
            if (!sparse_find(job, parts, entries, minors, &found, error) ||
                (with_values &&
                 !sparse_complete(job, parts, some.start + line, starts + line, &found, error)) ||
                !visit(context, &found, error))
                return false;
        }
    }
    return true;
}
