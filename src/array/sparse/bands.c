/* Reads a sparse matrix across its stored lines, from a cached transpose of its entries.
 *
 * This is a counting sort. The minor indices of the consumer's scope are grouped into buckets, and
 * its major indices into lanes, one for a thread. One pass makes the census, which says where each
 * lane's entries go in each bucket. A band is as many buckets as the cache has room for, and takes
 * one more pass to fill. Within a bucket, the major indices never fall. */
#include "../internal.h"
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"
#include "h5mount/share.h"
#include "h5mount/sort.h"
#include "sparse.h"

#define MOST_BUCKETS (32 * KIB)
#define MOST_SORTING_LANES 8
#define SCANNED_FOR_EACH 2 /* So many entries may be scanned for each element that is wanted. */
#define SPARE_PARTS 8      /* This part of the budget is left for blocks and pieces. */

typedef struct {
    Shared shared;
    unsigned shift; /* A bucket has 2^shift minor indices. */
    uint64_t bucket_count, lane_count;
    /* An entry is a key and a value. The key holds the major index, and below it the place of the
     * minor one in its bucket. */
    size_t key_size, entry_size;
    /* Row N has the first entry of lane N in each bucket, and the last row the end of each. */
    uint64_t *places;
} Census;
DEFINE_SHARED(Census)

typedef struct {
    Shared shared;
    Memory entries;
} Band;
DEFINE_SHARED(Band)

typedef struct {
    const SparseParts *parts;
    const Slab *scope;
    Key key;
    Census *census;
    Span buckets; /* of the band that is wanted */
    Band *band;   /* while it is filled */
} Sorting;

static Cache censuses = CACHE_INIT_AS("sparse censuses", CACHE_COSTLY);
static Cache bands = CACHE_INIT_AS("sparse bands", CACHE_BLOCKS);

static uint64_t *places_of(const Census *census, uint64_t lane) {
    return census->places + lane * census->bucket_count;
}

static uint64_t entries_in(const Census *census, Span buckets) {
    return places_of(census, census->lane_count)[span_last(buckets)] -
           census->places[buckets.start];
}

typedef struct {
    const Sorting *sorting;
    uint64_t *next;       /* for each bucket */
    const uint64_t *ends; /* the same */
} Lane;

/* The blocks that a pass reads are used once, so it claims no share for them. */
static bool scan_lane(Job *job, uint64_t number, Span minors, FoundVisit *visit, Lane *lane,
                      Error *error) {
    const Sorting *sorting = lane->sorting;
    Span majors = sorting->scope->axes[sorting->parts->major];
    uint64_t each = divide_up(majors.count, sorting->census->lane_count);
    uint64_t first = MIN(number * each, majors.count);
    majors =
        (Span){majors.start + first * majors.step, majors.step, MIN(each, majors.count - first)};
    Job own = *job;
    own.share = NULL;
    own.progress = NULL;
    return sparse_scan(&own, sorting->parts, majors, (IndexSet){minors, NULL}, sorting->band, visit,
                       lane, error);
}

static bool count_found(void *context, const Found *found, Error *error G_GNUC_UNUSED) {
    const Lane *lane = context;
    uint64_t start = lane->sorting->scope->axes[!lane->sorting->parts->major].start;
    unsigned shift = lane->sorting->census->shift;
    for (size_t i = 0; i < found->count; i++)
        lane->next[(found->minors[i] - start) >> shift]++;
    return true;
}

static bool count_lane(Job *job, void *context, uint64_t number, Error *error) {
    const Sorting *sorting = context;
    return scan_lane(job, number, sorting->scope->axes[!sorting->parts->major], count_found,
                     &(Lane){sorting, places_of(sorting->census, number), NULL}, error);
}

static void census_clear(void *self) {
    budget_free(((Census *)self)->places);
}

static void *take_census(Job *job, void *context, Error *error) {
    Sorting sorting = *(const Sorting *)context;
    const SparseParts *parts = sorting.parts;
    Span minors = sorting.scope->axes[!parts->major];
    g_autoptr(Census) census = sorting.census = shared_new(sizeof *census, census_clear);
    while ((span_last(minors) - minors.start) >> census->shift >= MOST_BUCKETS)
        census->shift++;
    census->bucket_count = ((span_last(minors) - minors.start) >> census->shift) + 1;
    census->lane_count = MIN(2 * scheduler_cores(), MOST_SORTING_LANES);
    census->key_size = parts->shape.dims[parts->major] << census->shift <= UINT32_MAX
                           ? sizeof(uint32_t)
                           : sizeof(uint64_t);
    census->entry_size = census->key_size + parts->values->type->size;
    uint64_t place_count = (census->lane_count + 1) * census->bucket_count;
    census->places = budget_new(job, place_count, sizeof(uint64_t), error);
    if (!census->places ||
        !scheduler_for_each(job, census->lane_count, count_lane, &sorting, error))
        return NULL;
    for (uint64_t bucket = 0, sum = 0; bucket < census->bucket_count; bucket++)
        for (uint64_t lane = 0; lane <= census->lane_count; lane++) {
            uint64_t count = places_of(census, lane)[bucket];
            places_of(census, lane)[bucket] = sum;
            sum += count;
        }
    return g_steal_pointer(&census);
}

static bool fail_on_change(Error *error) {
    return fail_on_lie(error, "its indices have changed");
}

static bool sort_found(void *context, const Found *found, Error *error) {
    const Lane *lane = context;
    const Sorting *sorting = lane->sorting;
    const Census census = *sorting->census;
    uint64_t start = sorting->scope->axes[!sorting->parts->major].start;
    uint64_t first = census.places[sorting->buckets.start];
    uint8_t *entries = sorting->band->entries.data;
    size_t size = census.entry_size - census.key_size;
    for (size_t i = 0; i < found->count; i++) {
        uint64_t bucket = (found->minors[i] - start) >> census.shift;
        uint64_t key = (found->majors[i] << census.shift) +
                       (found->minors[i] - start - (bucket << census.shift));
        if (lane->next[bucket] == lane->ends[bucket])
            return fail_on_change(error);
        uint8_t *out = entries + (lane->next[bucket]++ - first) * census.entry_size;
        const uint8_t *value = found->values + found->offsets[i] * size;
        /* Constant lengths make the commonest copies one instruction each. */
        out = census.key_size == sizeof key
                  ? mempcpy(out, &key, sizeof key)
                  : mempcpy(out, &(uint32_t){(uint32_t)key}, sizeof(uint32_t));
        if (size == sizeof(float))
            memcpy(out, value, sizeof(float));
        else
            memcpy(out, value, size);
    }
    return true;
}

static bool sort_lane(Job *job, void *context, uint64_t number, Error *error) {
    const Sorting *sorting = context;
    const Census *census = sorting->census;
    Span buckets = sorting->buckets;
    Span scope = sorting->scope->axes[!sorting->parts->major];
    Span minors = span_clip(scope, scope.start + (buckets.start << census->shift),
                            scope.start + ((span_last(buckets) + 1) << census->shift), NULL);
    g_autofree uint64_t *next =
        g_memdup2(places_of(census, number), census->bucket_count * sizeof *next);
    Lane lane = {sorting, next, places_of(census, number + 1)};
    return scan_lane(job, number, minors, sort_found, &lane, error) &&
           (memcmp(next + buckets.start, lane.ends + buckets.start, buckets.count * sizeof *next) ==
                0 ||
            fail_on_change(error));
}

static void band_clear(void *self) {
    memory_clear(&((Band *)self)->entries);
}

static Key band_key(const Sorting *sorting) {
    return key_with_bytes(sorting->key, &sorting->buckets, sizeof sorting->buckets);
}

static void *fill_band(Job *job, void *context, Error *error) {
    Sorting sorting = *(const Sorting *)context;
    uint64_t bytes = entries_in(sorting.census, sorting.buckets) * sorting.census->entry_size;
    g_auto(Room) room = {0};
    if (!room_take(job, &room, bytes, error))
        return NULL;
    g_autoptr(Band) band = sorting.band = shared_new(sizeof *band, band_clear);
    band->shared.bytes += bytes;
    memory_allocate(&band->entries, bytes);
    bool done = scheduler_for_each(job, sorting.census->lane_count, sort_lane, &sorting, error);
    return done ? g_steal_pointer(&band) : NULL;
}

/* If the entries do not all fit, two bands must: threads pass from one to the next at different
 * times. The count is 0 if the bucket alone is too large. */
static Span band_holding(const Census *census, uint64_t bucket, uint64_t budget) {
    uint64_t most = (budget - budget / SPARE_PARTS) / census->entry_size;
    Span band = {0, 1, census->bucket_count};
    if (entries_in(census, band) <= most)
        return band;
    const uint64_t *ends = places_of(census, census->lane_count);
    for (;; band.start += MAX(band.count, 1)) {
        uint64_t limit = census->places[band.start] + most / 2;
        band.count = ends[band.start] > limit
                         ? 0
                         : last_not_above(ends, census->bucket_count, limit) + 1 - band.start;
        if (bucket < band.start + MAX(band.count, 1))
            return band;
    }
}

static uint64_t key_at(const Census *census, const uint8_t *entry) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    if (census->key_size == sizeof narrow)
        memcpy(&narrow, entry, sizeof narrow);
    else
        memcpy(&wide, entry, sizeof wide);
    return narrow | wide;
}

static bool read_bucket(const Sorting *sorting, const Band *band, uint64_t bucket,
                        const Access *access, Error *error) {
    const Census census = *sorting->census;
    const SparseParts *parts = sorting->parts;
    Span majors = access->want.axes[parts->major];
    uint64_t first_minor = sorting->scope->axes[!parts->major].start + (bucket << census.shift);
    uint64_t count = entries_in(&census, (Span){bucket, 1, 1});
    const uint8_t *entries =
        (const uint8_t *)band->entries.data +
        (census.places[bucket] - census.places[sorting->buckets.start]) * census.entry_size;
    uint64_t low = 0;
    for (uint64_t high = count; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (key_at(&census, entries + middle * census.entry_size) >> census.shift < majors.start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count; low++) {
        const uint8_t *entry = entries + low * census.entry_size;
        uint64_t key = key_at(&census, entry);
        uint64_t major = key >> census.shift;
        if (major > span_last(majors))
            break;
        if (!sparse_place(parts, access, major, first_minor + key - (major << census.shift),
                          entry + census.key_size, error))
            return false;
    }
    return true;
}

static bool read_bands(Sorting *sorting, const Access *access, uint64_t budget, Error *error) {
    const Census *census = sorting->census;
    Span want = access->want.axes[!sorting->parts->major];
    uint64_t start = sorting->scope->axes[!sorting->parts->major].start;
    uint64_t last = (span_last(want) - start) >> census->shift;
    uint64_t bucket = (want.start - start) >> census->shift;
    /* To fill several bands for one read would take longer than one scan. */
    bool is_too_large =
        entries_in(census, (Span){bucket, 1, last + 1 - bucket}) > budget / census->entry_size;
    g_autoptr(Band) band = NULL;
    for (; bucket <= last; bucket++) {
        if (entries_in(census, (Span){bucket, 1, 1}) == 0)
            continue;
        if (!band || bucket > span_last(sorting->buckets)) {
            shared_unref(g_steal_pointer(&band));
            sorting->buckets = band_holding(census, bucket, budget);
            if (is_too_large || sorting->buckets.count == 0)
                return fail_as(error, CAUSE_TOO_LARGE, EIO, "its lines do not fit the cache");
            band = cache_get(access->job, &bands, band_key(sorting), fill_band, sorting, error);
        }
        if (!band || !read_bucket(sorting, band, bucket, access, error))
            return false;
    }
    return true;
}

static bool is_within(Span want, Span scope) {
    return (want.start - scope.start) % scope.step == 0 &&
           (want.count == 1 || want.step % scope.step == 0);
}

bool sparse_is_read_across(const Sparse *sparse, const Access *access) {
    const SparseParts *parts = &sparse->parts;
    const Span *want = access->want.axes;
    const Span *scope = access->scope.axes;
    unsigned minor = !parts->major;
    uint64_t entries_in_line = parts->values->shape.dims[0] / parts->shape.dims[parts->major];
    /* A job with an allowance has no time for a pass. */
    return !access->by_grain && !access->job->allowance && access->order[0] == minor &&
           want[minor].count < scope[minor].count &&
           want[minor].count < entries_in_line / SCANNED_FOR_EACH && is_within(want[0], scope[0]) &&
           is_within(want[1], scope[1]);
}

bool sparse_read_across(const Sparse *sparse, const Access *access, Error *error) {
    Job *job = access->job;
    Sorting sorting = {.parts = &sparse->parts,
                       .scope = &access->scope,
                       .key = key_with_bytes(key_with_number((Key){0}, sparse->serial),
                                             access->scope.axes, 2 * sizeof(Span))};
    g_autoptr(Census) census = sorting.census =
        cache_get(job, &censuses, sorting.key, take_census, &sorting, error);
    if (!census)
        return false;
    Demand claim = {.bytes = entries_in(census, (Span){0, 1, census->bucket_count}) *
                             census->entry_size};
    if (!share_enter(job, &claim, error))
        return false;
    bool done = read_bands(&sorting, access, claim.bytes, error);
    share_leave(job, &claim);
    return done;
}
