/* The loops for totals that have `small_sums`. */
#pragma once

#include "totals.h"

void small_sums_add(Totals *totals, const Run *run);
int64_t small_sum_at(const Totals *totals, uint64_t place);
