#include "h5mount/cache.h"

#include "h5mount/limits.h"
#include "h5mount/settings.h"

#define FAILURE_MICROSECONDS (10 * G_USEC_PER_SEC)
#define ENTRY_OVERHEAD 256
#define RECORD_SLACK KIB
#define LOADING_ALLOWANCE (24 * MIB)
#define BUDGET_PARTS_FOR_PIECES 16

/* While it loads, it has neither a value nor a failure, and is in no queue. */
typedef struct {
    Key key;
    Cache *cache;
    GList place;
    uint64_t charge, used_at;
    Shared *value;
    Error *failure;
    int64_t expiry;
} Entry;

/* What one kind of value takes. Only the part above the allowance counts against the budget. */
typedef struct {
    uint64_t allowance, used;
    /* Small values take more memory than they are charged, so their number may be limited too. */
    unsigned most_entries;
    GQueue by_age;
} Account;

static uint64_t budget = 512 * MIB;

/* The lock guards these, every Entry, and the table of every Cache. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t loaded = PTHREAD_COND_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static uint64_t use_count, reserved;
static Account accounts[CACHE_KIND_COUNT] = {
    [CACHE_RECORDS] = {.allowance = 12 * MIB},
    [CACHE_CONTENTS] = {.allowance = 4 * MIB, .most_entries = 2048},
    [CACHE_COSTLY] = {.allowance = 16 * MIB},
    [CACHE_PIECES] = {.allowance = 20 * MIB, .most_entries = 8192},
};

/* Entries that have left their caches. Declare it before taking the lock, so that they are freed
 * after the lock is released: unmapping a block is slow, and clearing a value may use a cache. */
typedef GQueue Evicted;

static void evicted_clear(Evicted *evicted) {
    for (GList *place; (place = g_queue_pop_head_link(evicted));) {
        Entry *entry = place->data;
        shared_unref(entry->value);
        g_free(entry->failure);
        g_free(entry);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evicted, evicted_clear)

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
    *entry = (Entry){.key = key, .cache = cache, .place.data = entry};
    g_hash_table_insert(cache->entries, &entry->key, entry);
    return entry;
}

static void evict(Entry *entry, Evicted *evicted) {
    Account *account = &accounts[entry->cache->kind];
    if (!is_loading(entry))
        g_queue_unlink(&account->by_age, &entry->place);
    g_hash_table_remove(entry->cache->entries, &entry->key);
    account->used -= entry->charge;
    g_queue_push_tail_link(evicted, &entry->place);
}

static uint64_t excess(uint64_t used, uint64_t allowance) {
    return used - MIN(used, allowance);
}

static bool is_over_budget(void) {
    uint64_t total = excess(reserved, LOADING_ALLOWANCE);
    for (unsigned kind = 0; kind < CACHE_KIND_COUNT; kind++)
        total += excess(accounts[kind].used, accounts[kind].allowance);
    return total > budget;
}

/* Evicting a block or piece that somebody holds would free nothing, and have it made twice. */
static bool is_pinned(const Entry *entry) {
    CacheKind kind = entry->cache->kind;
    return (kind == CACHE_BLOCKS || kind == CACHE_PIECES) && entry->value &&
           entry->value->references > 1;
}

static Entry *oldest_evictable(bool spares_newest) {
    Entry *oldest = NULL;
    for (const Account *account = accounts; account < accounts + CACHE_KIND_COUNT; account++) {
        GList *place = account->used > account->allowance ? account->by_age.head : NULL;
        while (place && is_pinned(place->data))
            place = place->next;
        Entry *entry = place && (place->next || !spares_newest) ? place->data : NULL;
        if (entry && (!oldest || entry->used_at < oldest->used_at))
            oldest = entry;
    }
    return oldest;
}

/* With `spares_newest`, the last value of each kind stays even if it exceeds the whole budget. */
static void make_room(bool spares_newest, Evicted *evicted) {
    for (Entry *entry; is_over_budget() && (entry = oldest_evictable(spares_newest));)
        evict(entry, evicted);
}

static void admit(Entry *entry, Evicted *evicted) {
    CacheKind kind = entry->cache->kind;
    Account *account = &accounts[kind];
    entry->charge = (entry->value ? entry->value->bytes : sizeof(Error)) + ENTRY_OVERHEAD;
    /* A record is made of many small allocations, which take more than their sizes add up to. */
    if (kind == CACHE_RECORDS)
        entry->charge += MIN(entry->charge, RECORD_SLACK);
    /* A record larger than the budget is charged less, or the next small one would push it out. */
    if (kind != CACHE_PIECES && kind != CACHE_BLOCKS)
        entry->charge = MIN(entry->charge, (account->allowance + budget) / 4 * 3);
    entry->used_at = ++use_count;
    account->used += entry->charge;
    g_queue_push_tail_link(&account->by_age, &entry->place);
    if (account->most_entries > 0 && account->by_age.length > account->most_entries)
        evict(account->by_age.head->data, evicted);
    make_room(true, evicted);
}

static void *use(Entry *entry) {
    GQueue *by_age = &accounts[entry->cache->kind].by_age;
    g_queue_unlink(by_age, &entry->place);
    g_queue_push_tail_link(by_age, &entry->place);
    entry->used_at = ++use_count;
    return shared_ref(entry->value);
}

/* Returns the entry that the caller must load, or else NULL with a value or an error. */
static Entry *claim(Job *job, Cache *cache, Key key, void **value, Error *error) {
    g_auto(Evicted) evicted = G_QUEUE_INIT;
    LOCKED(&lock);
    Entry *entry = NULL;
    while (is_loading(entry = find(cache, key)))
        if (!job_wait(job, &loaded, &lock, error))
            return NULL;
    if (entry && entry->failure && g_get_monotonic_time() > entry->expiry)
        evict(g_steal_pointer(&entry), &evicted);
    if (!entry)
        return add(cache, key);
    if (entry->failure)
        *error = *entry->failure;
    *value = use(entry);
    return NULL;
}

void *cache_get(Job *job, Cache *cache, Key key, CacheLoader *load, void *context, Error *error) {
    void *value = NULL;
    Entry *entry = claim(job, cache, key, &value, error);
    if (!entry)
        return value;
    value = load(job, context, error);
    g_auto(Evicted) evicted = G_QUEUE_INIT;
    LOCKED(&lock);
    entry->value = shared_ref(value);
    if (!value && !is_transient(error)) {
        entry->failure = g_memdup2(error, sizeof *error);
        entry->expiry = g_get_monotonic_time() + FAILURE_MICROSECONDS;
    }
    if (is_loading(entry))
        evict(entry, &evicted);
    else
        admit(entry, &evicted);
    pthread_cond_broadcast(&loaded);
    return value;
}

void *cache_peek(Cache *cache, Key key) {
    LOCKED(&lock);
    Entry *entry = find(cache, key);
    return entry && entry->value ? use(entry) : NULL;
}

bool cache_is_loading(Cache *cache, Key key) {
    LOCKED(&lock);
    return is_loading(find(cache, key));
}

void cache_put(Cache *cache, Key key, const void *value) {
    g_auto(Evicted) evicted = G_QUEUE_INIT;
    LOCKED(&lock);
    Entry *entry = find(cache, key);
    if (is_loading(entry))
        return;
    if (entry)
        evict(entry, &evicted);
    entry = add(cache, key);
    entry->value = shared_ref(value);
    admit(entry, &evicted);
}

void cache_drop(Cache *cache, Key key) {
    g_auto(Evicted) evicted = G_QUEUE_INIT;
    LOCKED(&lock);
    Entry *entry = find(cache, key);
    if (entry && !is_loading(entry))
        evict(entry, &evicted);
}

/* Loads may take half of the budget between them. A small one need not wait behind a huge one,
 * which may be stuck on slow storage. */
static bool can_reserve(uint64_t bytes, uint64_t largest) {
    uint64_t total = reserved + bytes;
    return reserved == 0 || total <= LOADING_ALLOWANCE + budget / 2 ||
           total - largest <= LOADING_ALLOWANCE / 2;
}

bool budget_reserve(Job *job, uint64_t bytes, Error *error) {
    static uint64_t largest; /* of the reservations since there was last none */
    g_auto(Evicted) evicted = G_QUEUE_INIT;
    LOCKED(&lock);
    while (!can_reserve(bytes, MIN(largest, reserved)))
        if (!job_wait(job, &released, &lock, error))
            return false;
    largest = MAX(MIN(largest, reserved), bytes);
    reserved += bytes;
    make_room(false, &evicted);
    return true;
}

void budget_release(uint64_t bytes) {
    LOCKED(&lock);
    g_assert(bytes <= reserved);
    reserved -= bytes;
    pthread_cond_broadcast(&released);
}

void budget_set(uint64_t bytes) {
    budget = bytes;
}

uint64_t budget_total(void) {
    return budget;
}

uint64_t budget_for_pieces(void) {
    return accounts[CACHE_PIECES].allowance / 4 * 3 + budget / BUDGET_PARTS_FOR_PIECES;
}

uint64_t cache_bytes_used(void) {
    LOCKED(&lock);
    uint64_t total = 0;
    for (CacheKind kind = 0; kind < CACHE_KIND_COUNT; kind++)
        total += accounts[kind].used;
    return total;
}
