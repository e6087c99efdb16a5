#include "h5mount/cache.h"

#include "h5mount/limits.h"
#include "h5mount/settings.h"
#include "heap.h"

#define FAILURE_MICROSECONDS (10 * G_USEC_PER_SEC)
#define ENTRY_OVERHEAD 256
#define RECORD_SLACK KIB
#define LOADING_ALLOWANCE (24 * MIB)
#define WORKING_ALLOWANCE (16 * MIB)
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

static uint64_t budget = 512 * MIB, set_aside;
atomic_uint_least64_t cache_held;
static atomic_uint_least64_t working;

/* The lock guards these, every Entry, and the table of every Cache. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t loaded = PTHREAD_COND_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static uint64_t use_count, reserved;
static Account accounts[CACHE_KIND_COUNT] = {
    [CACHE_RECORDS] = {.allowance = 12 * MIB},
    [CACHE_INDEXES] = {.allowance = 4 * MIB},
    [CACHE_CONTENTS] = {.allowance = 4 * MIB, .most_entries = 2048},
    [CACHE_COSTLY] = {.allowance = 12 * MIB},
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

static uint64_t used_by(CacheKind kind) {
    return accounts[kind].used + (kind == CACHE_COSTLY ? cache_held : 0);
}

static bool is_over_budget(void) {
    uint64_t total = excess(reserved, LOADING_ALLOWANCE) + excess(working, WORKING_ALLOWANCE);
    for (CacheKind kind = 0; kind < CACHE_KIND_COUNT; kind++)
        total += excess(used_by(kind), accounts[kind].allowance);
    return total + set_aside > budget;
}

static bool may_hold_memory(CacheKind kind) {
    return kind == CACHE_CONTENTS || kind == CACHE_COSTLY;
}

/* Evicting a large value that somebody holds would free nothing, and have it made twice. */
static bool is_pinned(const Entry *entry) {
    return entry->cache->kind >= CACHE_COSTLY && entry->value && entry->value->references > 1;
}

/* What an eviction is for. */
typedef enum {
    AFTER_LOAD, /* The last value of each kind stays, even if it exceeds the whole budget. */
    BEFORE_LOAD,
    FOR_HELD_MEMORY,
} Need;

static Entry *oldest_evictable(Need need) {
    Entry *oldest = NULL;
    for (CacheKind kind = 0; kind < CACHE_KIND_COUNT; kind++) {
        bool is_over = accounts[kind].used > accounts[kind].allowance;
        bool is_holder =
            may_hold_memory(kind) &&
            (need == FOR_HELD_MEMORY || used_by(CACHE_COSTLY) > accounts[CACHE_COSTLY].allowance);
        GList *place =
            is_holder || (is_over && need != FOR_HELD_MEMORY) ? accounts[kind].by_age.head : NULL;
        while (place && is_pinned(place->data))
            place = place->next;
        bool spares_newest = need == AFTER_LOAD || (need == BEFORE_LOAD && !is_over);
        Entry *entry = place && (place->next || !spares_newest) ? place->data : NULL;
        if (entry && (!oldest || entry->used_at < oldest->used_at))
            oldest = entry;
    }
    return oldest;
}

/* What a value kept alive shows only once it is freed, so they go one at a time. */
static bool evict_one(Need need, uint64_t most_held) {
    g_auto(Evicted) evicted = G_QUEUE_INIT;
    LOCKED(&lock);
    Entry *entry = (need == FOR_HELD_MEMORY ? cache_held > most_held : is_over_budget())
                       ? oldest_evictable(need)
                       : NULL;
    if (entry)
        evict(entry, &evicted);
    return entry;
}

static void make_room(Need need) {
    while (evict_one(need, 0))
        continue;
}

void cache_release_held(uint64_t most) {
    while (evict_one(FOR_HELD_MEMORY, most))
        continue;
}

void cache_make_room(uint64_t bytes) {
    make_room(BEFORE_LOAD);
    heap_expect(bytes, budget - set_aside);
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

static void settle(Entry *entry, void *value, const Error *error) {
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
}

void *cache_get(Job *job, Cache *cache, Key key, CacheLoader *load, void *context, Error *error) {
    void *value = NULL;
    Entry *entry = claim(job, cache, key, &value, error);
    if (!entry)
        return value;
    value = load(job, context, error);
    settle(entry, value, error);
    make_room(AFTER_LOAD);
    /* The bytes of a value are in use already, so even a large one is only a reason to look. */
    heap_expect(value ? MIN(((const Shared *)value)->bytes, MIB) : 0, budget - set_aside);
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

static void replace(Cache *cache, Key key, const void *value) {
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

void cache_put(Cache *cache, Key key, const void *value) {
    replace(cache, key, value);
    make_room(AFTER_LOAD);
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

static bool reserve(Job *job, uint64_t bytes, Error *error) {
    static uint64_t largest; /* of the reservations since there was last none */
    LOCKED(&lock);
    while (!can_reserve(bytes, MIN(largest, reserved)))
        if (!job_wait(job, &released, &lock, error))
            return false;
    largest = MAX(MIN(largest, reserved), bytes);
    reserved += bytes;
    return true;
}

bool budget_reserve(Job *job, uint64_t bytes, Error *error) {
    if (!reserve(job, bytes, error))
        return false;
    cache_make_room(bytes);
    return true;
}

void budget_release(uint64_t bytes) {
    LOCKED(&lock);
    g_assert(bytes <= reserved);
    reserved -= bytes;
    pthread_cond_broadcast(&released);
}

void budget_begin_work(uint64_t bytes) {
    if (atomic_fetch_add(&working, bytes) + bytes > WORKING_ALLOWANCE)
        cache_make_room(bytes);
}

void budget_end_work(uint64_t bytes) {
    working -= bytes;
}

void budget_set(uint64_t bytes) {
    budget = bytes;
}

void budget_set_aside(uint64_t bytes) {
    set_aside = bytes;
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
        total += used_by(kind);
    return total;
}
