/* Plans a catalogue as parts that can be written side by side: each file of a directory is one, and
 * within a single file each run of a large group's children is. The plan is made at the lookup, and
 * opens no file of a directory.
 *
 * A catalogue has only what its caller may read, so each user gets a node of their own. */
#include "catalogue.h"

#include "h5mount/cache.h"
#include "h5mount/settings.h"
#include "host_files.h"
#include "nodes/file_node.h"
#include "nodes/origin.h"
#include "nodes/status.h"

#define CHILDREN_IN_PART 256
#define MOST_PLANNED_GROUPS 256
#define FEW_CHILDREN 32
#define EDITION_MICROSECONDS 1000000

/* Only the walk finds the files that links and virtual datasets lead to, so a plan cannot name
 * their versions. A catalogue that met any is made anew once its edition is a second old. */
typedef struct {
    Shared shared;
    int64_t made_at;
    _Atomic bool rests_on_others;
} Edition;
DEFINE_SHARED(Edition)

typedef struct {
    char *path; /* from the catalogue's directory */
    /* A part is a file of the host, or some children of a subject, or else only a fault. */
    char *real_path, *named_in;
    Subject *directory;
    uint64_t first, count;
    bool descends;
    char *fault;
    const char *faulty_kind;
} Part;

typedef struct {
    Shared shared;
    Caller caller;
    bool lists_attributes;
    Dialect dialect;
    Subject *subject; /* NULL for a host directory */
    GArray *parts;
    Key id;
    Edition *edition; /* NULL until the parts are planned */
    uint64_t planned_groups;
    struct timespec mtime;
} Plan;
DEFINE_SHARED(Plan)

static void part_clear(void *self) {
    Part *part = self;
    g_free(part->path);
    g_free(part->real_path);
    g_free(part->named_in);
    g_free(part->fault);
    shared_unref(part->directory);
}

static void plan_clear(void *self) {
    Plan *plan = self;
    g_free(plan->caller.groups);
    shared_unref(plan->subject);
    shared_unref(plan->edition);
    g_array_unref(plan->parts);
}

static Walk walk_of(Job *job, const Plan *plan, GHashTable *entered, Buffer *out, Error *error) {
    return (Walk){job,
                  &plan->caller,
                  plan->lists_attributes,
                  plan->dialect,
                  out,
                  error,
                  entered,
                  plan->edition ? &plan->edition->rests_on_others : NULL};
}

static unsigned hash_key(const void *key) {
    return (unsigned)((const Key *)key)->low;
}

static int keys_are_equal(const void *a, const void *b) {
    return key_equal(*(const Key *)a, *(const Key *)b);
}

static bool put_file(const Walk *walk, const Part *part) {
    Error failure;
    g_autoptr(SourceFile) file = source_get(walk->job, part->real_path, part->named_in, &failure);
    if (file && !file->is_hdf5)
        return true;
    g_autoptr(Subject) root = file ? root_subject(walk->job, file, &failure) : NULL;
    if (!root || !object_check(root->object, &failure))
        return walk_put_failure(walk, part->path, "file", &failure);
    return walk_put_subject(walk, root, part->path) &&
           walk_put_children(walk, root, part->path, 0, UINT64_MAX, true);
}

static void put_header(const Job *job, const Plan *plan, Buffer *out) {
    g_auto(GStrv) names =
        g_strsplit(plan->lists_attributes
                       ? "path name value"
                       : "path kind shape type layout filters bytes stored_bytes units error",
                   " ", -1);
    for (char **name = names; *name && !job->mount->settings->no_header; name++)
        text_put_cell(plan->dialect, *name, strlen(*name), !name[1], out);
}

static bool write_part(Job *job, const void *context, uint64_t number, Buffer *out, Error *error) {
    const Plan *plan = context;
    g_autoptr(GHashTable) entered = g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
    Walk walk = walk_of(job, plan, entered, out, error);
    if (number == 0) {
        put_header(job, plan, out);
        return !plan->subject || !plan->lists_attributes ||
               walk_put_subject(&walk, plan->subject, "");
    }
    const Part *part = &g_array_index(plan->parts, Part, number - 1);
    if (part->real_path)
        return put_file(&walk, part);
    if (part->directory)
        return walk_put_children(&walk, part->directory, part->path, part->first, part->count,
                                 part->descends);
    Error failure;
    error_set(&failure, CAUSE_OTHER, EIO, "%s", part->fault);
    return walk_put_failure(&walk, part->path, part->faulty_kind, &failure);
}

static bool plan_subject(const Walk *walk, Plan *plan, const Subject *directory, const char *path) {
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
        g_array_append_val(plan->parts, ((Part){.path = g_strdup(path),
                                                .directory = shared_ref(directory),
                                                .first = first,
                                                .count = in_part,
                                                .descends = !looks_inside}));
        if ((looks_inside &&
             !walk_find_directory(walk, children, path, first, &child, &child_path)) ||
            (child && !plan_subject(walk, plan, child, child_path)))
            return false;
    }
    return true;
}

/* Where a symlink leads, if the mount shows that in its place. Others are passed over, since what
 * they lead to has rows of its own. */
static char *shown_in_place(const Mount *mount, const char *directory, const char *path,
                            struct stat *status) {
    g_autofree char *real = path_resolve(path, &(Error){0});
    bool is_shown = real && path_is_allowed(mount, real) && path_stat(real, status, &(Error){0}) &&
                    S_ISREG(status->st_mode) && has_other_neighbours(real, directory);
    return is_shown ? g_steal_pointer(&real) : NULL;
}

static void plan_fault(Plan *plan, const char *path, const char *kind, const Error *error) {
    plan->id = key_with_text(key_with_text(plan->id, path), error->text);
    g_array_append_val(
        plan->parts,
        ((Part){.path = g_strdup(path), .fault = g_strdup(error->text), .faulty_kind = kind}));
}

static bool plan_host(Job *job, Plan *plan, const char *directory, const char *path, Error *error) {
    g_autoptr(GPtrArray) names = read_names(directory, error);
    if (!names)
        plan_fault(plan, path, "directory", error);
    for (unsigned i = 0; names && i < names->len; i++) {
        g_autofree char *named = g_build_filename(directory, names->pdata[i], NULL);
        g_autofree char *own = g_build_filename(path, names->pdata[i], NULL);
        struct stat status;
        if (!job_check(job, error))
            return false;
        if (!path_stat(named, &status, error)) {
            if (error->code != ENOENT)
                plan_fault(plan, own, "file", error);
            continue;
        }
        g_autofree char *real = S_ISLNK(status.st_mode)
                                    ? shown_in_place(job->mount, directory, named, &status)
                                    : g_strdup(named);
        if (!real || !caller_may_read(&plan->caller, real, error))
            continue;
        plan->mtime = later_time(plan->mtime, status.st_mtim);
        if (S_ISDIR(status.st_mode) && !plan_host(job, plan, real, own, error))
            return false;
        if (!S_ISREG(status.st_mode) || !may_be_hdf5(job->mount, names->pdata[i]))
            continue;
        uint64_t version[] = {status.st_ino, status.st_size, status.st_ctim.tv_sec,
                              status.st_ctim.tv_nsec};
        plan->id = key_with_bytes(key_with_text(plan->id, own), version, sizeof version);
        g_array_append_val(plan->parts, ((Part){.path = g_steal_pointer(&own),
                                                .real_path = g_steal_pointer(&real),
                                                .named_in = g_strdup(directory)}));
    }
    return true;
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

Node *catalogue_lookup(Job *job, Node *directory, const Subject *subject, const char *name,
                       const Caller *caller, Error *error) {
    static const char *const names[] = {".contents.csv", ".contents.tsv", ".attributes.csv",
                                        ".attributes.tsv", NULL};
    if (!g_strv_contains(names, name) ||
        (!subject && !caller_may_read(caller, directory->path, error)))
        return NULL;
    g_autoptr(Plan) plan = shared_new(sizeof *plan, plan_clear);
    plan->caller = *caller;
    plan->caller.groups = g_memdup2(caller->groups, caller->group_count * sizeof *caller->groups);
    plan->lists_attributes = g_str_has_prefix(name, ".attributes");
    plan->dialect = (Dialect){.is_tsv = g_str_has_suffix(name, ".tsv"),
                              .guards_formulas = job->mount->settings->guard_formulas};
    plan->subject = shared_ref(subject);
    plan->parts = g_array_new(false, false, sizeof(Part));
    g_array_set_clear_func(plan->parts, part_clear);
    plan->id = key_with_key(key_with_text(key_with_key(directory->key, caller_key(caller)), name),
                            subject ? subject->key : (Key){0});
    g_auto(Place) place = node_place(directory);
    plan->mtime = place.mtime;
    g_autoptr(GHashTable) entered = g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
    Walk walk = walk_of(job, plan, entered, NULL, error);
    if (!(subject ? plan_subject(&walk, plan, subject, "")
                  : plan_host(job, plan, directory->path, "", error)))
        return NULL;
    plan->edition = edition_of(plan->id);
    g_autoptr(Content) content =
        content_of_parts(key_with_number(plan->id, (uint64_t)plan->edition->made_at),
                         plan->parts->len + 1, write_part, plan);
    content->mtime = plan->mtime;
    if (subject)
        source_set_add(&content->sources, subject->file);
    return private_file_node(job, directory, name, content, caller);
}
