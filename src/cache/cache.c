#include "h5mount/cache.h"

#define FAILURE_MICROSECONDS (10 * G_USEC_PER_SEC)
#define ENTRY_OVERHEAD 128

/* While it loads, it has neither a value nor a failure, and is not in the queue. */
typedef struct {
    Key key;
    GList place;
    uint64_t charge;
    Shared *value;
    Error *failure;
    int64_t expiry;
} Entry;

static bool is_loading(const Entry *entry) {
    return entry && !entry->value && !entry->failure;
}

static Entry *find(Cache *cache, Key key) {
    if (!cache->entries)
        cache->entries = key_table_new();
    return g_hash_table_lookup(cache->entries, &key);
}

static Entry *add(Cache *cache, Key key) {
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.key = key, .place.data = entry};
    g_hash_table_insert(cache->entries, &entry->key, entry);
    return entry;
}

/* Clearing a value must not use this same cache. */
static void evict(Cache *cache, Entry *entry) {
    if (!is_loading(entry))
        g_queue_unlink(&cache->by_age, &entry->place);
    g_hash_table_remove(cache->entries, &entry->key);
    cache->used -= entry->charge;
    shared_unref(entry->value);
    g_free(entry->failure);
    g_free(entry);
}

/* A value larger than the budget is charged less, so that it stays while it is in use. */
static void admit(Cache *cache, Entry *entry) {
    uint64_t bytes = entry->value ? entry->value->bytes : sizeof(Error);
    entry->charge =
        bytes + ENTRY_OVERHEAD > cache->budget ? cache->budget / 4 * 3 : bytes + ENTRY_OVERHEAD;
    while (cache->by_age.head && (cache->used + entry->charge > cache->budget ||
                                  cache->by_age.length >= cache->most_entries))
        evict(cache, cache->by_age.head->data);
    cache->used += entry->charge;
    g_queue_push_tail_link(&cache->by_age, &entry->place);
}

static void *use(Cache *cache, Entry *entry) {
    g_queue_unlink(&cache->by_age, &entry->place);
    g_queue_push_tail_link(&cache->by_age, &entry->place);
    return shared_ref(entry->value);
}

/* Returns the entry that the caller must load, or else NULL with a value or an error. */
static Entry *claim(Job *job, Cache *cache, Key key, void **value, Error *error) {
    LOCKED(&cache->lock);
    Entry *entry = NULL;
    while (is_loading(entry = find(cache, key)))
        if (!job_wait(job, &cache->loaded, &cache->lock, error))
            return NULL;
    if (entry && entry->failure && g_get_monotonic_time() > entry->expiry)
        evict(cache, g_steal_pointer(&entry));
    if (!entry)
        return add(cache, key);
    if (entry->failure)
        *error = *entry->failure;
    *value = use(cache, entry);
    return NULL;
}

void *cache_get(Job *job, Cache *cache, Key key, CacheLoader *load, void *context, Error *error) {
    void *value = NULL;
    Entry *entry = claim(job, cache, key, &value, error);
    if (!entry)
        return value;
    value = load(job, context, error);
    LOCKED(&cache->lock);
    entry->value = shared_ref(value);
    if (!value && error->cause != CAUSE_TRANSIENT) {
        entry->failure = g_memdup2(error, sizeof *error);
        entry->expiry = g_get_monotonic_time() + FAILURE_MICROSECONDS;
    }
    if (is_loading(entry))
        evict(cache, entry);
    else
        admit(cache, entry);
    pthread_cond_broadcast(&cache->loaded);
    return value;
}

void *cache_peek(Cache *cache, Key key) {
    LOCKED(&cache->lock);
    Entry *entry = find(cache, key);
    return entry && entry->value ? use(cache, entry) : NULL;
}

bool cache_is_loading(Cache *cache, Key key) {
    LOCKED(&cache->lock);
    return is_loading(find(cache, key));
}

void cache_put(Cache *cache, Key key, const void *value) {
    LOCKED(&cache->lock);
    Entry *entry = find(cache, key);
    if (is_loading(entry))
        return;
    if (entry)
        evict(cache, entry);
    entry = add(cache, key);
    entry->value = shared_ref(value);
    admit(cache, entry);
}

void cache_drop(Cache *cache, Key key) {
    LOCKED(&cache->lock);
    Entry *entry = find(cache, key);
    if (entry && !is_loading(entry))
        evict(cache, entry);
}
