#include "index_store.h"

#include "h5mount/settings.h"

#include <fcntl.h>
#include <string.h>

#define MAGIC UINT64_C(0x7865646e69356889) /* \x89 and "h5index", if it is little-endian */
#define FORMAT_VERSION 3
#define HEAD_NUMBERS 5
#define STORE_BYTES (256 * MIB)
#define LEAST_FILE_BYTES (16 * KIB)
#define NAME_PATTERN "^[0-9a-f]{32}\\.index" /* A write that was cut off leaves a longer name. */

static uint64_t encoded_length(const IndexSubject *subject) {
    return (HEAD_NUMBERS + subject->piece_count + 1) * sizeof(uint64_t) + sizeof(Key);
}

void index_encode(const IndexSubject *subject, const uint64_t *starts, Buffer *out) {
    uint64_t head[HEAD_NUMBERS] = {MAGIC, FORMAT_VERSION, subject->fingerprint.low,
                                   subject->fingerprint.high, subject->piece_count};
    buffer_put(out, head, sizeof head);
    buffer_put(out, starts, (subject->piece_count + 1) * sizeof *starts);
    Key checksum = lasting_key(out->data, out->length);
    buffer_put(out, &checksum, sizeof checksum);
}

uint64_t *index_decode(const IndexSubject *subject, const uint8_t *bytes, size_t length) {
    if (length != encoded_length(subject))
        return NULL;
    g_autofree uint64_t *starts = g_memdup2(bytes + HEAD_NUMBERS * sizeof *starts,
                                            (subject->piece_count + 1) * sizeof *starts);
    g_auto(Buffer) expected = {0};
    index_encode(subject, starts, &expected);
    bool is_sound = memcmp(bytes, expected.data, length) == 0 && starts[0] == 0 &&
                    starts[subject->piece_count] <= INT64_MAX;
    for (uint64_t i = 0; i < subject->piece_count; i++)
        is_sound &= starts[i] <= starts[i + 1];
    return is_sound ? g_steal_pointer(&starts) : NULL;
}

/* The keys are summed, because the order of a set's files differs from mount to mount. */
static bool add_source(SourceFile *file, void *context) {
    const struct stat *status = &file->status;
    Key path = lasting_key(file->path, strlen(file->path));
    uint64_t stamp[] = {path.low,
                        path.high,
                        file->parts_stamp.low,
                        status->st_size,
                        status->st_mtim.tv_sec,
                        status->st_mtim.tv_nsec,
                        status->st_ctim.tv_sec,
                        status->st_ctim.tv_nsec};
    Key key = lasting_key(stamp, sizeof stamp);
    Key *sum = context;
    *sum = (Key){sum->low + key.low, sum->high + key.high};
    return true;
}

/* Those of the mount that its files belong to. */
static const Settings *settings_of(const Content *content) {
    return ((const SourceFile *)content->sources.files->pdata[0])->mount->settings;
}

/* False if the content's index is never kept. Another build may print a value differently, so the
 * fingerprint also covers the program itself. */
static bool describe(const Content *content, IndexSubject *subject) {
    struct stat program;
    if (content_is_small(content) || !content->ops->range_of || !content->sources.files ||
        !settings_of(content)->index_directory || source_set_is_growing(&content->sources) ||
        content->sources.has_listing || stat("/proc/self/exe", &program) != 0)
        return false;
    const Settings *chosen = settings_of(content);
    Key sources = {0};
    source_set_all(&content->sources, add_source, &sources);
    Range second = content->ops->range_of(content, content->piece_count > 1);
    uint64_t facts[] = {content->lasting_id.low, content->lasting_id.high, sources.low,
                        sources.high, content->sources.has_gaps, content->size,
                        content->piece_count, second.first, second.count, chosen->no_header,
                        chosen->guard_formulas, chosen->browse, chosen->missing_is_fill,
                        /* A small cache has smaller blocks, and so adds floats in another order. */
                        MIN(chosen->cache_size, 16 * MIB), program.st_size, program.st_mtim.tv_sec};
    *subject = (IndexSubject){lasting_key(facts, sizeof facts), content->piece_count};
    return encoded_length(subject) <= STORE_BYTES;
}

static char *path_of(const Content *content, const IndexSubject *subject) {
    return g_strdup_printf("%s/%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x.index",
                           settings_of(content)->index_directory, subject->fingerprint.high,
                           subject->fingerprint.low);
}

uint64_t *index_store_load(const Content *content) {
    IndexSubject subject;
    if (!describe(content, &subject))
        return NULL;
    g_autofree char *path = path_of(content, &subject);
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    uint64_t length = encoded_length(&subject);
    /* Another user could make a file whose checksum is right. */
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH) ||
        (uint64_t)status.st_size != length)
        return NULL;
    /* Bounded by the index that it becomes, which the cache counts. */
    g_autofree uint8_t *bytes = g_malloc(length);
    if (!file_read_exactly(fd, 0, length, bytes, &(Error){0}))
        return NULL;
    futimens(fd, NULL); /* Those that were used longest ago are the first to go. */
    return index_decode(&subject, bytes, length);
}

typedef struct {
    char *path;
    uint64_t bytes;
    time_t used_at;
} KeptFile;

static int newest_first(const void *a, const void *b) {
    time_t first = ((const KeptFile *)a)->used_at;
    time_t second = ((const KeptFile *)b)->used_at;
    return (first < second) - (first > second);
}

/* Returns the bytes that are still free. */
static int64_t make_room(const char *store, uint64_t needed) {
    g_autoptr(GDir) directory = g_dir_open(store, 0, NULL);
    g_autoptr(GRegex) ours = g_regex_new(NAME_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(KeptFile));
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(store, name, NULL);
        struct stat status;
        if (g_regex_match(ours, name, 0, NULL) && lstat(path, &status) == 0) {
            KeptFile file = {g_steal_pointer(&path),
                             MAX((uint64_t)status.st_size, LEAST_FILE_BYTES), status.st_mtime};
            g_array_append_val(files, file);
        }
    }
    g_array_sort(files, newest_first);
    for (unsigned i = 0; i < files->len; i++) {
        KeptFile *file = &g_array_index(files, KeptFile, i);
        needed += file->bytes;
        if (needed > STORE_BYTES)
            unlink(file->path);
        g_free(file->path);
    }
    return (int64_t)STORE_BYTES - (int64_t)needed;
}

/* --measure saves thousands in a row, so what a count found free is trusted for a moment. */
static void take_room(const char *store, uint64_t bytes) {
    static _Atomic int64_t spare, counted_at;
    int64_t now = g_get_monotonic_time();
    if (atomic_fetch_sub(&spare, (int64_t)bytes) < (int64_t)bytes ||
        now - counted_at > G_USEC_PER_SEC) {
        spare = make_room(store, bytes);
        counted_at = now;
    }
}

void index_store_save(const Content *content, const uint64_t *starts) {
    IndexSubject subject;
    if (!describe(content, &subject) || !source_set_is_current(&content->sources, false) ||
        g_mkdir_with_parents(settings_of(content)->index_directory, S_IRWXU) != 0)
        return;
    g_auto(Buffer) bytes = {0};
    g_autofree char *path = path_of(content, &subject);
    index_encode(&subject, starts, &bytes);
    take_room(settings_of(content)->index_directory, MAX(bytes.length, LEAST_FILE_BYTES));
    unlink(path); /* A file that is replaced would pass on its permissions. */
    g_file_set_contents_full(path, (const char *)bytes.data, (gssize)bytes.length,
                             G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, NULL);
}
