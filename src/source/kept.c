#include "kept.h"

#include "h5mount/lock.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* A distant file takes only one place, since it costs far more to open again. */
#define PLACES_OF_LOCAL_FILE 5
#define USUALLY_KEPT (32 * PLACES_OF_LOCAL_FILE)
#define MOST_KEPT (2 * USUALLY_KEPT)
#define CLOSED_AT_ONCE (12 * PLACES_OF_LOCAL_FILE)
#define IDLE_SECONDS 5
#define AWAITED_MICROSECONDS (2 * G_TIME_SPAN_SECOND)

typedef struct {
    Key version;
    int fd;
    unsigned places;
    OpenedFor purpose;
    int64_t used_at;
} Kept;

/* It guards the queue and its count, and is never held while a file is opened or closed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t added = PTHREAD_COND_INITIALIZER;
static GQueue by_use; /* the most recently used is at the head */
static unsigned places_taken;

static bool is_awaited(const Kept *kept, int64_t now) {
    return kept->purpose == OPENED_AHEAD && now - kept->used_at < AWAITED_MICROSECONDS;
}

static Kept *one_to_close(void) {
    int64_t now = g_get_monotonic_time();
    const GList *place = by_use.tail;
    while (place && is_awaited(place->data, now))
        place = place->prev;
    Kept *oldest = place ? place->data : NULL;
    return oldest && (places_taken > USUALLY_KEPT ||
                      now - oldest->used_at > IDLE_SECONDS * G_TIME_SPAN_SECOND)
               ? oldest
               : NULL;
}

static Kept *await_one_to_close(void) {
    LOCKED(&lock);
    Kept *oldest = NULL;
    while (!(oldest = one_to_close())) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (by_use.length == 0)
            pthread_cond_wait(&added, &lock);
        else
            pthread_cond_timedwait(&added, &lock, &until);
    }
    g_queue_remove(&by_use, oldest);
    places_taken -= oldest->places;
    return oldest;
}

/* Closing can stall too, so it has a thread that no request waits for. */
static void *close_unused(void *unused) {
    for (;;) {
        g_autofree Kept *kept = await_one_to_close();
        close(kept->fd);
    }
    return unused;
}

/* The thread can start before the main one has chosen which signals it takes, and must take none.
 */
static void start_closing(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    g_thread_unref(g_thread_new("closer", close_unused, NULL));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static Kept *use(Key version) {
    for (GList *place = by_use.head; place; place = place->next) {
        Kept *kept = place->data;
        if (key_equal(kept->version, version)) {
            kept->used_at = g_get_monotonic_time();
            g_queue_unlink(&by_use, place);
            g_queue_push_head_link(&by_use, place);
            return kept;
        }
    }
    return NULL;
}

int kept_descriptor_get(Key version) {
    LOCKED(&lock);
    const Kept *kept = use(version);
    return kept ? fcntl(kept->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static Kept *add(const SourceFile *file, Key version, int fd) {
    int copy = places_taken < MOST_KEPT ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return NULL;
    Kept kept = {version, copy, file->is_distant ? 1 : PLACES_OF_LOCAL_FILE,
                 .used_at = g_get_monotonic_time()};
    g_queue_push_head(&by_use, g_memdup2(&kept, sizeof kept));
    places_taken += kept.places;
    /* Waking the thread costs more than closing a file, so it is given several at a time. */
    if (by_use.length == 1 || places_taken >= USUALLY_KEPT + CLOSED_AT_ONCE)
        pthread_cond_signal(&added);
    return by_use.head->data;
}

void kept_descriptor_put(const SourceFile *file, Key version, int fd, OpenedFor purpose) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_closing);
    LOCKED(&lock);
    Kept *kept = use(version);
    if (kept || (kept = add(file, version, fd)))
        kept->purpose = MAX(kept->purpose, purpose);
}

unsigned kept_descriptors_awaited(void) {
    LOCKED(&lock);
    int64_t now = g_get_monotonic_time();
    unsigned count = 0;
    for (const GList *place = by_use.head; place; place = place->next)
        count += is_awaited(place->data, now);
    return count;
}
