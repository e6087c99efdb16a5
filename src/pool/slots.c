#include "slots.h"

#include "h5mount/settings.h"

#include <assert.h>
#include <signal.h>
#include <sys/wait.h>

#define MOST_STARTED_AT_ONCE 4
#define MOST_STALLED_FILES 2 /* with more than these, the other files wait too */

/* It guards the queue, the counts and `stopped` below, and who holds which slot. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static Slot *slots;
static uint64_t slot_count;
/* The reader used last is at the head, since it is the likeliest to have the file open. Slots with
 * no process are at the tail. */
static GQueue idle;
static uint64_t working, in_background, callers_waiting;
static bool stopped;

bool pool_start(Error *error) {
    slot_count = settings.readers * (1 + MOST_STALLED_FILES);
    slots = g_new0(Slot, slot_count);
    for (uint64_t i = 0; i < slot_count; i++)
        g_queue_push_tail(&idle, &slots[i]);
    if (!process_find_program(error))
        return false;
    /* Loading libhdf5 takes as long as reading a small dataset, so the first few start together. */
    uint64_t first = MIN(settings.readers, MOST_STARTED_AT_ONCE);
    for (uint64_t i = 0; i < first; i++)
        if (!process_start(&slots[i].process, error))
            return false;
    for (uint64_t i = 0; i < first; i++)
        if (!process_await(&slots[i].process, error))
            return false;
    return true;
}

/* A process that waits for stalled storage may not end until that answers, so it is not awaited. */
void pool_stop(void) {
    LOCKED(&lock);
    stopped = true;
    for (uint64_t i = 0; i < slot_count; i++) {
        pid_t pid = atomic_exchange(&slots[i].process.pid, 0);
        if (pid > 0 && kill(pid, SIGKILL) == 0 && !slots[i].is_stalled)
            waitpid(pid, NULL, 0);
    }
}

static bool has_its_share(const SourceFile *file) {
    uint64_t held = 0;
    bool has_stalled = false;
    for (const Slot *slot = slots; slot < slots + slot_count; slot++)
        if (slot->is_taken && key_equal(slot->version, file->version)) {
            held++;
            has_stalled |= slot->is_stalled;
        }
    return has_stalled && held >= settings.readers;
}

/* Background work leaves one reader free, so that `ls` is answered during a long read. */
static bool must_wait(bool is_background) {
    bool crowded = callers_waiting > 0 || in_background >= MAX(settings.readers - 1, 1);
    return stopped || idle.length == 0 || working >= settings.readers || (is_background && crowded);
}

/* A reader that served the file last has it open still. */
static Slot *take_idle(const SourceFile *file) {
    unsigned place = 0;
    for (const GList *each = idle.head; each; each = each->next, place++)
        if (key_equal(((const Slot *)each->data)->version, file->version) &&
            ((const Slot *)each->data)->process.pid > 0)
            return g_queue_pop_nth(&idle, place);
    return g_queue_pop_head(&idle);
}

Slot *slot_take(Job *job, const SourceFile *file, Error *error) {
    bool is_background = job->priority == PRIORITY_BACKGROUND;
    LOCKED(&lock);
    for (bool is_held_back; (is_held_back = has_its_share(file)) || must_wait(is_background);) {
        /* A caller who could not use a free reader must not keep it from background work. */
        bool goes_first = !is_background && !is_held_back;
        callers_waiting += goes_first;
        bool is_wanted = job_wait(job, &freed, &lock, error);
        callers_waiting -= goes_first;
        if (!is_wanted)
            return NULL;
    }
    Slot *slot = take_idle(file);
    slot->version = file->version;
    slot->is_taken = true;
    slot->is_background = is_background;
    in_background += is_background;
    if (++working < settings.readers)
        pthread_cond_broadcast(&freed);
    return slot;
}

static void stop_counting(const Slot *slot) {
    assert(slot->is_taken);
    if (!slot->is_stalled) {
        working--;
        in_background -= slot->is_background;
    }
    pthread_cond_broadcast(&freed);
}

void slot_note_stall(Slot *slot) {
    LOCKED(&lock);
    stop_counting(slot);
    slot->is_stalled = true;
}

/* Whether a spare has taken this one's place. */
static bool is_surplus(const Slot *slot) {
    LOCKED(&lock);
    uint64_t others = 0;
    for (const Slot *other = slots; other < slots + slot_count; other++)
        others += other != slot && other->process.pid > 0 && !other->is_stalled;
    return slot->process.pid > 0 && others >= settings.readers;
}

void slot_return(Slot *slot) {
    if (is_surplus(slot))
        process_end(&slot->process);
    LOCKED(&lock);
    stop_counting(slot);
    slot->is_taken = slot->is_stalled = false;
    (slot->process.pid > 0 ? g_queue_push_head : g_queue_push_tail)(&idle, slot);
}
