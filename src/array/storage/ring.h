/* A long pass through a dataset that does not fit the cache would fill it with blocks that nobody
 * comes back to, push out what others use, and pay a page fault for all of that memory. So it drops
 * its own blocks a little way behind itself, and the next ones reuse their memory. */
#pragma once

#include "h5mount/cache.h"
#include "stored.h"

typedef struct Ring Ring;
DEFINE_SHARED(Ring)

/* That of the job's pass, or NULL if its blocks are to be cached as usual. `band_bytes` is what it
 * keeps coming back to. */
Ring *ring_of(const Stored *stored, const Access *access, uint64_t band_bytes);
/* Notes a block that the pass has loaded into the cache, and drops the oldest. */
void ring_add(Ring *ring, Cache *cache, Key key, const Slab *block, uint64_t bytes);
/* Whether the block may have been used and dropped already, so that it is not worth loading ahead.
 */
bool ring_has_passed(Ring *ring, const Slab *block);
