#include "h5mount/source.h"

#include <errno.h>
#include <string.h>

/* A check of each file may be as old again, so a change is out of view for under two seconds. */
#define BUNDLE_TRUSTED_MICROSECONDS 400000

static bool is_readable(SourceFile *file, void *caller) {
    return path_permits(file->path, caller);
}

static bool needs_checking(const SourceSet *set) {
    return set->caller && !set->is_refused && !caller_is_trusted(set->caller);
}

bool source_set_check(const SourceSet *set, Error *error) {
    return !set || !set->is_refused || fail_as(error, CAUSE_TRANSIENT, EACCES, "permission denied");
}

void source_set_add(SourceSet *set, const SourceFile *file) {
    if (!set)
        return;
    if (!set->files)
        set->files = g_ptr_array_new_with_free_func(shared_unref);
    if (set->files->len > 0 && set->files->pdata[set->files->len - 1] == file)
        return;
    g_ptr_array_add(set->files, shared_ref(file));
    if (needs_checking(set))
        set->is_refused = !path_permits(file->path, set->caller);
}

static size_t count_of(const SourceSet *set) {
    return set->files ? set->files->len : 0;
}

static size_t bundle_count(const SourceSet *set) {
    return set->bundles ? set->bundles->len : 0;
}

static SourceBundle *bundle_at(const SourceSet *set, size_t position) {
    return set->bundles->pdata[position];
}

static void take_traits(SourceSet *set, const SourceSet *other) {
    set->has_gaps |= other->has_gaps;
    set->has_listing |= other->has_listing;
    if (other->has_listing)
        set->audience = other->audience;
}

void source_set_add_bundle(SourceSet *set, const SourceBundle *bundle) {
    if (!set->bundles)
        set->bundles = g_ptr_array_new_with_free_func(shared_unref);
    if (set->bundles->len > 0 && bundle_at(set, set->bundles->len - 1) == bundle)
        return;
    g_ptr_array_add(set->bundles, shared_ref(bundle));
    if (needs_checking(set))
        set->is_refused = !source_set_all(&bundle->set, is_readable, (void *)set->caller);
    take_traits(set, &bundle->set);
}

void source_set_add_all(SourceSet *set, const SourceSet *other) {
    for (size_t i = 0; i < count_of(other); i++)
        source_set_add(set, other->files->pdata[i]);
    for (size_t i = 0; i < bundle_count(other); i++)
        source_set_add_bundle(set, bundle_at(other, i));
    take_traits(set, other);
}

void source_set_add_listing(SourceSet *set, Key key, struct timespec newest, const Caller *caller) {
    g_autoptr(SourceBundle) listing = source_bundle_new(
        &(SourceSet){.has_gaps = true, .has_listing = true, .audience = caller_key(caller)});
    listing->key = key_with_key(key, listing->set.audience);
    listing->mtime = newest;
    source_set_add_bundle(set, listing);
}

static int compare_versions(const void *a, const void *b) {
    return memcmp(&(*(SourceFile *const *)a)->version, &(*(SourceFile *const *)b)->version,
                  sizeof(Key));
}

Key source_set_finish(SourceSet *set) {
    Key key = {0};
    for (size_t i = 0; i < bundle_count(set); i++)
        key = key_with_key(key, bundle_at(set, i)->key);
    if (!set->files)
        return key;
    void **files = set->files->pdata;
    size_t kept = 0;
    qsort(files, set->files->len, sizeof *files, compare_versions);
    for (size_t i = 0; i < set->files->len; i++) {
        SourceFile *file = files[i];
        if (kept > 0 && compare_versions(&file, &files[kept - 1]) == 0)
            continue;
        key = key_with_key(key, file->version);
        files[i] = files[kept];
        files[kept++] = file;
    }
    g_ptr_array_set_size(set->files, (int)kept);
    return key;
}

bool source_set_is_growing(const SourceSet *set) {
    for (size_t i = 0; i < count_of(set); i++)
        if (((const SourceFile *)set->files->pdata[i])->is_growing)
            return true;
    for (size_t i = 0; i < bundle_count(set); i++)
        if (bundle_at(set, i)->is_growing)
            return true;
    return false;
}

static bool still_opens(const SourceFile *file) {
    Error ignored;
    g_auto(Descriptor) fd = source_open(file, &ignored);
    return fd >= 0;
}

static bool bundle_is_current(SourceBundle *bundle, bool or_growing) {
    int64_t now = g_get_monotonic_time();
    if (!bundle->is_growing && now - bundle->checked_at < BUNDLE_TRUSTED_MICROSECONDS)
        return true;
    if (!source_set_is_current(&bundle->set, or_growing))
        return false;
    bundle->checked_at = g_get_monotonic_time();
    return true;
}

bool source_set_is_current(const SourceSet *set, bool or_growing) {
    for (size_t i = 0; i < count_of(set); i++) {
        SourceFile *file = set->files->pdata[i];
        if (or_growing && S_ISDIR(file->status.st_mode))
            continue;
        if (!(or_growing && file->is_growing ? still_opens(file) : source_is_current(file)))
            return false;
    }
    for (size_t i = 0; i < bundle_count(set); i++)
        if (!bundle_is_current(bundle_at(set, i), or_growing))
            return false;
    return true;
}

struct timespec source_set_mtime(const SourceSet *set) {
    struct timespec newest = {INT32_MIN, 0};
    for (size_t i = 0; i < count_of(set); i++)
        newest = later_time(newest, ((const SourceFile *)set->files->pdata[i])->status.st_mtim);
    for (size_t i = 0; i < bundle_count(set); i++)
        newest = later_time(newest, bundle_at(set, i)->mtime);
    return newest;
}

void source_set_clear(SourceSet *set) {
    g_clear_pointer(&set->files, g_ptr_array_unref);
    g_clear_pointer(&set->bundles, g_ptr_array_unref);
}

bool source_set_all(const SourceSet *set, bool (*test)(SourceFile *file, void *context),
                    void *context) {
    for (size_t i = 0; i < count_of(set); i++)
        if (!test(set->files->pdata[i], context))
            return false;
    for (size_t i = 0; i < bundle_count(set); i++)
        if (!source_set_all(&bundle_at(set, i)->set, test, context))
            return false;
    return true;
}

static void bundle_clear(void *self) {
    source_set_clear(&((SourceBundle *)self)->set);
}

SourceBundle *source_bundle_new(SourceSet *set) {
    SourceBundle *bundle = shared_new(sizeof *bundle, bundle_clear);
    bundle->key = source_set_finish(set);
    bundle->mtime = source_set_mtime(set);
    bundle->is_growing = source_set_is_growing(set);
    bundle->checked_at = bundle->made_at = g_get_monotonic_time();
    bundle->shared.bytes += count_of(set) * sizeof(void *);
    bundle->set = *set;
    *set = (SourceSet){0};
    return bundle;
}

bool source_bundle_holds(SourceBundle *bundle) {
    bool gaps_hold = !bundle->set.has_gaps ||
                     g_get_monotonic_time() - bundle->made_at < BUNDLE_TRUSTED_MICROSECONDS;
    return gaps_hold && bundle_is_current(bundle, false);
}
