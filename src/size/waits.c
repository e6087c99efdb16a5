/* Tells who waits for a measure and how they could avoid it, in the log and for --status. */
#include "h5mount/log.h"
#include "internal.h"

/* It guards the list, and is taken before the locks of the cache and of an index. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue waits;

static char *remedy_for(pid_t thread) {
    g_autofree char *name = process_name(thread);
    if (!name)
        return g_strdup("a program that the mount cannot see waits for the exact size; the txt "
                        "view needs no measuring, and h5mount -b lists nothing that is slow");
    return g_strdup_printf("%s waits for the exact size; cat, grep, awk and the txt view do not, "
                           "nor does a program in -o streamers=+%s (if it only reads to the end) "
                           "or listers=+%s (if it only shows sizes); for file managers and "
                           "servers, mount with -b",
                           name, name, name);
}

static void log_wait(const Job *job) {
    const SizeQuestion *question = job->about;
    g_autofree char *remedy = remedy_for(question->thread);
    log_line("%s: measuring its text: %s", question->path, remedy);
}

void wait_begin(Wait *wait, const Job *job, const SizeQuestion *question) {
    *wait = (Wait){{.data = wait}, question, *job};
    wait->job.on_long_wait = log_wait;
    wait->job.about = question;
    LOCKED(&lock);
    g_queue_push_tail_link(&waits, &wait->place);
}

void wait_end(Wait *wait) {
    LOCKED(&lock);
    g_queue_unlink(&waits, &wait->place);
}

void size_describe_waits(Buffer *out, size_t room) {
    LOCKED(&lock);
    for (const GList *place = waits.head; place && out->length < room; place = place->next) {
        const SizeQuestion *question = ((const Wait *)place->data)->question;
        g_autofree char *path = g_strdup(question->path);
        g_autofree char *remedy = remedy_for(question->thread);
        keep_to_one_line(path);
        keep_to_one_line(remedy);
        buffer_printf(out, "%s\nmeasuring %.4096s: %u%%\n", remedy, path,
                      content_progress(question->content));
    }
}
