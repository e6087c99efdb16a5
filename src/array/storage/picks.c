#include "picks.h"

#include <errno.h>

#define MAX_RUNS (4 * MIB)

uint64_t axis_pick_count_below(AxisPick pick, uint64_t index) {
    if (index <= pick.start)
        return 0;
    index -= pick.start;
    return MIN(index / pick.stride * pick.block + MIN(index % pick.stride, pick.block),
               pick.length);
}

/* A solid pick is one block that never ends, so that it can be given any length. */
static AxisPick solid(uint64_t start, uint64_t length) {
    return (AxisPick){start, UNLIMITED, UNLIMITED, length};
}

static AxisPick axis_pick_of(Pattern pattern) {
    uint64_t length = saturating_multiply(pattern.count, pattern.block);
    if (pattern.count == 1 || pattern.stride == pattern.block)
        return solid(pattern.start, length);
    return (AxisPick){pattern.start, pattern.stride, pattern.block, length};
}

static uint64_t offset_in_box(const Picks *picks, const uint64_t *indices) {
    uint64_t offset = 0;
    for (unsigned axis = 0; axis < picks->rank; axis++)
        offset = offset * picks->axes[axis].length + indices[axis] - picks->axes[axis].start;
    return offset;
}

static int compare_runs(const void *a, const void *b) {
    uint64_t left = ((const PickedRun *)a)->first;
    uint64_t right = ((const PickedRun *)b)->first;
    return (left > right) - (left < right);
}

static void add_runs(Picks *picks, const Pattern *box) {
    uint64_t counts[MAX_RANK];
    uint64_t position[MAX_RANK] = {0};
    uint64_t indices[MAX_RANK] = {0};
    unsigned last = picks->rank - 1;
    for (unsigned axis = 0; axis < last; axis++)
        counts[axis] = box[axis].block;
    do {
        for (unsigned axis = 0; axis < picks->rank; axis++)
            indices[axis] = box[axis].start + position[axis];
        picks->runs[picks->run_count++] =
            (PickedRun){offset_in_box(picks, indices), box[last].block, 0};
    } while (position_next(position, counts, last));
}

static bool init_runs(Picks *picks, const Region *region, Error *error) {
    unsigned rank = picks->rank;
    uint64_t rows = 0;
    for (size_t i = 0; i < region->box_count; i++) {
        const Pattern *box = region->patterns + i * rank;
        uint64_t box_rows = 1;
        for (unsigned axis = 0; axis < rank; axis++) {
            AxisPick bounds = picks->axes[axis];
            uint64_t start = MIN(bounds.start, box[axis].start);
            uint64_t end = MAX(bounds.start + bounds.length, box[axis].start + box[axis].block);
            picks->axes[axis] = solid(start, end - start);
            box_rows = saturating_multiply(box_rows, axis + 1 < rank ? box[axis].block : 1);
        }
        rows = saturating_add(rows, box_rows);
    }
    if (rows > MAX_RUNS || picks_count(picks) > MAX_ELEMENTS)
        return fail(error, EIO, "an irregular virtual mapping is past the limit of %d rows",
                    (int)MAX_RUNS);
    picks->runs = g_new(PickedRun, rows);
    for (size_t i = 0; i < region->box_count; i++)
        add_runs(picks, region->patterns + i * rank);
    qsort(picks->runs, rows, sizeof(PickedRun), compare_runs);
    for (size_t i = 1; i < rows; i++)
        picks->runs[i].number = picks->runs[i - 1].number + picks->runs[i - 1].length;
    return true;
}

bool picks_init(Picks *picks, const Region *region, const Shape *shape, Error *error) {
    *picks = (Picks){.rank = region->all ? shape->rank : region->rank};
    picks->axes = g_new0(AxisPick, picks->rank);
    for (unsigned axis = 0; axis < picks->rank; axis++)
        picks->axes[axis] =
            region->all ? solid(0, shape->dims[axis]) : axis_pick_of(region->patterns[axis]);
    return region->all || region->box_count == 1 || init_runs(picks, region, error);
}

void picks_copy(Picks *copy, const Picks *picks) {
    *copy = *picks;
    copy->axes = g_memdup2(picks->axes, picks->rank * sizeof(AxisPick));
    copy->runs = g_memdup2(picks->runs, picks->run_count * sizeof(PickedRun));
}

void picks_clear(Picks *picks) {
    g_free(picks->axes);
    g_free(picks->runs);
    *picks = (Picks){0};
}

int picks_unlimited_axis(const Picks *picks) {
    for (unsigned axis = 0; axis < picks->rank; axis++)
        if (picks->axes[axis].length == UNLIMITED)
            return (int)axis;
    return -1;
}

uint64_t picks_count(const Picks *picks) {
    if (picks->run_count > 0)
        return picks->runs[picks->run_count - 1].number + picks->runs[picks->run_count - 1].length;
    uint64_t count = 1;
    for (unsigned axis = 0; axis < picks->rank; axis++)
        count = saturating_multiply(count, picks->axes[axis].length);
    return count;
}

/* The last run that starts at or before a value, or else the first. */
static const PickedRun *find_run(const Picks *picks, uint64_t value, bool by_number) {
    size_t low = 0;
    size_t high = picks->run_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if ((by_number ? picks->runs[middle].number : picks->runs[middle].first) <= value)
            low = middle;
        else
            high = middle;
    }
    return &picks->runs[low];
}

static uint64_t side_by_side(AxisPick pick, uint64_t number) {
    return MIN(pick.block - number % pick.block, pick.length - number);
}

bool picks_number(const Picks *picks, const uint64_t *indices, uint64_t *number, uint64_t *same) {
    *number = 0;
    *same = 1;
    for (unsigned axis = 0; axis < picks->rank; axis++) {
        AxisPick pick = picks->axes[axis];
        uint64_t below = axis_pick_count_below(pick, indices[axis]);
        if (below == pick.length || axis_pick_index(pick, below) != indices[axis]) {
            bool resumes = axis + 1 == picks->rank && below < pick.length;
            *same = resumes ? axis_pick_index(pick, below) - indices[axis] : UNLIMITED;
            return false;
        }
        *number = *number * pick.length + below;
        *same = side_by_side(pick, below);
    }
    if (picks->run_count == 0)
        return true;
    uint64_t offset = *number;
    const PickedRun *run = find_run(picks, offset, false);
    if (offset >= run->first && offset - run->first < run->length) {
        *number = run->number + offset - run->first;
        *same = run->length - (offset - run->first);
        return true;
    }
    run += offset >= run->first;
    *same = run < picks->runs + picks->run_count ? run->first - offset : UNLIMITED;
    return false;
}

uint64_t picks_indices(const Picks *picks, uint64_t number, uint64_t *indices) {
    uint64_t together = picks->rank > 0 ? UNLIMITED : 1;
    if (picks->run_count > 0) {
        const PickedRun *run = find_run(picks, number, true);
        together = run->length - (number - run->number);
        number = run->first + number - run->number;
    }
    for (unsigned axis = picks->rank; axis-- > 0;) {
        AxisPick pick = picks->axes[axis];
        indices[axis] = axis_pick_index(pick, number % pick.length);
        if (axis + 1 == picks->rank)
            together = MIN(together, side_by_side(pick, number % pick.length));
        number /= pick.length;
    }
    return together;
}
