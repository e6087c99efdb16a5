/* The elements that one side of a virtual mapping picks, numbered in C order. */
#pragma once

#include "h5mount/description.h"

/* `length` indices along one axis: `block` of every `stride`, from `start`. */
typedef struct {
    uint64_t start, stride, block, length;
} Comb;

static inline bool comb_is_solid(Comb comb) {
    return comb.block >= comb.length;
}

static inline uint64_t comb_index(Comb comb, uint64_t number) {
    return comb.start + number / comb.block * comb.stride + number % comb.block;
}

/* How many of its indices lie below `index`. */
uint64_t comb_count_below(Comb comb, uint64_t index);

/* Part of a row. `first` counts elements of the bounding box. */
typedef struct {
    uint64_t first, length, number;
} Run;

/* The product of the combs or, if there are runs, those within the box that the combs give. */
typedef struct {
    unsigned rank;
    Comb *combs;
    size_t run_count;
    Run *runs;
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
