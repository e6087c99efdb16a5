/* Plans a catalogue as parts that can be made side by side. The first has the directory's own rows.
 * In a directory of the host each file or run of small files is then a part, and within a single
 * file each run of a large group's children is. */
#include "h5mount/audit.h"
#include "h5mount/cache.h"
#include "h5mount/convention.h"
#include "h5mount/host.h"
#include "h5mount/object.h"
#include "h5mount/settings.h"
#include "values.h"
#include "walk.h"

#include <errno.h>

#define CHILDREN_IN_PART 256
#define MOST_FILES_IN_PART 16
#define FILE_BYTES_IN_PART (256 * KIB)
#define MOST_PLANNED_GROUPS 256
#define FEW_CHILDREN 32
#define PLANNED_PART_BYTES 256
#define EDITION_MICROSECONDS 500000

typedef struct {
    Subject subject; /* whose parent is the directory */
    Caller caller;
    CatalogueKind kind;
    const SyntheticName *names;
} Catalogue;
DEFINE_SHARED(Catalogue)

/* Only the walk finds the files that links and virtual datasets lead to, so a plan cannot name
 * their versions. A catalogue that met any is made anew once its edition is a moment old. */
typedef struct {
    Shared shared;
    int64_t made_at;
    _Atomic bool rests_on_others;
} Edition;
DEFINE_SHARED(Edition)

typedef struct {
    char *path; /* from the catalogue's directory */
    Subject *directory;
    uint64_t first, count;
    bool descends;
} ChildRun;

typedef struct {
    Shared shared;
    Catalogue *catalogue;
    GArray *parts;    /* of HostFile or ChildRun */
    GArray *starts;   /* for HostFiles: the unsigned at which each part starts, then their count */
    Edition *edition; /* NULL until the parts are planned */
    uint64_t planned_groups;
} CatalogueParts;
DEFINE_SHARED(CatalogueParts)

static void child_run_clear(void *self) {
    g_free(((ChildRun *)self)->path);
    shared_unref(((ChildRun *)self)->directory);
}

static void plan_clear(void *self) {
    CatalogueParts *plan = self;
    shared_unref(plan->catalogue);
    shared_unref(plan->edition);
    g_clear_pointer(&plan->parts, g_array_unref);
    g_clear_pointer(&plan->starts, g_array_unref);
}

static unsigned hash_key(const void *key) {
    return (unsigned)((const Key *)key)->low;
}

static int keys_are_equal(const void *a, const void *b) {
    return key_equal(*(const Key *)a, *(const Key *)b);
}

static Walk walk_of(Job *job, const CatalogueParts *plan, Error *error) {
    return (Walk){job,
                  &plan->catalogue->caller,
                  plan->catalogue->kind,
                  plan->catalogue->names,
                  walk_rows_new(),
                  error,
                  g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL),
                  plan->edition ? &plan->edition->rests_on_others : NULL};
}

static void walk_clear(Walk *walk) {
    shared_unref(walk->rows);
    g_hash_table_unref(walk->entered);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

/* Whether an audit leaves alone a file that is no source. One that is named like a source must show
 * by a signature that it is something else, or it is taken to be damaged. */
static bool passes_over(const Walk *walk, const HostFile *file, bool is_named_like_source) {
    const Mount *mount = walk->job->mount;
    const ForeignFormat *format =
        is_named_like_source || mount->audit
            ? foreign_format_of(walk->job, file->real_path, file->named_in)
            : NULL;
    if (is_named_like_source && !format)
        return false;
    g_autofree char *name =
        g_build_filename(mount->shown_as ? mount->shown_as : "", file->path, NULL);
    if (mount->audit)
        audit_note_passed(mount->audit, file->real_path, name, format);
    return true;
}

/* `is_passed` is set for a file that an audit leaves alone. */
static bool put_file(const Walk *walk, const HostFile *file, bool *is_passed) {
    Error failure;
    g_autoptr(Subject) stored = NULL;
    bool has_failed = !host_file_open(walk->job, file, &stored, &failure);
    *is_passed = walk->kind == CATALOGUE_ERRORS &&
                 (has_failed ? failure.cause == CAUSE_NOT_HDF5 : !stored) &&
                 passes_over(walk, file, has_failed);
    if (has_failed && !*is_passed)
        return walk_put_failure(walk, file->path, file->is_directory ? "directory" : "file",
                                &failure);
    if (!stored)
        return true;
    g_autoptr(Subject) root =
        walk->job->mount->settings->interpret && walk->kind != CATALOGUE_ERRORS
            ? subject_interpreted(walk->job, stored, walk->error)
            : shared_ref(stored);
    return root && walk_put_subject(walk, root, file->path) &&
           walk_put_children(walk, root, file->path, 0, UINT64_MAX, true);
}

static void note_outcome(const Walk *walk, const char *file, size_t earlier_bytes) {
    if (walk->job->mount->audit)
        audit_note_file(walk->job->mount->audit, file, walk->rows->data.length > earlier_bytes);
}

static ComingFile coming_to_audit(const void *files, uint64_t number) {
    ComingFile file = host_file_coming(files, number);
    file.value_bytes = UINT64_MAX;
    return file;
}

static Coming coming_from(CatalogueKind kind, const GArray *files, uint64_t number) {
    return (Coming){kind == CATALOGUE_ERRORS ? coming_to_audit : host_file_coming, files, number,
                    .end = MIN(number + 1 + files_ahead_after(number), files->len)};
}

/* It leaves the files' surveys in the cache, and any failure for the walk to meet. */
static void survey_files(const Walk *walk, const GArray *files, unsigned first, unsigned end) {
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(shared_unref);
    Error ignored;
    for (unsigned i = first; i < end && job_check(walk->job, &ignored); i++) {
        const HostFile *file = &g_array_index(files, HostFile, i);
        g_auto(Coming) coming = coming_from(walk->kind, files, i);
        coming_begin(&coming);
        SourceFile *source =
            file->fault ? NULL : source_get(walk->job, file->real_path, file->named_in, &ignored);
        if (source)
            g_ptr_array_add(sources, source);
    }
    /* Files that were fetched ahead are first used here, and only a use sends for the next. */
    g_auto(Coming) coming = coming_from(walk->kind, files, end - 1);
    coming_begin(&coming);
    survey_together(walk->job, sources);
}

static bool put_numbered_file(const Walk *walk, const GArray *files, uint64_t number) {
    const HostFile *file = &g_array_index(files, HostFile, number);
    g_auto(Coming) coming = coming_from(walk->kind, files, number);
    coming_begin(&coming);
    bool is_passed = false;
    size_t earlier_bytes = walk->rows->data.length;
    if (!put_file(walk, file, &is_passed))
        return false;
    if (!is_passed)
        note_outcome(walk, file->real_path ? file->real_path : file->path, earlier_bytes);
    return true;
}

static bool put_host_part(const Walk *walk, const CatalogueParts *plan, uint64_t number) {
    const unsigned *ends = &g_array_index(plan->starts, unsigned, number);
    if (ends[1] - ends[0] > 1)
        survey_files(walk, plan->parts, ends[0], ends[1]);
    for (unsigned i = ends[0]; i < ends[1]; i++) {
        g_hash_table_remove_all(walk->entered);
        if (!job_check(walk->job, walk->error) || !put_numbered_file(walk, plan->parts, i))
            return false;
    }
    return true;
}

static bool put_run(const Walk *walk, const ChildRun *run) {
    return walk_put_children(walk, run->directory, run->path, run->first, run->count,
                             run->descends);
}

static bool put_part(const Walk *walk, const CatalogueParts *plan, uint64_t number) {
    const Subject *directory = plan->catalogue->subject.parent;
    if (number > 0 && subject_is_host(directory))
        return put_host_part(walk, plan, number - 1);
    bool done = number > 0
                    ? put_run(walk, &g_array_index(plan->parts, ChildRun, number - 1))
                    : walk->kind == CATALOGUE_CONTENTS || walk_put_subject(walk, directory, "");
    if (done && !subject_is_host(directory))
        note_outcome(walk, directory->file->path, 0);
    return done;
}

static Rows *make_part(Job *job, const void *plan, uint64_t number, Error *error) {
    g_auto(Walk) walk = walk_of(job, plan, error);
    return put_part(&walk, plan, number) ? shared_ref(walk.rows) : NULL;
}

static bool plan_group(const Walk *walk, CatalogueParts *plan, const Subject *directory,
                       const char *path) {
    g_autoptr(Children) children =
        subject_open_children(walk->job, directory, CHILDREN_IN_ORDER, walk->error);
    if (!children && is_transient(walk->error))
        return false;
    uint64_t count = children ? children->count : 1;
    bool looks_inside =
        children && count <= FEW_CHILDREN && plan->planned_groups++ < MOST_PLANNED_GROUPS;
    uint64_t in_part = looks_inside ? 1 : CHILDREN_IN_PART;
    for (uint64_t first = 0; first < count; first += in_part) {
        g_autoptr(Subject) child = NULL;
        g_autofree char *child_path = NULL;
        ChildRun run = {g_strdup(path), shared_ref(directory), first, in_part, !looks_inside};
        g_array_append_val(plan->parts, run);
        if ((looks_inside &&
             !walk_find_directory(walk, children, path, first, &child, &child_path)) ||
            (child && !plan_group(walk, plan, child, child_path)))
            return false;
    }
    return true;
}

/* Handing a part from thread to thread costs a good share of what a small file does. The first
 * parts are single files, so that `head` waits for no more than it shows. */
static GArray *starts_of_parts(const GArray *files) {
    GArray *starts = g_array_new(false, false, sizeof(unsigned));
    uint64_t bytes = 0;
    for (unsigned i = 0, start = 0; i < files->len; i++) {
        bytes += g_array_index(files, HostFile, i).bytes;
        if (bytes <= FILE_BYTES_IN_PART &&
            i - start < MIN(start / MOST_FILES_IN_PART, MOST_FILES_IN_PART))
            continue;
        g_array_append_val(starts, i);
        start = i;
        bytes = g_array_index(files, HostFile, i).bytes;
    }
    return g_array_append_val(starts, files->len);
}

static bool plan_parts(Job *job, CatalogueParts *plan, SourceSet *sources, Error *error) {
    const Subject *directory = plan->catalogue->subject.parent;
    if (subject_is_host(directory)) {
        plan->parts = host_files(job, directory, &plan->catalogue->caller, sources, error);
        plan->starts = plan->parts ? starts_of_parts(plan->parts) : NULL;
        return plan->parts;
    }
    plan->parts = g_array_new(false, false, sizeof(ChildRun));
    g_array_set_clear_func(plan->parts, child_run_clear);
    g_auto(Walk) walk = walk_of(job, plan, error);
    return plan_group(&walk, plan, directory, "");
}

static Edition *edition_of(Key id) {
    static Cache editions = CACHE_INIT("editions of catalogues");
    int64_t now = g_get_monotonic_time();
    g_autoptr(Edition) last = cache_peek(&editions, id);
    if (last && (!last->rests_on_others || now - last->made_at < EDITION_MICROSECONDS))
        return g_steal_pointer(&last);
    Edition *edition = shared_new(sizeof *edition, NULL);
    edition->made_at = now;
    cache_put(&editions, id, edition);
    return edition;
}

static bool open_catalogue(Job *job, const Subject *subject,
                           const ColumnChoice *choice G_GNUC_UNUSED, SourceSet *sources,
                           Selection *selection, Error *error) {
    static const PartsOps ops = {make_part, walk_complete};
    const Catalogue *catalogue = (const Catalogue *)subject;
    if (catalogue->kind == CATALOGUE_ERRORS && subject->parent->is_join)
        return fail(error, ENOENT, "a join stores nothing; check the directory that it is made of");
    g_autoptr(Type) type = walk_row_type(catalogue->kind);
    if (job->allowance) {
        selection_of_outline(selection, type);
        return true;
    }
    g_autoptr(CatalogueParts) plan = shared_new(sizeof *plan, plan_clear);
    plan->catalogue = shared_ref(catalogue);
    g_auto(SourceSet) listed = {0};
    if (!plan_parts(job, plan, &listed, error))
        return false;
    plan->shared.bytes += (size_t)plan->parts->len * PLANNED_PART_BYTES;
    Key key = key_with_key(subject->key, source_set_finish(&listed));
    plan->edition = edition_of(key);
    key = key_with_number(key, (uint64_t)plan->edition->made_at);
    source_set_add_listing(sources, key, source_set_mtime(&listed), &catalogue->caller);
    selection_of_parts(selection, type, plan->starts ? plan->starts->len : plan->parts->len + 1,
                       &ops, plan, key);
    return true;
}

static bool open_values(Job *job, const Subject *subject, const ColumnChoice *choice,
                        SourceSet *sources, Selection *selection, Error *error) {
    return values_open(job, subject, &((const Catalogue *)subject)->caller, choice, sources,
                       selection, error);
}

static void catalogue_clear(void *self) {
    subject_clear(self);
    g_free(((Catalogue *)self)->caller.groups);
}

Subject *subject_of_catalogue(const Job *job, const Subject *directory, CatalogueKind kind,
                              const SyntheticName *names) {
    static const SubjectOps ops = {.open = open_catalogue};
    static const SubjectOps values_ops = {.open = open_values};
    static const char *const kinds[] = {"contents", "attributes", "errors", "values"};
    /* An audit goes by what is stored, since a convention hides some of that. */
    g_autoptr(Subject) walked = kind == CATALOGUE_ERRORS && !directory->is_join
                                    ? subject_as_stored(directory)
                                    : shared_ref(directory);
    Catalogue *own =
        subject_new_within(sizeof *own, catalogue_clear,
                           kind == CATALOGUE_VALUES ? &values_ops : &ops, walked, kinds[kind]);
    own->kind = kind;
    own->names = names;
    if (job->caller)
        own->caller = *job->caller;
    own->caller.groups = g_memdup2(own->caller.groups, own->caller.group_count * sizeof(gid_t));
    /* Whether a link leads back up depends on the way by which the directory was reached. */
    Key key = key_with_key(own->subject.key, caller_key(&own->caller));
    for (const Subject *above = directory->parent; above; above = above->parent)
        key = key_with_key(key, above->key);
    own->subject.key = key;
    return &own->subject;
}
