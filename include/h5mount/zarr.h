/* A subject as a Zarr store of version 2: a view that is a directory. */
#pragma once

#include "h5mount/view.h"

#define ZARR_SUFFIX ".zarr"

/* One version of a store. It never changes. */
typedef struct Store Store;
DEFINE_SHARED(Store)

/* What a store is to show. */
typedef struct {
    Subject *subject;
    char *steps;      /* or NULL */
    bool is_of_group; /* It has all beneath the subject, and not the subject's own values. */
} StoreOrigin;

/* Fails as store_make() would if the steps do not fit. See job_afford() for a job in a hurry. */
bool store_check(Job *job, const StoreOrigin *origin, Error *error);

/* In all of these, `name` is the same for every version of a store while the mount lives, and a
 * `path` within it is empty for the store itself. */

/* The caller frees it. */
char *path_in_store(const char *directory, const char *name);

typedef enum {
    STORE_PRESENT,
    STORE_UNSPOILT, /* Its files are as they were, though others may have joined them. */
} StoreAge;

/* The version that was made last for the job's caller, if it is still at hand and so recent. */
Store *store_recall(Job *job, Key name, StoreAge age);
/* The present version. ENOENT if the steps do not fit, and EIO if a chunk's name has come to mean
 * other coordinates than in an earlier one. */
Store *store_make(Job *job, Key name, const StoreOrigin *origin, Error *error);
/* NULL if that version is no longer at hand. */
Store *store_of_version(Job *job, Key version);
Key store_version(const Store *store);
/* Whether any version has been made for the job's caller, and has had a directory there. */
bool store_has_shown(const Job *job, Key name, const char *path);

typedef enum {
    STORE_HAS_NOTHING,
    STORE_HAS_DIRECTORY,
    STORE_HAS_OMISSION, /* It names what is left out. */
    STORE_HAS_METADATA,
    STORE_HAS_CHUNK,
    STORE_HAS_OPEN_CHUNK, /* Growth would change it, or it is past the end. */
} StoreHas;

StoreHas store_look(const Store *store, const char *directory, const char *name);
/* The name at that place in the listing of a directory, or NULL past the last. The caller frees it.
 */
char *store_name_at(const Store *store, const char *directory, uint64_t index);
/* Of metadata or a chunk. It always opens. */
Content *store_content(const Store *store, const char *directory, const char *name);

/* What a name would be in any store: STORE_HAS_METADATA, STORE_HAS_CHUNK or STORE_HAS_DIRECTORY; or
 * STORE_HAS_NOTHING if no store has it. */
StoreHas store_guess(const char *name);
/* A file that opens, and fails when it is read. */
Content *content_that_fails(const char *cause);
