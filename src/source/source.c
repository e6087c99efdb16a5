/* Versions of files. A version is what stat says, so nothing is read to learn of a change. */
#include "ahead.h"
#include "archive.h"
#include "h5mount/cache.h"
#include "h5mount/limits.h"
#include "h5mount/settings.h"
#include "h5mount/witness.h"
#include "kept.h"
#include "split_file.h"
#include "writer_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

#define TRUSTED_MICROSECONDS 250000
#define LONGEST_TICK_MILLISECONDS 12
#define FIRST_USER_BLOCK 512

enum { SUPERBLOCK_VERSION = 8, SUPERBLOCK_FLAGS = 11 };
enum { FLAG_WRITER = 1, FLAG_SWMR_WRITER = 4 };

static Cache versions = CACHE_INIT("versions");
static _Thread_local void (*on_distant_use)(const Mount *mount);

void source_on_distant_use(void (*notify)(const Mount *mount)) {
    on_distant_use = notify;
}

static void note_use(const SourceFile *file) {
    if (file->is_distant && on_distant_use)
        on_distant_use(file->mount);
}

static Key version_of(const SourceFile *file, const struct stat *status) {
    uint64_t stamp[] = {status->st_dev,         status->st_ino,          status->st_size,
                        status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                        status->st_ctim.tv_nsec};
    /* The names in a file lead elsewhere if it is reached through a symlink in another directory.
     */
    Key place = key_with_text(key_with_text(file->mount->key, file->path),
                              file->named_in ? file->named_in : "");
    return key_with_key(key_with_bytes(place, stamp, sizeof stamp), file->parts_stamp);
}

static bool is_as_seen(const SourceFile *file, const struct stat *status) {
    return key_equal(file->version, version_of(file, status)) && source_parts_are_current(file);
}

/* Writes within one tick of the kernel's clock leave the same times, so nothing is read from a
 * version until its tick is over. */
static void outlast_tick(struct timespec changed) {
    for (int waited = 0; waited < LONGEST_TICK_MILLISECONDS; waited++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        double ahead = (double)(changed.tv_sec - now.tv_sec) * 1e3 +
                       (double)(changed.tv_nsec - now.tv_nsec) / 1e6;
        if (ahead < 0 || ahead > LONGEST_TICK_MILLISECONDS)
            return;
        g_usleep(1000);
    }
}

static bool probe(SourceFile *file, int fd, Error *error) {
    uint64_t size = (uint64_t)file->status.st_size;
    for (uint64_t at = 0; at < size && !file->format; at = MAX(2 * at, FIRST_USER_BLOCK)) {
        uint8_t prefix[SUPERBLOCK_FLAGS + 1] = {0};
        if (pread(fd, prefix, sizeof prefix, (off_t)at) < 0)
            return fail_as(error, CAUSE_TRANSIENT, EIO, "cannot read: %s", g_strerror(errno));
        if (at == 0 && is_classic_signature(prefix))
            file->format = FILE_FORMAT_CLASSIC;
        if (memcmp(prefix, HDF5_SIGNATURE, strlen(HDF5_SIGNATURE)) != 0)
            continue;
        if (at > 0 && archive_reaches(fd, at))
            break;
        file->format = FILE_FORMAT_HDF5;
        unsigned flags = prefix[SUPERBLOCK_VERSION] == 3 ? prefix[SUPERBLOCK_FLAGS] : 0;
        file->is_growing = flags == (FLAG_WRITER | FLAG_SWMR_WRITER);
        file->is_flagged = flags == FLAG_WRITER && !file->mount->settings->salvage;
        source_find_parts(file, fd, at);
    }
    if (file->is_growing)
        file->watch = writer_watch_get(fd);
    return true;
}

static void source_clear(void *self) {
    SourceFile *file = self;
    g_free(file->path);
    g_free(file->named_in);
    shared_unref(file->watch);
}

static bool is_version(const SourceFile *file, int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && is_as_seen(file, &status);
}

static SourceFile *source_new(const SourceFile *seen) {
    SourceFile *file = shared_new(sizeof *file, source_clear);
    file->mount = seen->mount;
    file->path = g_strdup(seen->path);
    file->named_in = g_strdup(seen->named_in);
    file->status = seen->status;
    file->version = seen->version;
    file->bytes = (uint64_t)file->status.st_size;
    file->shared.bytes += strlen(file->path);
    outlast_tick(file->status.st_ctim);
    return file;
}

static SourceFile as_seen(const Mount *mount, const char *path, const char *named_in,
                          const struct stat *status) {
    g_autofree char *directory = named_in ? g_path_get_dirname(path) : NULL;
    SourceFile seen = {.mount = mount,
                       .path = (char *)path,
                       .named_in = g_strcmp0(named_in, directory) == 0 ? NULL : (char *)named_in,
                       .status = *status};
    seen.version = version_of(&seen, status);
    return seen;
}

SourceFile *source_peek(const Mount *mount, const char *path, const char *named_in,
                        const struct stat *status) {
    g_autoptr(SourceFile) file =
        cache_peek(&versions, as_seen(mount, path, named_in, status).version);
    return file && source_parts_are_current(file) ? g_steal_pointer(&file) : NULL;
}

SourceFile *source_of_plain_file(const Mount *mount, const char *path, const char *named_in,
                                 const struct stat *status) {
    SourceFile seen = as_seen(mount, path, named_in, status);
    return source_new(&seen);
}

static void *load_version(Job *job G_GNUC_UNUSED, void *context, Error *error) {
    g_autoptr(SourceFile) file = source_new(context);
    file->is_distant = path_is_distant(file->path, &file->status);
    note_use(file);
    /* One that we may not read still has a name and a size. */
    g_auto(Descriptor) fd = path_open(file->path, O_RDONLY);
    if (fd < 0 && errno != EACCES) {
        error_set(error, CAUSE_TRANSIENT, errno, "%s", g_strerror(errno));
        return NULL;
    }
    if (fd >= 0 && !(probe(file, fd, error) && witness_check_bytes(file->path, error)))
        return NULL;
    file->version = version_of(file, &file->status);
    if (fd >= 0 && !file->is_growing && is_version(file, fd))
        kept_descriptor_put(file, file->version, fd, OPENED_TO_PROBE);
    return g_steal_pointer(&file);
}

SourceFile *source_get(Job *job, const char *path, const char *named_in, Error *error) {
    struct stat status;
    int64_t now = g_get_monotonic_time();
    if (!path_stat(path, &status, error))
        return NULL;
    if (!S_ISREG(status.st_mode))
        return fail_null(error, EIO, "it is not a regular file");
    SourceFile seen = as_seen(job->mount, path, named_in, &status);
    SourceFile *file = cache_get(job, &versions, seen.version, load_version, &seen, error);
    /* The key covers only the first part, since a look inside is what tells of others. */
    if (file && !source_parts_are_current(file)) {
        shared_unref(file);
        if ((file = load_version(job, &seen, error)))
            cache_put(&versions, seen.version, file);
    }
    if (file)
        file->checked_at = now;
    return file;
}

bool source_is_current(SourceFile *file) {
    int64_t now = g_get_monotonic_time();
    if (!file->is_growing && now - file->checked_at < TRUSTED_MICROSECONDS)
        return true;
    struct stat status;
    Error ignored;
    bool current = path_stat(file->path, &status, &ignored) && is_as_seen(file, &status);
    file->checked_at = current ? now : now - TRUSTED_MICROSECONDS;
    return current;
}

static bool fail_as_stale(const SourceFile *file, Error *error) {
    ((SourceFile *)file)->checked_at = g_get_monotonic_time() - TRUSTED_MICROSECONDS;
    error_set_stale(error);
    return false;
}

bool source_verify(const SourceFile *file, int fd, Error *error) {
    struct stat status;
    if (!witness_check_bytes(file->path, error))
        return false;
    if (fstat(fd, &status) != 0)
        return fail_as_stale(file, error);
    if (is_as_seen(file, &status))
        return true;
    bool has_grown = file->watch && status.st_dev == file->status.st_dev &&
                     status.st_ino == file->status.st_ino &&
                     status.st_size >= file->status.st_size &&
                     !writer_watch_saw_rewrite(file->watch);
    return has_grown || fail_as_stale(file, error);
}

static int open_for(OpenedFor purpose, const SourceFile *file, Error *error) {
    note_use(file);
    /* A kept descriptor does not show that another file has taken the name, so that is asked too.
     * A growing file is opened each time, which makes a network filesystem fetch its new bytes. */
    bool may_keep = !file->is_growing && source_is_current((SourceFile *)file);
    g_auto(Descriptor) fd = may_keep ? kept_descriptor_get(file->version) : -1;
    if (fd < 0)
        fd = path_open(file->path, O_RDONLY);
    if (fd >= 0) {
        if (!source_verify(file, fd, error))
            return -1;
        if (may_keep)
            kept_descriptor_put(file, file->version, fd, purpose);
        return descriptor_steal(&fd);
    }
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
        fail_as_stale(file, error);
    else
        error_set(error, errno == EACCES ? CAUSE_OTHER : CAUSE_TRANSIENT,
                  errno == EACCES ? EACCES : EIO, "%s", g_strerror(errno));
    return -1;
}

int source_open(const SourceFile *file, Error *error) {
    return open_for(OPENED_TO_USE, file, error);
}

int source_open_ahead(const SourceFile *file) {
    return open_for(OPENED_AHEAD, file, &(Error){0});
}

/* It is kept like the other, since each open may drop the pages that have been fetched. */
int source_open_direct(const SourceFile *file) {
    Key version = key_with_text(file->version, "direct");
    int fd = kept_descriptor_get(version);
    if (fd < 0 && (fd = path_open(file->path, O_RDONLY | O_DIRECT)) >= 0)
        kept_descriptor_put(file, version, fd, OPENED_TO_USE);
    return fd;
}

const ForeignFormat *foreign_format_of(Job *job, const char *path, const char *named_in) {
    Error ignored;
    g_autoptr(SourceFile) file = source_get(job, path, named_in, &ignored);
    g_auto(Descriptor) fd = file ? source_open(file, &ignored) : -1;
    return fd >= 0 ? foreign_format_at(fd, path) : NULL;
}

static const char *what_it_is_instead(const SourceFile *file, int fd) {
    const ForeignFormat *format = foreign_format_at(fd, file->path);
    return format ? format->advice : "it has no HDF5 signature";
}

bool source_check_hdf5(const SourceFile *file, Error *error) {
    if (file->is_flagged)
        return fail_as(error, CAUSE_WRITER, EIO,
                       "the file is flagged as open by a writer; wait for it to finish or, if it "
                       "crashed, use -o salvage, or run 'h5clear -s' on the file");
    if (file->format)
        return true;
    g_auto(Descriptor) fd = source_open(file, error);
    return fd >= 0 && fail_as(error, CAUSE_NOT_HDF5, EIO, "not an HDF5 file: %s",
                              file->status.st_size ? what_it_is_instead(file, fd) : "it is empty");
}
