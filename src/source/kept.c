#include "kept.h"

#include "h5mount/lock.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define USUALLY_KEPT 32
#define MOST_KEPT (2 * USUALLY_KEPT)
#define CLOSED_AT_ONCE 12
#define IDLE_SECONDS 5

typedef struct {
    Key version;
    int fd;
    int64_t used_at;
} Kept;

/* It guards the queue, and is never held while a file is opened or closed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t added = PTHREAD_COND_INITIALIZER;
static GQueue by_use; /* the most recently used is at the head */

static bool is_one_to_close(void) {
    const Kept *oldest = g_queue_peek_tail(&by_use);
    return oldest && (by_use.length > USUALLY_KEPT ||
                      g_get_monotonic_time() - oldest->used_at > IDLE_SECONDS * G_TIME_SPAN_SECOND);
}

static Kept *await_one_to_close(void) {
    LOCKED(&lock);
    while (!is_one_to_close()) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (by_use.length == 0)
            pthread_cond_wait(&added, &lock);
        else
            pthread_cond_timedwait(&added, &lock, &until);
    }
    return g_queue_pop_tail(&by_use);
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

static const Kept *use(Key version) {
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

void kept_descriptor_put(Key version, int fd) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_closing);
    LOCKED(&lock);
    if (use(version) || by_use.length >= MOST_KEPT)
        return;
    Kept kept = {version, fcntl(fd, F_DUPFD_CLOEXEC, 0), g_get_monotonic_time()};
    if (kept.fd < 0)
        return;
    g_queue_push_head(&by_use, g_memdup2(&kept, sizeof kept));
    /* Waking the thread costs more than closing a file, so it is given several at a time. */
    if (by_use.length == 1 || by_use.length >= USUALLY_KEPT + CLOSED_AT_ONCE)
        pthread_cond_signal(&added);
}
