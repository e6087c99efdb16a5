/* What each store has shown since the mount began. A reader opens the metadata once and the chunks
 * later, so a new version is admitted only if every chunk's name still means the same coordinates.
 *
 * This is the one thing that cannot be made again, so it is no cache. It keeps a few words for each
 * array: its grid, its shape, and keys for its form and for the values of a coordinate. */
#include "h5mount/cache.h"
#include "store.h"

#define SHARE_OF_BUDGET 4
#define ENTRY_OVERHEAD 96
#define VALUES_AT_EACH_END (4 * MIB) /* of a coordinate that is too long to be compared whole */

typedef struct {
    Key form;   /* its type, units, packing, and the names and origins of its axes */
    Key values; /* of a coordinate that could be read; or zero */
    Key seams;
    unsigned seam_count;
    unsigned rank;
    uint64_t numbers[]; /* its shape, and then that of a chunk */
} Entry;

struct Ledger {
    Key key;
    Key latest;
    GHashTable *entries; /* by path */
    char *breach;        /* why no version will be admitted any more, or NULL */
    bool is_held;        /* Only its holder may change `entries` and `breach`. */
};

/* It guards `ledgers`, `room`, and the fields of each ledger. None is ever freed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static GHashTable *ledgers;
static Room room;

/* A join has only what its caller may read. */
static Key key_for(const Job *job, Key name) {
    return key_with_key(name, caller_key(job->caller ?: &(Caller){0}));
}

static Ledger *find(Key key) {
    return ledgers ? g_hash_table_lookup(ledgers, &key) : NULL;
}

Key ledger_latest(const Job *job, Key name) {
    LOCKED(&lock);
    const Ledger *ledger = find(key_for(job, name));
    return ledger && !ledger->breach ? ledger->latest : (Key){0};
}

bool store_has_shown(const Job *job, Key name, const char *path) {
    LOCKED(&lock);
    const Ledger *ledger = find(key_for(job, name));
    return ledger && g_hash_table_contains(ledger->entries, path);
}

Ledger *ledger_hold(Job *job, Key name, Error *error) {
    Key key = key_for(job, name);
    LOCKED(&lock);
    ledgers = ledgers ?: key_table_new();
    Ledger *ledger = find(key);
    if (!ledger && room.bytes > budget_total() / SHARE_OF_BUDGET)
        return fail_null(error, EIO,
                         "so many Zarr stores have been opened that their axes fill a quarter of "
                         "cache_size; mount again");
    if (!ledger) {
        ledger = g_new0(Ledger, 1);
        ledger->key = key;
        ledger->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(ledgers, &ledger->key, ledger);
        room_set(&room, room.bytes + sizeof *ledger + 3 * (uint64_t)ENTRY_OVERHEAD);
    }
    while (ledger->is_held)
        if (!job_wait(job, &released, &lock, error))
            return NULL;
    ledger->is_held = true;
    return ledger;
}

void ledger_release(Ledger *ledger) {
    LOCKED(&lock);
    ledger->is_held = false;
    pthread_cond_broadcast(&released);
}

static Key form_of(const Part *part) {
    if (!part->meant)
        return (Key){0};
    const Encoded *encoded = &part->encoded;
    Key key =
        key_with_text(key_with_text(part->decoding, encoded->dtype), encoded->time_units ?: "");
    key = key_with_text(key, encoded->calendar ?: "");
    for (unsigned axis = 0; axis < part->axis_names->len; axis++)
        key = key_with_text(key, part->axis_names->pdata[axis]);
    /* The last ten rows of a dataset are other rows once it has grown. */
    for (unsigned i = 0; i < part->meant->origin_rank; i++)
        key = key_with_number(key, part->meant->origins[i].start);
    return key;
}

static Key seams_key(const Part *part, unsigned count) {
    return count > 0 ? key_with_bytes((Key){0}, part->seams->data, count * sizeof(Key)) : (Key){0};
}

/* Of the values that lie within `dims`. */
static bool key_of_values(Job *job, const Part *part, const uint64_t *dims, Key *key,
                          Error *error) {
    Slab box = {.rank = part->meant->shape.rank};
    bool keep[MAX_RANK];
    for (unsigned axis = 0; axis < box.rank; axis++) {
        box.axes[axis] = (Span){0, 1, dims[axis]};
        keep[axis] = true;
    }
    g_autoptr(Array) values = array_slice(part->encoded.values, &box, keep);
    uint64_t total = slab_elements(&box);
    uint64_t batch = MAX(PIECE_BYTES / values->type->size, 1);
    Key sum = key_with_number((Key){0}, total);
    for (uint64_t first = 0; first < total; first += batch) {
        if (first >= VALUES_AT_EACH_END && total - first > VALUES_AT_EACH_END)
            first = total - VALUES_AT_EACH_END;
        Range range = {first, MIN(batch, total - first)};
        g_auto(Loaded) loaded = {0};
        if (!job_check(job, error) || !loaded_read(job, values, range, &loaded, error))
            return fail_within(error, "%s", part->path);
        sum = key_with_bytes(sum, loaded.data.data, range.count * values->type->size);
    }
    *key = sum;
    return true;
}

/* Sets `change` unless the part is the entry's, or has only grown. `part` may be NULL. */
static bool compare(Job *job, const Entry *entry, const Part *part, const char **change,
                    Error *error) {
    bool has_values = !key_equal(entry->values, (Key){0});
    if (!part) {
        *change = has_values ? "is gone" : NULL;
        return true;
    }
    if (!key_equal(entry->form, form_of(part))) {
        *change = "has another type, unit or scale, or other axes";
        return true;
    }
    for (unsigned axis = 0; axis < entry->rank; axis++)
        if (part->meant->shape.dims[axis] < entry->numbers[axis])
            *change = "has become shorter";
    if (part->seams && (part->seams->len < entry->seam_count ||
                        !key_equal(entry->seams, seams_key(part, entry->seam_count))))
        *change = "has other members before its end";
    Key values = entry->values;
    if (!*change && has_values && !key_of_values(job, part, entry->numbers, &values, error))
        return false;
    if (!key_equal(values, entry->values))
        *change = "has other values before its end";
    return true;
}

static bool check(Job *job, Ledger *ledger, const Store *store, Error *error) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->entries);
    for (void *path = NULL, *entry = NULL;
         !ledger->breach && g_hash_table_iter_next(&each, &path, &entry);) {
        const char *change = NULL;
        if (!compare(job, entry, g_hash_table_lookup(store->by_path, path), &change, error))
            return false;
        LOCKED(&lock);
        if (change)
            ledger->breach = g_strdup_printf("%s %s", (char *)path, change);
    }
    return !ledger->breach ||
           fail(error, EIO,
                "since this Zarr store was first opened, %s, so its chunks would be misplaced; it "
                "fails until the next mount",
                ledger->breach);
}

static size_t entry_bytes(unsigned rank) {
    return sizeof(Entry) + 2 * sizeof(uint64_t) * rank;
}

/* The part takes the grid that it has been shown with. */
static Entry *entry_of(Job *job, const Entry *earlier, Part *part, Error *error) {
    unsigned rank = part->chunk.rank;
    Key values = {0};
    if (part->is_coordinate && !key_of_values(job, part, part->meant->shape.dims, &values, error) &&
        is_transient(error))
        return NULL;
    if (earlier)
        memcpy(part->chunk.dims, earlier->numbers + rank, rank * sizeof(uint64_t));
    /* Bounded by MAX_RANK. */
    Entry *entry = g_malloc(entry_bytes(rank));
    unsigned seam_count = part->seams ? part->seams->len : 0;
    *entry = (Entry){form_of(part), values, seams_key(part, seam_count), seam_count, rank};
    for (unsigned axis = 0; axis < rank; axis++) {
        entry->numbers[axis] = part->meant->shape.dims[axis];
        entry->numbers[rank + axis] = part->chunk.dims[axis];
    }
    return entry;
}

static bool enter(Job *job, Ledger *ledger, Store *store, Error *error) {
    for (unsigned i = 0; i < store->parts->len; i++) {
        Part *part = store->parts->pdata[i];
        Entry *entry = entry_of(job, g_hash_table_lookup(ledger->entries, part->path), part, error);
        if (!entry)
            return false;
        LOCKED(&lock);
        if (g_hash_table_insert(ledger->entries, g_strdup(part->path), entry))
            room_set(&room,
                     room.bytes + entry_bytes(entry->rank) + strlen(part->path) + ENTRY_OVERHEAD);
    }
    LOCKED(&lock);
    ledger->latest = store->version;
    return true;
}

bool ledger_admit(Job *job, Ledger *ledger, Store *store, Error *error) {
    return check(job, ledger, store, error) && enter(job, ledger, store, error);
}
