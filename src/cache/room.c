/* A room is an empty block that claims to be large. It cannot be evicted while it is referred to.
 */
#include "h5mount/cache.h"

static Cache rooms = CACHE_INIT_AS("room for work in hand", CACHE_BLOCKS);

static Key key_of(const Room *room) {
    return key_with_number((Key){0}, (uintptr_t)room);
}

void room_set(Room *room, uint64_t bytes) {
    room_clear(room);
    room->block = shared_new(sizeof(Shared), NULL);
    room->block->bytes = room->bytes = bytes;
    cache_put(&rooms, key_of(room), room->block);
}

void room_clear(Room *room) {
    if (room->block)
        cache_drop(&rooms, key_of(room));
    shared_unref(room->block);
    *room = (Room){0};
}
