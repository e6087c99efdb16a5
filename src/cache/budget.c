#include "h5mount/budget.h"
#include "h5mount/shape.h"

#include "h5mount/cache.h"
#include "h5mount/limits.h"

#include <errno.h>
#include <stdalign.h>

#define NEVER_WAITING_BYTES (256 * KIB)
#define BESIDE_CACHE_BYTES (8 * MIB)
#define MOST_OVERDRAWN_BYTES (96 * MIB)
/* Between the calls of one program there are gaps, in which what it has made must stay cached. */
#define GAP_MICROSECONDS (G_USEC_PER_SEC / 10)
/* One that stands still may be waiting for its user, or for the very job that wants its turn. */
#define STILL_MICROSECONDS G_USEC_PER_SEC
#define STUCK_MICROSECONDS (10 * G_USEC_PER_SEC)

/* It makes the test for room and the taking of it one step. Nothing signals the condition, since a
 * buffer that is freed cannot, and job_wait() returns after a moment anyway. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

/* The other half of the budget is left to blocks. */
static uint64_t limit(void) {
    return budget_total() / 2 + BESIDE_CACHE_BYTES;
}

static bool may_take(const Job *job, uint64_t bytes) {
    uint64_t held = cache_held;
    if (bytes <= NEVER_WAITING_BYTES || held + bytes <= limit() || job_is_followed(job))
        return true;
    if (held > limit() &&
        (followed_stillness() < STILL_MICROSECONDS || held > budget_total() + MOST_OVERDRAWN_BYTES))
        return false;
    job_follow(job);
    return true;
}

static bool take_or_wait(Job *job, uint64_t bytes, bool *is_taken, Error *error) {
    LOCKED(&lock);
    if ((*is_taken = may_take(job, bytes))) {
        cache_held += bytes;
        return true;
    }

    if (followed_stillness() > STUCK_MICROSECONDS)
        return fail_as(error, CAUSE_TRANSIENT, ENOMEM,
                       "other open files hold all the memory; close them, or raise cache_size");
    return job_wait(job, &never, &lock, error);
}

bool room_take(Job *job, Room *room, uint64_t bytes, Error *error) {
    if (bytes > MAX_ELEMENTS)
        return fail(error, EIO, "the memory that it needs is past any limit");
    for (bool is_taken = false; !is_taken;) {
        if (bytes > NEVER_WAITING_BYTES &&
            (job_is_followed(job) || followed_stillness() > GAP_MICROSECONDS))
            cache_release_held(limit() - MIN(bytes, limit()));
        if (!take_or_wait(job, bytes, &is_taken, error))
            return false;
    }
    room->bytes += bytes;
    cache_make_room(bytes);
    return true;
}

void room_set(Room *room, uint64_t bytes) {
    cache_held += bytes - room->bytes;
    room->bytes = bytes;
}

void room_clear(Room *room) {
    room_set(room, 0);
}

uint8_t *budget_buffer(Job *job, Buffer *buffer, uint64_t extra, Error *error) {
    g_auto(Room) room = {0};
    if (buffer->capacity - buffer->length < extra && !room_take(job, &room, extra, error))
        return NULL;
    buffer_count_in(buffer, &cache_held);
    return buffer_reserve(buffer, extra);
}

typedef struct {
    alignas(max_align_t) Room room;
} Header;

void *budget_new(Job *job, uint64_t count, size_t size, Error *error) {
    Room room = {0};
    if (!room_take(job, &room, saturating_multiply(count, size), error))
        return NULL;
    /* A pointer to no bytes would lie past its allocation, which a leak checker takes for lost. */
    Header *header = g_try_malloc0(sizeof *header + MAX(room.bytes, 1));
    if (!header) {
        room_clear(&room);
        error_set(error, CAUSE_TRANSIENT, ENOMEM, "there is no memory for it");
        return NULL;
    }
    header->room = room;
    return header + 1;
}

void budget_free(void *memory) {
    Header *header = memory ? (Header *)memory - 1 : NULL;
    if (header)
        room_clear(&header->room);
    g_free(header);
}
