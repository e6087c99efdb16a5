#include "activity.h"

#include "h5mount/lock.h"
#include "h5mount/session.h"

static _Atomic int64_t last_use;
/* It guards `handles`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *handles;

void activity_note(void) {
    last_use = g_get_monotonic_time();
}

uint64_t handle_add(void *open) {
    LOCKED(&lock);
    if (!handles)
        handles = g_hash_table_new(NULL, NULL);
    g_hash_table_add(handles, open);
    return (uintptr_t)open;
}

void *handle_remove(uint64_t handle) {
    LOCKED(&lock);
    activity_note();
    g_hash_table_remove(handles, (void *)(uintptr_t)handle);
    return (void *)(uintptr_t)handle;
}

int64_t session_idle_microseconds(void) {
    LOCKED(&lock);
    return handles && g_hash_table_size(handles) > 0 ? 0 : g_get_monotonic_time() - last_use;
}
