/* Keeps many reads in flight on distant storage, by telling the kernel what a pass will come to. */
#pragma once

#include "stored.h"

/* False for a local disk, where the kernel's own reading ahead is enough. */
bool fetch_is_worthwhile(const Object *dataset);
/* Call it before `box` is read from the file, on behalf of `access`. It advises on the caller's own
 * thread, so it ends with the pass and can stall nobody else. A failure is left for the read. */
void fetch_ahead(Job *job, const Stored *stored, const Access *access, const Slab *box);
/* How many indices of one axis of the box to read between calls of fetch_ahead(). */
uint64_t fetch_pace(const Stored *stored, const Slab *box, unsigned axis);
