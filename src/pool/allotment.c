/* Between requests a reader keeps its window and as much again for decoding, since new pages cost
 * more than filling them. All readers together get a fixed amount for that, or a quarter of the
 * cache if that is more, however many they are. */
#include "allotment.h"

#include "h5mount/cache.h"
#include "h5mount/pool.h"

#define LEAST_WINDOW_BYTES (2 * MIB) /* It holds a block of small chunks. */
#define OWN_BYTES (6 * MIB)          /* of a reader that keeps nothing */
#define BESIDE_CACHE_BYTES (3 * reader_bytes(LEAST_WINDOW_BYTES))
#define CACHE_PARTS_FOR_READERS 4

static uint64_t reader_bytes(uint64_t window_bytes) {
    return OWN_BYTES + 2 * window_bytes;
}

static uint64_t bytes_for_readers(const Settings *settings) {
    return MAX(BESIDE_CACHE_BYTES, settings->cache_size / CACHE_PARTS_FOR_READERS);
}

uint64_t pool_default_readers(const Settings *settings) {
    return MIN(settings->cores + 1, bytes_for_readers(settings) / reader_bytes(LEAST_WINDOW_BYTES));
}

size_t allot_window(const Settings *settings) {
    uint64_t each = MAX(bytes_for_readers(settings) / settings->readers, OWN_BYTES);
    uint64_t window = CLAMP((each - OWN_BYTES) / 2, LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES);
    uint64_t all = MIN(settings->readers * reader_bytes(window), bytes_for_readers(settings));
    budget_set_aside(all - MIN(all, BESIDE_CACHE_BYTES));
    return window;
}
