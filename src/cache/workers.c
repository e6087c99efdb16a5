#include "h5mount/workers.h"

#include "h5mount/shared.h"

typedef struct {
    GList place;
    Job *job;
    void *shared;
    uint64_t number;
} Task;

static _Thread_local bool is_worker;

bool workers_include_me(void) {
    return is_worker;
}

static Task *next_task(Workers *workers) {
    LOCKED(&workers->lock);
    workers->idle++;
    while (g_queue_is_empty(&workers->jobs))
        pthread_cond_wait(&workers->wake, &workers->lock);
    workers->idle--;
    return g_queue_pop_head_link(&workers->jobs)->data;
}

static void *work(void *workers) {
    is_worker = true;
    for (;;) {
        g_autofree Task *task = next_task(workers);
        task->job(task->shared, task->number);
        shared_unref(task->shared);
    }
    return NULL;
}

void workers_add(Workers *workers, uint64_t most_threads, Job *job, void *shared, uint64_t number) {
    Task *task = g_new(Task, 1);
    *task = (Task){{.data = task}, job, shared_ref(shared), number};
    LOCKED(&workers->lock);
    g_queue_push_tail_link(&workers->jobs, &task->place);
    pthread_t thread;
    if (workers->jobs.length > workers->idle && workers->threads < most_threads &&
        pthread_create(&thread, NULL, work, workers) == 0) {
        pthread_detach(thread);
        workers->threads++;
    }
    pthread_cond_signal(&workers->wake);
}
