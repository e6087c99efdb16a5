#include "measures.h"

#include "h5mount/lock.h"

/* It guards the list, and is taken before the locks of the cache and of an index. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue running;

void measure_begin(Measure *measure, const Node *node, const Content *content) {
    *measure = (Measure){{.data = measure}, node, content};
    LOCKED(&lock);
    g_queue_push_tail_link(&running, &measure->place);
}

void measure_end(Measure *measure) {
    if (!measure->node)
        return;
    LOCKED(&lock);
    g_queue_unlink(&running, &measure->place);
}

void measures_describe(Buffer *out) {
    LOCKED(&lock);
    for (const GList *place = running.head; place && out->length < MAX_XATTR_BYTES / 2;
         place = place->next) {
        const Measure *measure = place->data;
        g_autofree char *path = node_path(measure->node);
        keep_to_one_line(path);
        buffer_printf(out, "measuring %.4096s: %u%%\n", path, content_progress(measure->content));
    }
}
