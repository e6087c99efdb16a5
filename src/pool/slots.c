#include "slots.h"

#include "h5mount/settings.h"

#include <signal.h>
#include <sys/wait.h>

#define MOST_STARTED_AT_ONCE 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;
static Process *processes;
/* A stack: the reader used last is the likeliest to have the file open. */
static Process **idle;
static uint64_t idle_count, in_background, users_waiting;
static bool stopped;

bool pool_start(Error *error) {
    processes = g_new0(Process, settings.readers);
    idle = g_new(Process *, settings.readers);
    for (; idle_count < settings.readers; idle_count++)
        idle[idle_count] = &processes[idle_count];
    if (!process_find_program(error))
        return false;
    /* Loading libhdf5 takes as long as reading a small dataset, so the first few start together. */
    uint64_t first = settings.readers - MIN(settings.readers, MOST_STARTED_AT_ONCE);
    for (uint64_t i = first; i < settings.readers; i++)
        if (!process_start(&processes[i], error))
            return false;
    for (uint64_t i = first; i < settings.readers; i++)
        if (!process_await(&processes[i], error))
            return false;
    return true;
}

void pool_stop(void) {
    LOCKED(&lock);
    stopped = true;
    for (uint64_t i = 0; i < settings.readers; i++) {
        pid_t pid = atomic_exchange(&processes[i].pid, 0);
        if (pid > 0 && kill(pid, SIGKILL) == 0)
            waitpid(pid, NULL, 0);
    }
}

/* Background work leaves one reader free, so that `ls` is answered during a long read. */
static bool must_wait(bool background) {
    bool crowded = users_waiting > 0 || in_background >= MAX(settings.readers - 1, 1);
    return stopped || idle_count == 0 || (background && crowded);
}

Process *slot_take(Job *job) {
    bool background = job->priority == PRIORITY_BACKGROUND;
    LOCKED(&lock);
    users_waiting += !background;
    while (must_wait(background))
        pthread_cond_wait(&returned, &lock);
    users_waiting -= !background;
    in_background += background;
    if (idle_count > 1)
        pthread_cond_broadcast(&returned);
    return idle[--idle_count];
}

void slot_return(Job *job, Process *process) {
    LOCKED(&lock);
    in_background -= job->priority == PRIORITY_BACKGROUND;
    idle[idle_count++] = process;
    pthread_cond_broadcast(&returned);
}
