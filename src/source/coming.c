#include "h5mount/coming.h"

#include "ahead.h"
#include "h5mount/limits.h"
#include "h5mount/lock.h"
#include "h5mount/settings.h"
#include "kept.h"

#include <fcntl.h>

#define MOST_FETCHES (2 * MOST_FILES_AHEAD)
/* This counts for all passes together, as each such file holds a descriptor. */
#define MOST_UNUSED (3 * MOST_FILES_AHEAD)
#define HEAD_BYTES (64 * KIB)
#define SMALL_FILE_BYTES (256 * KIB)
#define MOST_FETCHED_BYTES (2 * MIB)
#define MEMORY_MICROSECONDS (5 * G_TIME_SPAN_SECOND)

typedef struct {
    void *word;
    const Mount *mount;
    Caller caller;
    ComingFile file; /* It owns the strings. */
} Fetch;

/* It guards these, is taken before the lock of kept.c, and is never held while storage is used. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *under_way, *finished; /* a word for each fetch, since hints overlap */
static int64_t forgotten_at;
/* The scheduler's workers are as few as the cores, and these do nothing but wait. */
static GThreadPool *threads;

/* Metadata lies all over a small file, and mostly at the start of a large one. That of a classic
 * file is its header, which the probe has read. */
static uint64_t length_to_fetch(const SourceFile *file, uint64_t value_bytes) {
    uint64_t size = (uint64_t)file->status.st_size;
    if (value_bytes >= size / 2)
        return MIN(size, MOST_FETCHED_BYTES);
    if (file->format == FILE_FORMAT_CLASSIC)
        return 0;
    return size <= SMALL_FILE_BYTES ? size : HEAD_BYTES;
}

/* The descriptor is kept, since another open may drop the pages. A growing file's never is. */
static void bring_near(const Fetch *fetch) {
    const ComingFile *coming = &fetch->file;
    Error ignored;
    if (!path_permits(coming->path, &fetch->caller))
        return;
    g_autoptr(SourceFile) file =
        source_get(&(Job){.mount = fetch->mount}, coming->path, coming->named_in, &ignored);
    if (!file || !file->format || file->is_growing || coming->is_only_probed)
        return;
    g_auto(Descriptor) fd = source_open_ahead(file);
    uint64_t length = fd < 0 ? 0 : length_to_fetch(file, coming->value_bytes);
    for (uint64_t at = 0; at < length; at += REQUEST_BYTES)
        posix_fadvise(fd, (off_t)at, (off_t)MIN(length - at, REQUEST_BYTES), POSIX_FADV_WILLNEED);
}

static void run_fetch(void *self, void *unused G_GNUC_UNUSED) {
    g_autofree Fetch *fetch = self;
    bring_near(fetch);
    g_free(fetch->caller.groups);
    g_free((char *)fetch->file.path);
    g_free((char *)fetch->file.named_in);
    LOCKED(&lock);
    g_hash_table_remove(under_way, fetch->word);
    g_hash_table_add(finished, fetch->word);
}

static void *word_for(const Mount *mount, const ComingFile *file) {
    Key key = key_with_number(key_with_text(mount->key, file->path), (uintptr_t)file->pass);
    return (void *)(uintptr_t)key.low;
}

/* Called with the lock held. */
static bool is_known(void *word) {
    if (!threads) {
        under_way = g_hash_table_new(NULL, NULL);
        finished = g_hash_table_new(NULL, NULL);
        threads = g_thread_pool_new(run_fetch, NULL, MOST_FETCHES, false, NULL);
    }
    int64_t now = g_get_monotonic_time();
    if (now - forgotten_at > MEMORY_MICROSECONDS) {
        g_hash_table_remove_all(finished);
        forgotten_at = now;
    }
    return g_hash_table_contains(under_way, word) || g_hash_table_contains(finished, word);
}

static void note_used(void *word) {
    LOCKED(&lock);
    if (!is_known(word))
        g_hash_table_add(finished, word);
}

bool fetch_file(const Mount *mount, const Caller *caller, const ComingFile *file) {
    void *word = word_for(mount, file);
    LOCKED(&lock);
    if (is_known(word))
        return true;
    /* Nothing is queued behind fetches that stall, where it would outlast its caller. */
    unsigned count = g_hash_table_size(under_way);
    if (count >= MOST_FETCHES || count + kept_descriptors_awaited() >= MOST_UNUSED)
        return false;
    g_hash_table_add(under_way, word);
    Fetch fetch = {word, mount, caller ? *caller : (Caller){0}, *file};
    fetch.caller.groups = g_memdup2(fetch.caller.groups, fetch.caller.group_count * sizeof(gid_t));
    fetch.file.path = g_strdup(file->path);
    fetch.file.named_in = g_strdup(file->named_in);
    g_thread_pool_push(threads, g_memdup2(&fetch, sizeof fetch), NULL);
    return true;
}

static _Thread_local Coming *innermost;

static void follow_hints(const Mount *mount) {
    for (Coming *coming = innermost; coming; coming = coming->outer) {
        uint64_t end = MIN(coming->end, coming->current + 1 + MOST_FILES_AHEAD);
        coming->end = 0;
        for (uint64_t number = coming->current; number < end; number++) {
            ComingFile file = coming->file(coming->context, number);
            if (file.path && number == coming->current)
                note_used(word_for(mount, &file));
            else if (file.path && !fetch_file(mount, NULL, &file))
                return;
        }
    }
}

void coming_begin(Coming *coming) {
    coming->outer = innermost;
    innermost = coming;
    source_on_distant_use(follow_hints);
}

void coming_clear(Coming *coming) {
    innermost = coming->outer;
    if (!innermost)
        source_on_distant_use(NULL);
}
