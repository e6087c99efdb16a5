#include "h5mount/source.h"

#include <string.h>

void source_set_add(SourceSet *set, const SourceFile *file) {
    if (!set)
        return;
    if (!set->files)
        set->files = g_ptr_array_new_with_free_func(shared_unref);
    if (set->files->len == 0 || set->files->pdata[set->files->len - 1] != file)
        g_ptr_array_add(set->files, shared_ref(file));
}

static size_t count_of(const SourceSet *set) {
    return set->files ? set->files->len : 0;
}

void source_set_add_all(SourceSet *set, const SourceSet *other) {
    for (size_t i = 0; i < count_of(other); i++)
        source_set_add(set, other->files->pdata[i]);
    set->has_gaps |= other->has_gaps;
}

static int compare_versions(const void *a, const void *b) {
    return memcmp(&(*(SourceFile *const *)a)->version, &(*(SourceFile *const *)b)->version,
                  sizeof(Key));
}

Key source_set_finish(SourceSet *set) {
    Key key = {0};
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
    return false;
}

static bool still_opens(const SourceFile *file) {
    Error ignored;
    g_auto(Descriptor) fd = source_open(file, &ignored);
    return fd >= 0;
}

bool source_set_is_current(const SourceSet *set, bool or_growing) {
    for (size_t i = 0; i < count_of(set); i++) {
        SourceFile *file = set->files->pdata[i];
        if (!(or_growing && file->is_growing ? still_opens(file) : source_is_current(file)))
            return false;
    }
    return true;
}

uint64_t source_set_bytes(const SourceSet *set) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < count_of(set); i++)
        bytes += (uint64_t)((const SourceFile *)set->files->pdata[i])->status.st_size;
    return bytes;
}

void source_set_clear(SourceSet *set) {
    g_clear_pointer(&set->files, g_ptr_array_unref);
}
