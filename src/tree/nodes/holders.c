#include "holders.h"

#include "h5mount/budget.h"
#include "h5mount/settings.h"

#define HOLDER_BYTES 64

/* It guards `holders` and `room`. There are only a few for each store, whose number is limited. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *holders;
static Room room;
static atomic_bool has_any;

Key key_of_name(const Node *directory, const char *name) {
    Key key = key_with_text(directory->mount->key, name);
    for (; directory->parent; directory = directory->parent)
        key = key_with_text(key, directory->name);
    return key;
}

static Key key_for(const Job *job, const Node *directory, const char *name) {
    return key_with_key(key_of_name(directory, name), caller_key(job->caller ?: &(Caller){0}));
}

void holders_note(const Job *job, const Node *store) {
    for (const Node *holder = store->parent; holder->parent; holder = holder->parent) {
        Key key = key_for(job, holder->parent, holder->name);
        LOCKED(&lock);
        holders = holders ?: key_table_new();
        if (g_hash_table_contains(holders, &key))
            return;
        g_hash_table_add(holders, g_memdup2(&key, sizeof key));
        room_set(&room, room.bytes + HOLDER_BYTES);
        has_any = true;
    }
}

bool holders_have(const Job *job, const Node *directory, const char *name) {
    if (!has_any)
        return false;
    Key key = key_for(job, directory, name);
    LOCKED(&lock);
    return g_hash_table_contains(holders, &key);
}
