/* Describes the members of a group many to a request, for those who go through them all. */
#include "describe.h"
#include "h5mount/cache.h"
#include "h5mount/message.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"

#define BATCHES_AHEAD 4
#define MISSES_OF_A_WALK 4

typedef struct {
    Shared shared;
    size_t count;
    Object *objects[]; /* NULL for all but hard links */
} DescribedBatch;
DEFINE_SHARED(DescribedBatch)

/* A join goes through its members again, so as many are kept as a small part of the budget holds.
 */
#define LEAST_KEPT_OBJECTS 8192
#define BUDGET_FOR_KEPT_OBJECT (8 * KIB)

typedef struct {
    const Listing *listing;
    size_t number;
} BatchLoad;

static Cache batches = CACHE_INIT("batches");

static void batch_clear(void *self) {
    DescribedBatch *batch = self;
    for (size_t i = 0; i < batch->count; i++)
        shared_unref(batch->objects[i]);
}

static Key batch_key(const Listing *listing, size_t number) {
    return key_with_number(object_key(listing->file, listing->address), number);
}

static void *load_batch(Job *job, void *context, Error *error) {
    const BatchLoad *load = context;
    const Link *links = load->listing->links + load->number * MAX_DESCRIBED;
    size_t count = MIN(load->listing->count - load->number * MAX_DESCRIBED, MAX_DESCRIBED);
    uint64_t addresses[MAX_DESCRIBED];
    Object *objects[MAX_DESCRIBED] = {0};
    /* A walk through a huge group would otherwise fill the cache with what it has passed. */
    size_t kept = MAX(LEAST_KEPT_OBJECTS, budget_total() / BUDGET_FOR_KEPT_OBJECT) / MAX_DESCRIBED;
    if (load->number >= kept)
        cache_drop(&batches, batch_key(load->listing, load->number - kept));
    size_t hard = 0;
    for (size_t i = 0; i < count; i++)
        if (links[i].kind == LINK_HARD)
            addresses[hard++] = links[i].address;
    if (hard > 0 &&
        !objects_describe(job, load->listing->file, addresses, hard, NULL, objects, error))
        return NULL;
    DescribedBatch *batch = shared_new(sizeof *batch + count * sizeof(Object *), batch_clear);
    batch->count = count;
    for (size_t i = 0, taken = 0; i < count; i++)
        if (taken < hard && links[i].kind == LINK_HARD) {
            batch->objects[i] = objects[taken++];
            batch->shared.bytes += batch->objects[i]->shared.bytes;
        }
    return batch;
}

/* If it fails, each object is described by itself, so that one cannot harm its siblings. */
static void fetch(Job *job, void *listing, uint64_t number) {
    Error ignored;
    shared_unref(cache_get(job, &batches, batch_key(listing, number), load_batch,
                           &(BatchLoad){listing, number}, &ignored));
}

void listing_prepare(Job *job, const Listing *listing, size_t position) {
    size_t number = position / MAX_DESCRIBED;
    if (position % MAX_DESCRIBED == 0)
        for (size_t ahead = number == 0 ? 1 : BATCHES_AHEAD;
             ahead <= BATCHES_AHEAD && (number + ahead) * MAX_DESCRIBED < listing->count; ahead++)
            scheduler_add(job, WORK_DESCRIBE, fetch, (void *)listing, number + ahead);
    fetch(job, (void *)listing, number);
}

/* One who asks for neighbours by name, as a join does, is going through them all too. One who jumps
 * about would pay for a whole batch each time. */
static bool note_miss(Listing *listing, size_t number) {
    if (atomic_exchange(&listing->missed_batch, number) != number)
        listing->miss_count = 0;
    return listing->count > MAX_DESCRIBED &&
           atomic_fetch_add(&listing->miss_count, 1) + 1 >= MISSES_OF_A_WALK;
}

Object *listing_object(Job *job, const Listing *listing, const Link *link, Error *error) {
    size_t position = (size_t)(link - listing->links);
    size_t number = position / MAX_DESCRIBED;
    g_autoptr(DescribedBatch) batch = cache_peek(&batches, batch_key(listing, number));
    Object *alone = batch ? NULL : object_peek(listing->file, link->address);
    if (alone)
        return alone;
    if (!batch && note_miss((Listing *)listing, number)) {
        fetch(job, (void *)listing, number);
        batch = cache_peek(&batches, batch_key(listing, number));
    }
    /* A SWMR writer can make two loads of one listing differ. */
    Object *object = batch && position % MAX_DESCRIBED < batch->count
                         ? batch->objects[position % MAX_DESCRIBED]
                         : NULL;
    if (object && object->description.address == link->address)
        return shared_ref(object);
    return object_get(job, listing->file, link->address, error);
}
