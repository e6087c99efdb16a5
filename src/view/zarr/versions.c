/* Makes the versions of a store, and keeps them at hand. */
#include "h5mount/cache.h"
#include "store.h"

static Cache versions = CACHE_INIT_AS("Zarr stores", CACHE_COSTLY);

Key store_version(const Store *store) {
    return store->version;
}

Store *store_of_version(Job *job, Key version) {
    g_autoptr(Store) store = cache_peek(&versions, version);
    g_auto(SourceSet) sources = {.caller = job->caller};
    if (store)
        source_set_add_bundle(&sources, store->sources);
    return source_set_check(&sources, &(Error){0}) ? g_steal_pointer(&store) : NULL;
}

Store *store_recall(Job *job, Key name, StoreAge age) {
    g_autoptr(Store) store = store_of_version(job, ledger_latest(job, name));
    return store && (age == STORE_PRESENT ? source_bundle_holds(store->sources)
                                          : source_set_is_current(&store->sources->set, false))
               ? g_steal_pointer(&store)
               : NULL;
}

/* Under a SWMR writer, the versions of the files do not settle the shapes. */
static Key version_of(const Store *store, Key name) {
    Key key = key_with_key(name, store->sources->key);
    for (unsigned i = 0; i < store->parts->len; i++) {
        const Part *part = store->parts->pdata[i];
        key = key_with_text(key, part->path);
        if (part->meant)
            key = key_with_bytes(key, part->meant->shape.dims, part->chunk.rank * sizeof(uint64_t));
    }
    return key;
}

Store *store_make(Job *job, Key name, const StoreOrigin *origin, Error *error) {
    g_autoptr(Ledger) ledger = ledger_hold(job, name, error);
    g_autoptr(Store) store = ledger ? store_recall(job, name, STORE_PRESENT) : NULL;
    if (!ledger || store)
        return g_steal_pointer(&store);
    store = store_new();
    g_auto(SourceSet) sources = {.caller = job->caller};
    bool is_gathered = store_gather(job, store, origin, &sources, error);
    if (!source_set_check(&sources, error) || !is_gathered)
        return NULL;
    sources.caller = NULL;
    store->sources = source_bundle_new(&sources);
    store->version = version_of(store, name);
    if (!ledger_admit(job, ledger, store, error) || !metadata_write(job, store, error))
        return NULL;
    cache_put(&versions, store->version, store);
    return g_steal_pointer(&store);
}
