/* Reading ahead must never delay a caller. So all of it is done in the background, it starts only
 * with the second file, and it stops where the storage is slow. */
#include "siblings.h"

#include "h5mount/cache.h"
#include "h5mount/host.h"
#include "h5mount/object.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"
#include "h5mount/sort.h"

#include <string.h>

#define FILES_AHEAD 32
#define FILES_IN_TASK 8
#define LONGEST_STRIDE 4

/* A walk through one directory. */
typedef struct {
    Shared shared;
    char *path;
    GPtrArray *names; /* sorted; those that may be HDF5 */
    uid_t owner;
    _Atomic uint64_t visited, queued; /* the positions after the last of each */
    atomic_bool is_slow;
} Tour;
DEFINE_SHARED(Tour)

static Cache tours = CACHE_INIT("tours of directories");

static void tour_clear(void *self) {
    Tour *tour = self;
    g_free(tour->path);
    g_ptr_array_unref(tour->names);
}

/* Another owner's file would take a reader away from the one whose files are being read. */
static void survey_some(Job *job, void *shared, uint64_t first) {
    Tour *tour = shared;
    for (uint64_t i = first; i < MIN(first + FILES_IN_TASK, tour->names->len); i++) {
        g_autofree char *path = g_build_filename(tour->path, tour->names->pdata[i], NULL);
        struct stat status;
        Error ignored;
        if (tour->is_slow || i <= tour->visited || !path_stat(path, &status, &ignored) ||
            !S_ISREG(status.st_mode) ||
            (job->mount->settings->allow_other && status.st_uid != tour->owner))
            continue;
        g_autoptr(SourceFile) file = source_get(job, path, NULL, &ignored);
        if (file && !survey_ahead(job, file))
            tour->is_slow = true;
    }
}

static void *load_tour(Job *job, void *context, Error *error) {
    const SourceFile *file = context;
    g_autofree char *path = g_path_get_dirname(file->path);
    g_autoptr(GPtrArray) names = read_names(path, error);
    if (!names)
        return NULL;
    Tour *tour = shared_new(sizeof *tour, tour_clear);
    tour->path = g_steal_pointer(&path);
    tour->owner = file->status.st_uid;
    tour->names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < names->len; i++)
        if (may_be_hdf5(job->mount, names->pdata[i])) {
            g_ptr_array_add(tour->names, g_strdup(names->pdata[i]));
            tour->shared.bytes += strlen(names->pdata[i]) + 4 * sizeof(char *);
        }
    return tour;
}

static Key tour_key(const SourceFile *file) {
    return key_with_bytes(file->mount->key, file->path,
                          (size_t)(strrchr(file->path, '/') - file->path));
}

static void advance(const Job *job, Tour *tour, const SourceFile *file) {
    const char *name = strrchr(file->path, '/') + 1;
    void **found = tour->names->len == 0 ? NULL
                                         : bsearch(&name, tour->names->pdata, tour->names->len,
                                                   sizeof name, compare_strings);
    if (!found) {
        cache_drop(&tours, tour_key(file));
        return;
    }
    uint64_t next = (uint64_t)(found - tour->names->pdata) + 1;
    uint64_t last = atomic_exchange(&tour->visited, next);
    if (next == last)
        return;
    bool is_in_order = last > 0 && next > last && next - last <= LONGEST_STRIDE;
    /* This file was quick, so one slow file does not end the reading ahead for good. */
    bool was_slow = atomic_exchange(&tour->is_slow, false);
    if (was_slow || !is_in_order || tour->queued < next)
        tour->queued = next;
    while (is_in_order && !tour->is_slow &&
           tour->queued < MIN(next + FILES_AHEAD, tour->names->len))
        scheduler_add(job, WORK_SURVEY, survey_some, tour,
                      atomic_fetch_add(&tour->queued, FILES_IN_TASK));
}

static void begin_tour(Job *job, void *file, uint64_t number G_GNUC_UNUSED) {
    g_autoptr(Tour) tour = cache_get(job, &tours, tour_key(file), load_tour, file, &(Error){0});
    if (tour)
        advance(job, tour, file);
}

void siblings_note_visit(const Job *job, const SourceFile *file) {
    /* A lone reader would be taken from the caller. Behind a symlink, the siblings are others. */
    if (job->mount->settings->readers < 2 || file->named_in || !survey_was_quick(file))
        return;
    g_autoptr(Tour) tour = cache_peek(&tours, tour_key(file));
    if (tour)
        advance(job, tour, file);
    else if (!cache_is_loading(&tours, tour_key(file)))
        scheduler_add(job, WORK_SURVEY, begin_tour, (void *)file, 0);
}
