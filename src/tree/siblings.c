/* Reading ahead must never delay a caller. So all of it is done in the background, and it starts
 * only with the second file. A survey takes a reader, so those stop where the storage is slow. */
#include "siblings.h"

#include "h5mount/cache.h"
#include "h5mount/coming.h"
#include "h5mount/host.h"
#include "h5mount/object.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"
#include "h5mount/sort.h"

#include <string.h>

#define FILES_IN_TASK 8
#define LONGEST_STRIDE 4

/* One kind of use of the files. Both are the position after a file. */
typedef struct {
    _Atomic uint64_t first, last; /* of those that were used in order */
} Trail;

/* One caller's walk through one directory. */
typedef struct {
    Shared shared;
    char *path;
    Caller caller;
    GPtrArray *names; /* sorted; those that may be HDF5 */
    Trail lookups, visits;
    _Atomic uid_t owner;     /* of the file that was visited last */
    _Atomic uint64_t queued; /* the position after the last file that is to be surveyed */
    atomic_bool is_slow;
} Tour;
DEFINE_SHARED(Tour)

static Cache tours = CACHE_INIT("tours of directories");

static void tour_clear(void *self) {
    Tour *tour = self;
    g_free(tour->path);
    g_free(tour->caller.groups);
    g_ptr_array_unref(tour->names);
}

static Tour *tour_new(const Job *job, const char *directory) {
    Tour *tour = shared_new(sizeof *tour, tour_clear);
    tour->path = g_strdup(directory);
    if (job->caller)
        tour->caller = *job->caller;
    tour->caller.groups = g_memdup2(tour->caller.groups, tour->caller.group_count * sizeof(gid_t));
    tour->names = g_ptr_array_new_with_free_func(g_free);
    return tour;
}

static void take_names(const Mount *mount, Tour *tour, const GPtrArray *names) {
    for (unsigned i = 0; i < names->len; i++)
        if (may_be_hdf5(mount, names->pdata[i])) {
            g_ptr_array_add(tour->names, g_strdup(names->pdata[i]));
            tour->shared.bytes += strlen(names->pdata[i]) + 4 * sizeof(char *);
        }
}

static Key tour_key(const Mount *mount, const Caller *caller, const char *directory) {
    return key_with_key(key_with_text(mount->key, directory),
                        caller ? caller_key(caller) : (Key){0});
}

/* Another owner's file would take a reader away from the one whose files are being read. */
static void survey_some(Job *job, void *shared, uint64_t first) {
    Tour *tour = shared;
    for (uint64_t i = first; i < MIN(first + FILES_IN_TASK, tour->names->len); i++) {
        g_autofree char *path = g_build_filename(tour->path, tour->names->pdata[i], NULL);
        struct stat status;
        Error ignored;
        if (tour->is_slow || i <= tour->visits.last ||
            (job->mount->settings->allow_other &&
             !(path_stat(path, &status, &ignored) && status.st_uid == tour->owner &&
               S_ISREG(status.st_mode) && path_permits(path, &tour->caller))))
            continue;
        g_autoptr(SourceFile) file = source_get(job, path, NULL, &ignored);
        if (file && !survey_ahead(job, file))
            tour->is_slow = true;
    }
}

/* False if the file was also the last one, or is newer than the tour. */
static bool step_to(const Job *job, Tour *tour, Trail *trail, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    void **found = tour->names->len == 0 ? NULL
                                         : bsearch(&name, tour->names->pdata, tour->names->len,
                                                   sizeof name, compare_strings);
    if (!found) {
        cache_drop(&tours, tour_key(job->mount, &tour->caller, tour->path));
        return false;
    }
    uint64_t next = (uint64_t)(found - tour->names->pdata) + 1;
    uint64_t last = atomic_exchange(&trail->last, next);
    if (last == 0 || next < last || next - last > LONGEST_STRIDE)
        trail->first = next;
    return next != last;
}

static void fetch_next(const Job *job, const Tour *tour, const Trail *trail) {
    uint64_t first = trail->first;
    uint64_t next = MAX(first, trail->last);
    for (uint64_t i = next; i < MIN(next + files_ahead_after(next - first), tour->names->len);
         i++) {
        g_autofree char *path = g_build_filename(tour->path, tour->names->pdata[i], NULL);
        fetch_file(job->mount, &tour->caller,
                   &(ComingFile){path, .is_only_probed = trail == &tour->lookups, .pass = trail});
    }
}

static void survey_next(const Job *job, Tour *tour) {
    uint64_t next = tour->visits.last;
    bool is_in_order = next > tour->visits.first;
    /* This file was quick, so one slow file does not end the reading ahead for good. */
    bool was_slow = atomic_exchange(&tour->is_slow, false);
    if (was_slow || !is_in_order || tour->queued < next)
        tour->queued = next;
    while (is_in_order && !tour->is_slow &&
           tour->queued < MIN(next + MOST_FILES_AHEAD, tour->names->len))
        scheduler_add(job, WORK_SURVEY, survey_some, tour,
                      atomic_fetch_add(&tour->queued, FILES_IN_TASK));
}

typedef struct {
    Shared shared;
    Tour *tour; /* with no names yet */
    SourceFile *file;
} Beginning;
DEFINE_SHARED(Beginning)

static void beginning_clear(void *self) {
    shared_unref(((Beginning *)self)->tour);
    shared_unref(((Beginning *)self)->file);
}

static void *load_tour(Job *job, void *context, Error *error) {
    Tour *tour = context;
    g_autoptr(GPtrArray) names = read_names(tour->path, error);
    if (!names)
        return NULL;
    take_names(job->mount, tour, names);
    return shared_ref(tour);
}

static void begin_tour(Job *job, void *shared, uint64_t number G_GNUC_UNUSED) {
    const Beginning *beginning = shared;
    Key key = tour_key(job->mount, &beginning->tour->caller, beginning->tour->path);
    g_autoptr(Tour) tour = cache_get(job, &tours, key, load_tour, beginning->tour, &(Error){0});
    if (tour && tour->visits.last == 0)
        step_to(job, tour, &tour->visits, beginning->file->path);
}

void siblings_note_listing(const Job *job, const char *directory, const GPtrArray *names) {
    struct stat status;
    if (!path_stat(directory, &status, &(Error){0}) || !path_is_distant(directory, &status))
        return;
    g_autoptr(Tour) tour = tour_new(job, directory);
    take_names(job->mount, tour, names);
    cache_put(&tours, tour_key(job->mount, job->caller, directory), tour);
}

void siblings_note_lookup(const Job *job, const char *path) {
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(Tour) tour = cache_peek(&tours, tour_key(job->mount, job->caller, directory));
    if (tour && step_to(job, tour, &tour->lookups, path))
        fetch_next(job, tour, &tour->lookups);
}

void siblings_note_visit(const Job *job, const SourceFile *file) {
    /* A lone reader would be taken from the caller. */
    bool may_survey = job->mount->settings->readers > 1 && survey_was_quick(file);
    /* Behind a symlink, the siblings are others. */
    if (file->named_in || !(may_survey || file->is_distant))
        return;
    g_autofree char *directory = g_path_get_dirname(file->path);
    Key key = tour_key(job->mount, job->caller, directory);
    g_autoptr(Tour) tour = cache_peek(&tours, key);
    if (!tour && may_survey && !cache_is_loading(&tours, key)) {
        g_autoptr(Beginning) beginning = shared_new(sizeof *beginning, beginning_clear);
        beginning->tour = tour_new(job, directory);
        beginning->file = shared_ref(file);
        scheduler_add(job, WORK_SURVEY, begin_tour, beginning, 0);
    }
    if (!tour || !step_to(job, tour, &tour->visits, file->path))
        return;
    tour->owner = file->status.st_uid;
    if (file->is_distant)
        fetch_next(job, tour, &tour->visits);
    if (may_survey)
        survey_next(job, tour);
}
