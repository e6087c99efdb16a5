/* The elements that one side of a virtual mapping picks, numbered in C order. */
#pragma once

#include "h5mount/description.h"

/* `length` indices along one axis: `block` of every `stride`, from `start`. */
typedef struct {
    uint64_t start, stride, block, length;
} AxisPick;

static inline bool axis_pick_is_solid(AxisPick pick) {
    return pick.block >= pick.length;
}

static inline uint64_t axis_pick_index(AxisPick pick, uint64_t number) {
    return pick.start + number / pick.block * pick.stride + number % pick.block;
}

/* How many of its indices lie below `index`. */
uint64_t axis_pick_count_below(AxisPick pick, uint64_t index);

/* Part of a row. `first` counts elements of the bounding box. */
typedef struct {
    uint64_t first, length, number;
} PickedRun;

/* The product of the axes or, if there are runs, those within the box that the axes give. */
typedef struct {
    unsigned rank;
    AxisPick *axes;
    size_t run_count;
    PickedRun *runs;
} Picks;

/* An unlimited axis gets the length UNLIMITED. `shape` is what "all" means. */
bool picks_init(Picks *picks, const Region *region, const Shape *shape, Error *error);
void picks_copy(Picks *copy, const Picks *picks);
void picks_clear(Picks *picks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picks, picks_clear)

/* Negative if there is none. */
int picks_unlimited_axis(const Picks *picks);
uint64_t picks_count(const Picks *picks);
/* Whether the element is picked, and then its number. `same` gets how many elements of its row,
 * from this one, are known to be alike in that. */
bool picks_number(const Picks *picks, const uint64_t *indices, uint64_t *number, uint64_t *same);
/* The reverse. Returns how many picked elements lie side by side from this one. */
uint64_t picks_indices(const Picks *picks, uint64_t number, uint64_t *indices);
