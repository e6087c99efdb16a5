#include "h5mount/host.h"
#include "h5mount/settings.h"
#include "h5mount/sort.h"
#include "h5mount/witness.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>

GPtrArray *read_names(const char *path, Error *error) {
    int fd = path_open(path, O_RDONLY | O_DIRECTORY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return fail_null(error, errno == EACCES ? EACCES : EIO, "%s", g_strerror(errno));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; errno = 0, entry = readdir(stream);)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_ptr_array_add(names, g_strdup(entry->d_name));
    int code = errno;
    closedir(stream);
    witness_add_omitted(path, names);
    g_ptr_array_sort(names, compare_strings);
    return code == 0 ? g_steal_pointer(&names) : fail_null(error, EIO, "%s", g_strerror(code));
}

bool may_be_hdf5(const Mount *mount, const char *name) {
    for (char **pattern = mount->settings->patterns; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !mount->settings->patterns;
}

/* The names inside a file mean the neighbours of the symlink that led to it, before its own. A
 * symlink in the mount would lose that, so the file is shown in the place of each. git-annex,
 * DataLad and DVC give every file its name in this way. */
bool has_other_neighbours(const char *real, const char *named_in) {
    g_autofree char *directory = g_path_get_dirname(real);
    return strcmp(directory, named_in) != 0;
}

static bool find_nothing(Job *job G_GNUC_UNUSED, const Children *children G_GNUC_UNUSED,
                         const char *name G_GNUC_UNUSED, Child *child G_GNUC_UNUSED,
                         Error *error G_GNUC_UNUSED) {
    return true;
}

static bool add_no_names(Job *job G_GNUC_UNUSED, const Children *children G_GNUC_UNUSED,
                         const char *start G_GNUC_UNUSED, GPtrArray *names G_GNUC_UNUSED,
                         Error *error G_GNUC_UNUSED) {
    return true;
}

static void children_clear(void *self) {
    shared_unref(((Children *)self)->parent);
}

static Children *open_children(Job *job G_GNUC_UNUSED, const Subject *subject,
                               ChildrenUse use G_GNUC_UNUSED, Error *error G_GNUC_UNUSED) {
    static const ChildrenOps ops = {.find = find_nothing, .names_starting = add_no_names};
    Children *children = shared_new(sizeof *children, children_clear);
    children->ops = &ops;
    children->parent = shared_ref(subject);
    return children;
}

static const SubjectOps host_ops = {.open_children = open_children};

Subject *subject_of_host(Job *job, const char *path, Error *error) {
    struct stat status;
    if (!path_stat(path, &status, error))
        return NULL;
    Subject *subject = shared_new(sizeof *subject, subject_clear);
    subject->ops = &host_ops;
    subject->kind = OBJECT_GROUP;
    subject->key = key_with_text(job->mount->key, path);
    subject->file = source_of_plain_file(job->mount, path, NULL, &status);
    subject->link_count = 1;
    return subject;
}

bool subject_is_host(const Subject *subject) {
    return subject->ops == &host_ops;
}

static bool is_named_like_hdf5(const char *path) {
    static const char *const suffixes[] = {"h5",  "hdf5", "hdf",   "he5",   "hd5",  "nc",   "nc4",
                                           "mat", "nxs",  "nx",    "nwb",   "h5ad", "h5mu", "loom",
                                           "cxi", "emd",  "fast5", "snirf", NULL};
    const char *dot = strrchr(path, '.');
    g_autofree char *suffix = g_ascii_strdown(dot ? dot + 1 : "", -1);
    return g_strv_contains(suffixes, suffix);
}

/* The length of the name without the ending that makes it a copy. */
static size_t original_length(const char *name) {
    static const char *const endings[] = {"~", ".bak", ".orig", ".tmp", ".part"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return strlen(name) - strlen(endings[i]);
    return strlen(name);
}

const char *name_left_out(const char *name) {
    return name[original_length(name)] ? "named like a backup or an unfinished copy" : NULL;
}

Subject *subject_left_out(const Subject *directory, const char *path) {
    static const SubjectOps ops = {0};
    return subject_new_within(sizeof(Subject), subject_clear, &ops, directory, path);
}

typedef struct {
    Job *job;
    const Caller *caller;
    GArray *files;
    Key key;
    struct timespec mtime;
    unsigned most;
    GHashTable *seen; /* the real paths of members; NULL in a search for every file */
} Search;

static void host_file_clear(void *self) {
    HostFile *file = self;
    g_free(file->path);
    g_free(file->real_path);
    g_free(file->named_in);
    g_free(file->fault);
    g_clear_pointer(&file->note, g_bytes_unref);
}

GArray *host_files_new(void) {
    GArray *files = g_array_new(false, false, sizeof(HostFile));
    g_array_set_clear_func(files, host_file_clear);
    return files;
}

/* Where a symlink leads, if the mount shows that in its place. Others are passed over, since what
 * they lead to is found under its own name. */
static char *shown_in_place(const Mount *mount, const char *directory, const char *path,
                            struct stat *status) {
    g_autofree char *real = path_resolve(path, &(Error){0});
    bool is_shown = real && path_is_allowed(mount, real) && path_stat(real, status, &(Error){0}) &&
                    S_ISREG(status->st_mode) && has_other_neighbours(real, directory);
    return is_shown ? g_steal_pointer(&real) : NULL;
}

static void add_fault(Search *search, const char *path, bool is_directory, const Error *error) {
    search->key = key_with_text(key_with_text(search->key, path), error->text);
    HostFile file = {g_strdup(path), .fault = g_strdup(error->text), .is_directory = is_directory};
    g_array_append_val(search->files, file);
}

static void add_file(Search *search, const char *path, const char *real, const char *named_in,
                     const struct stat *status) {
    uint64_t version[] = {status->st_ino, status->st_size, status->st_ctim.tv_sec,
                          status->st_ctim.tv_nsec};
    HostFile file = {g_strdup(path), g_strdup(real), g_strdup(named_in),
                     .version = key_with_bytes((Key){0}, version, sizeof version),
                     .bytes = (uint64_t)status->st_size};
    search->key = key_with_key(key_with_text(search->key, file.path), file.version);
    g_array_append_val(search->files, file);
}

/* Whether it is a copy, which is then dealt with. It may still be growing, so nothing comes to rest
 * on its version. A copy of what is not HDF5 is passed over as its original would be. */
static bool leave_out(Search *search, const char *path, const char *real, const char *named_in) {
    const char *reason = search->seen ? name_left_out(path) : NULL;
    if (!reason)
        return false;
    g_autofree char *original = g_strndup(path, original_length(path));
    g_autoptr(SourceFile) source = !real || is_named_like_hdf5(original)
                                       ? NULL
                                       : source_get(search->job, real, named_in, &(Error){0});
    if (source && !source->format)
        return true;
    HostFile file = {g_strdup(path), g_strdup(real), g_strdup(named_in), .left_out = reason};
    search->key = key_with_text(search->key, path);
    g_array_append_val(search->files, file);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

static bool search_in(Search *search, const char *directory, const char *path, Error *error) {
    const Mount *mount = search->job->mount;
    g_autoptr(GPtrArray) names = read_names(directory, error);
    if (!names)
        add_fault(search, path, true, error);
    if (names && search->seen)
        g_ptr_array_sort(names, compare_names);
    for (unsigned i = 0; names && i < names->len && search->files->len < search->most; i++) {
        if (search->seen && *(const char *)names->pdata[i] == '.')
            continue;
        g_autofree char *named = g_build_filename(directory, names->pdata[i], NULL);
        g_autofree char *own = g_build_filename(path, names->pdata[i], NULL);
        struct stat status;
        if (!job_check(search->job, error))
            return false;
        if (!path_stat(named, &status, error)) {
            if (error->code != ENOENT)
                add_fault(search, own, false, error);
            continue;
        }
        g_autofree char *real = S_ISLNK(status.st_mode)
                                    ? shown_in_place(mount, directory, named, &status)
                                    : g_strdup(named);
        if (!real || !path_permits(real, search->caller))
            continue;
        bool is_candidate = S_ISREG(status.st_mode) && may_be_hdf5(mount, names->pdata[i]);
        if (is_candidate && leave_out(search, own, real, directory))
            continue;
        search->mtime = later_time(search->mtime, status.st_mtim);
        if (S_ISDIR(status.st_mode) && !search_in(search, real, own, error))
            return false;
        if (!is_candidate || (search->seen && !g_hash_table_add(search->seen, g_strdup(real))))
            continue;
        add_file(search, own, real, directory, &status);
    }
    return true;
}

/* The user has named these, so a symlink among them may lead anywhere, as a source may. */
static void add_matches(Search *search, const char *start, const GPtrArray *matches) {
    for (unsigned i = 0; i < matches->len && search->files->len < search->most; i++) {
        g_autofree char *named = g_build_filename(start, matches->pdata[i], NULL);
        g_autofree char *above = g_path_get_dirname(named);
        Error failure;
        struct stat status;
        g_autofree char *directory = path_resolve(above, &failure);
        g_autofree char *real = directory ? path_resolve(named, &failure) : NULL;
        if (leave_out(search, matches->pdata[i], real, directory))
            continue;
        if (real && path_stat(real, &status, &failure))
            add_file(search, matches->pdata[i], real, directory, &status);
        else
            add_fault(search, matches->pdata[i], false, &failure);
    }
}

static GArray *search_all(Search search, const Subject *directory, SourceSet *sources,
                          Error *error) {
    g_autoptr(GArray) files = search.files = host_files_new();
    search.key = directory->key;
    search.mtime = directory->file->status.st_mtim;
    const Mount *mount = search.job->mount;
    if (mount->matches)
        add_matches(&search, mount->source, mount->matches);
    else if (!search_in(&search, directory->file->path, "", error))
        return NULL;
    if (sources)
        source_set_add_listing(sources, search.key, search.mtime, search.caller);
    return g_steal_pointer(&files);
}

GArray *host_files(Job *job, const Subject *directory, const Caller *caller, SourceSet *sources,
                   Error *error) {
    return job_afford(job, UINT64_MAX, error)
               ? search_all((Search){job, caller, .most = UINT_MAX}, directory, sources, error)
               : NULL;
}

GArray *host_members(Job *job, const Subject *directory, const Caller *caller, unsigned most,
                     SourceSet *sources, Error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return search_all((Search){job, caller, .most = most, .seen = seen}, directory, sources, error);
}

ComingFile host_file_coming(const void *files, uint64_t number) {
    const HostFile *file = &g_array_index((const GArray *)files, HostFile, number);
    return (ComingFile){file->left_out ? NULL : file->real_path, .named_in = file->named_in,
                        .pass = files};
}

bool host_file_open(Job *job, const HostFile *file, Subject **root, Error *error) {
    *root = NULL;
    if (file->fault)
        return fail(error, EIO, "%s", file->fault);
    g_autoptr(SourceFile) source = source_get(job, file->real_path, file->named_in, error);
    if (!source || !source->format)
        return source && (!is_named_like_hdf5(file->path) || source_check_hdf5(source, error));
    g_autoptr(Subject) found = subject_of_file(job, source, error);
    if (found && subject_check(found, error))
        *root = g_steal_pointer(&found);
    return *root;
}
