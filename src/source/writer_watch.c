#include "writer_watch.h"

#include "h5mount/lock.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>

struct WriterWatch {
    Shared shared;
    bool closed, rewritten;
};

/* It guards `inotify`, `watches`, and the flags of every watch. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int inotify = -1;
static GHashTable *watches; /* by inotify's number */

static void note(void *number G_GNUC_UNUSED, void *value, void *event) {
    WriterWatch *watch = value;
    uint32_t mask = ((const struct inotify_event *)event)->mask;
    watch->rewritten |= mask & IN_Q_OVERFLOW || (watch->closed && mask & IN_MODIFY);
    watch->closed |= (mask & IN_CLOSE_WRITE) != 0;
}

static void take_events(void) {
    /* Watches on files give events without names. */
    struct inotify_event event;
    while (read(inotify, &event, sizeof event) == sizeof event) {
        WriterWatch *watch = g_hash_table_lookup(watches, GINT_TO_POINTER(event.wd));
        if (event.mask & IN_Q_OVERFLOW)
            g_hash_table_foreach(watches, note, &event);
        else if (watch)
            note(NULL, watch, &event);
    }
}

static gboolean is_finished(void *number, void *value, void *unused G_GNUC_UNUSED) {
    WriterWatch *watch = value;
    bool finished = watch->rewritten || watch->shared.references == 1;
    if (finished)
        inotify_rm_watch(inotify, GPOINTER_TO_INT(number));
    return finished;
}

/* The flag outlives a writer that crashed, and comes along with a copy. The kernel grants a lease
 * only if nobody has the file open for writing; it is given back at once. */
static bool has_no_writer(int fd) {
    fcntl(fd, F_SETSIG, SIGURG); /* harmless, should someone open the file in that instant */
    return fcntl(fd, F_SETLEASE, F_RDLCK) == 0 && fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
}

WriterWatch *writer_watch_get(int fd) {
    LOCKED(&lock);
    if (!watches) {
        watches = g_hash_table_new_full(NULL, NULL, NULL, shared_unref);
        inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    }
    take_events();
    g_hash_table_foreach_remove(watches, is_finished, NULL);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    int number = inotify_add_watch(inotify, path, IN_MODIFY | IN_CLOSE_WRITE);
    if (number < 0)
        return NULL;
    if (!g_hash_table_contains(watches, GINT_TO_POINTER(number)))
        g_hash_table_insert(watches, GINT_TO_POINTER(number),
                            shared_new(sizeof(WriterWatch), NULL));
    WriterWatch *watch = g_hash_table_lookup(watches, GINT_TO_POINTER(number));
    watch->closed |= has_no_writer(fd);
    return shared_ref(watch);
}

bool writer_watch_saw_rewrite(WriterWatch *watch) {
    LOCKED(&lock);
    take_events();
    return watch->rewritten;
}
