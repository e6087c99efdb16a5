/* All memory that grows with the input, other than blocks and pieces, comes from here. It counts
 * against `cache_size` from the moment it is taken until it is freed, whoever holds it by then. So
 * a cached value is charged for all that it keeps alive without having to know what that is.
 *
 * Suppose that the budget is 32 MiB, and that sixteen programs each want a picture of 16 MiB. The
 * first fits. The second does not, so cached values that hold such memory are dropped. If that is
 * not enough, it gets the turn, which lets one program at a time take more than there is. The
 * others wait, and so all finish, within the budget and the need of one. */
#pragma once

#include "h5mount/buffer.h"
#include "h5mount/job.h"

/* Counts memory that is allocated elsewhere, as in a hash table. Zero-initialise. */
typedef struct {
    uint64_t bytes;
} Room;

/* Waits until there is room for so many more bytes. It fails with a transient error if the job is
 * cancelled, or if programs that stand still hold all the memory. */
bool room_take(Job *job, Room *room, uint64_t bytes, Error *error);
/* Counts bytes that exist already, in place of those that it had. */
void room_set(Room *room, uint64_t bytes);
void room_clear(Room *room);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Room, room_clear)

/* As buffer_reserve(), after the same wait. From then on the buffer counts, however it grows. */
uint8_t *budget_buffer(Job *job, Buffer *buffer, uint64_t extra, Error *error);

/* Zeroed memory, after the same wait. */
void *budget_new(Job *job, uint64_t count, size_t size, Error *error);
/* It takes NULL. */
void budget_free(void *memory);

static inline void budget_free_at(void *variable) {
    budget_free(*(void **)variable);
}
/* As g_autofree. */
#define budgeted __attribute__((cleanup(budget_free_at)))
