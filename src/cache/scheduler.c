#include "h5mount/scheduler.h"

#include "h5mount/settings.h"
#include "h5mount/shared.h"

typedef struct {
    GList place;
    Task *task;
    void *shared;
    uint64_t number;
} QueuedTask;

typedef struct {
    pthread_cond_t wake;
    GQueue tasks;
    unsigned threads, idle;
} Queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Queue queues[WORK_KIND_COUNT];

static QueuedTask *next_task(Queue *queue) {
    LOCKED(&lock);
    queue->idle++;
    while (g_queue_is_empty(&queue->tasks))
        pthread_cond_wait(&queue->wake, &lock);
    queue->idle--;
    return g_queue_pop_head_link(&queue->tasks)->data;
}

static void *work(void *queue) {
    for (;;) {
        g_autofree QueuedTask *queued = next_task(queue);
        queued->task(&(Job){.priority = PRIORITY_BACKGROUND}, queued->shared, queued->number);
        shared_unref(queued->shared);
    }
    return NULL;
}

void scheduler_add(WorkKind kind, Task *task, void *shared, uint64_t number) {
    Queue *queue = &queues[kind];
    uint64_t most_threads = settings.cores * (kind == WORK_MEASURE ? 2 : 1);
    QueuedTask *queued = g_new(QueuedTask, 1);
    *queued = (QueuedTask){{.data = queued}, task, shared_ref(shared), number};
    LOCKED(&lock);
    g_queue_push_tail_link(&queue->tasks, &queued->place);
    pthread_t thread;
    if (queue->tasks.length > queue->idle && queue->threads < most_threads &&
        pthread_create(&thread, NULL, work, queue) == 0) {
        pthread_detach(thread);
        queue->threads++;
    }
    pthread_cond_signal(&queue->wake);
}
