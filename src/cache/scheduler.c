#include "h5mount/scheduler.h"

#include "h5mount/shared.h"

#define WORKERS_PER_CORE 4
#define BRIEF_MICROSECONDS 100000

typedef struct {
    GList place;
    const Mount *mount;
    unsigned client;
    WorkKind kind;
    Task *task;
    void *shared;
    uint64_t number;
} QueuedTask;

/* The lock guards these. No other lock is taken, and no task runs, while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static GQueue queues[WORK_KIND_COUNT];
static uint64_t running[WORK_KIND_COUNT];
static uint64_t workers, idle; /* one that stepped aside is in neither, one that starts in both */

static uint64_t cores = 1;
static _Thread_local const WorkKind *current; /* NULL unless the thread counts as a worker */

static _Thread_local int64_t began_at;

void scheduler_start(uint64_t count) {
    cores = count;
}

uint64_t scheduler_cores(void) {
    return cores;
}

/* No kind can take every worker. Half of those that measure are waiting for readers. */
static uint64_t startable(WorkKind kind) {
    uint64_t most = cores * (kind == WORK_MEASURE ? 2 : 1);
    return MIN(queues[kind].length, most - MIN(most, running[kind]));
}

/* NULL if the pool has a worker too many, as it does when one that stepped aside is back. */
static QueuedTask *next_task(const WorkKind *finished) {
    LOCKED(&lock);
    if (finished) {
        running[*finished] -= current != NULL;
        workers += current == NULL;
        idle++;
    }
    for (;;) {
        for (WorkKind kind = 0; kind < WORK_KIND_COUNT; kind++)
            if (startable(kind) > 0) {
                running[kind]++;
                idle--;
                return g_queue_pop_head_link(&queues[kind])->data;
            }
        if (workers > WORKERS_PER_CORE * cores)
            break;
        pthread_cond_wait(&wake, &lock);
    }
    workers--;
    idle--;
    return NULL;
}

static void find_worker(void);

static void step_aside_if_long(void) {
    if (!current || g_get_monotonic_time() - began_at < BRIEF_MICROSECONDS)
        return;
    LOCKED(&lock);
    running[*current]--;
    current = NULL;
    workers--;
    find_worker();
}

static void *work(void *unused G_GNUC_UNUSED) {
    WorkKind kind = 0;
    for (QueuedTask *queued = next_task(NULL); queued; queued = next_task(&kind)) {
        kind = queued->kind;
        current = &kind;
        began_at = g_get_monotonic_time();
        queued->task(&(Job){.mount = queued->mount,
                            .client = queued->client,
                            .priority = PRIORITY_BACKGROUND,
                            .on_check = step_aside_if_long},
                     queued->shared, queued->number);
        shared_unref(queued->shared);
        g_free(queued);
    }
    return NULL;
}

static void find_worker(void) {
    uint64_t ready = 0;
    for (WorkKind kind = 0; kind < WORK_KIND_COUNT; kind++)
        ready += startable(kind);
    pthread_t thread;
    if (ready > idle && workers < WORKERS_PER_CORE * cores &&
        pthread_create(&thread, NULL, work, NULL) == 0) {
        pthread_detach(thread);
        workers++;
        idle++;
    }
    if (ready > 0)
        pthread_cond_signal(&wake);
}

void scheduler_add(const Job *parent, WorkKind kind, Task *task, void *shared, uint64_t number) {
    QueuedTask *queued = g_new(QueuedTask, 1);
    *queued = (QueuedTask){{.data = queued},   parent->mount, parent->client, kind, task,
                           shared_ref(shared), number};
    LOCKED(&lock);
    g_queue_push_tail_link(&queues[kind], &queued->place);
    find_worker();
}
