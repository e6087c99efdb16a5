#include "slots.h"

#include "allotment.h"
#include "h5mount/settings.h"

#include <assert.h>
#include <signal.h>
#include <sys/wait.h>

#define MOST_STARTED_AT_ONCE 4
#define MOST_STALLED_FILES 2      /* with more than these, the other files wait too */
#define UNUSED_MICROSECONDS 20000 /* about what it takes to start a reader */
#define TURN_MICROSECONDS 250000

typedef struct {
    const SourceFile *file;
    Key tenant;
    bool is_background;
    pthread_cond_t woken;
} Waiter;

/* It guards the queues, the counts and `stopped` below, and who holds which slot. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue waiters; /* in the order of their arrival */
static Slot *slots;
static uint64_t slot_count;
/* The reader used last is at the head, since it is the likeliest to have the file open. Slots with
 * no process are at the tail. */
static GQueue idle;
static uint64_t working, in_background, callers_waiting;
static bool stopped;

bool pool_start(const Settings *given, Error *error) {
    pool_settings = given;
    pool_window_bytes = allot_window(given);
    slot_count = pool_settings->readers * (1 + MOST_STALLED_FILES);
    slots = g_new0(Slot, slot_count);
    for (uint64_t i = 0; i < slot_count; i++)
        g_queue_push_tail(&idle, &slots[i]);
    return process_find_program(error);
}

/* Loading libhdf5 takes as long as reading a small dataset, so they start together. */
bool pool_warm_up(Error *error) {
    uint64_t first = MIN(pool_settings->readers, MOST_STARTED_AT_ONCE);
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
    return has_stalled && held >= pool_settings->readers;
}

/* Background work leaves one reader free, so that `ls` is answered during a long read. */
static bool must_wait(bool is_background) {
    bool crowded = callers_waiting > 0 || in_background >= MAX(pool_settings->readers - 1, 1);
    return stopped || idle.length == 0 || working >= pool_settings->readers ||
           (is_background && crowded);
}

static bool is_running(const Slot *slot) {
    return (slot->is_taken || slot->process.pid > 0) && !slot->is_stalled;
}

static bool may_serve(const Slot *slot, Key tenant) {
    return slot->leased_at == 0 || key_equal(slot->tenant, tenant);
}

/* A reader that served the file last has it open still. */
static Slot *find_own(const SourceFile *file, Key tenant) {
    Slot *found = NULL;
    for (const GList *each = idle.head; each; each = each->next) {
        Slot *slot = each->data;
        if (!is_running(slot) || !may_serve(slot, tenant))
            continue;
        if (key_equal(slot->version, file->version))
            return slot;
        found = found ? found : slot;
    }
    return found;
}

/* Starting a reader costs as much as many requests. So one that is in steady use is given up only
 * to a tenant who has none, and only after a turn. */
static Slot *find_replaceable(Key tenant) {
    uint64_t running = 0;
    bool has_one = false;
    for (const Slot *slot = slots; slot < slots + slot_count; slot++) {
        running += is_running(slot);
        has_one |= is_running(slot) && may_serve(slot, tenant);
    }
    int64_t now = g_get_monotonic_time();
    for (const GList *each = idle.tail; each; each = each->prev) {
        Slot *slot = each->data;
        if (is_running(slot) ? now - slot->returned_at >= UNUSED_MICROSECONDS ||
                                   (!has_one && now - slot->leased_at >= TURN_MICROSECONDS)
                             : running < pool_settings->readers)
            return slot;
    }
    return NULL;
}

static Slot *find_slot(const Waiter *waiter) {
    if (has_its_share(waiter->file) || must_wait(waiter->is_background))
        return NULL;
    return find_own(waiter->file, waiter->tenant) ?: find_replaceable(waiter->tenant);
}

/* Dozens may wait, so only the first who can go on is woken. That one then wakes the next. */
static void wake_next(void) {
    for (const GList *each = waiters.head; each; each = each->next)
        if (find_slot(each->data)) {
            pthread_cond_signal(&((Waiter *)each->data)->woken);
            return;
        }
}

static Slot *wait_in_line(Job *job, Waiter *waiter, Error *error) {
    GList place = {.data = waiter};
    g_queue_push_tail_link(&waiters, &place);
    Slot *slot = NULL;
    for (bool is_wanted = true; is_wanted && !(slot = find_slot(waiter));) {
        /* A caller who could not use a free reader must not keep it from background work. */
        bool goes_first = !waiter->is_background && !has_its_share(waiter->file);
        callers_waiting += goes_first;
        is_wanted = job_wait(job, &waiter->woken, &lock, error);
        callers_waiting -= goes_first;
    }
    g_queue_unlink(&waiters, &place);
    pthread_cond_destroy(&waiter->woken);
    return slot;
}

static Slot *await_slot(Job *job, const SourceFile *file, Key tenant, bool *changes_hands,
                        Error *error) {
    bool is_background = job->priority == PRIORITY_BACKGROUND;
    LOCKED(&lock);
    Slot *slot =
        wait_in_line(job, &(Waiter){file, tenant, is_background, PTHREAD_COND_INITIALIZER}, error);
    if (!slot) {
        wake_next();
        return NULL;
    }
    g_queue_remove(&idle, slot);
    *changes_hands = !may_serve(slot, tenant);
    if (*changes_hands || slot->leased_at == 0)
        slot->leased_at = g_get_monotonic_time();
    slot->tenant = tenant;
    slot->version = file->version;
    slot->is_taken = true;
    slot->is_background = is_background;
    in_background += is_background;
    working++;
    wake_next();
    return slot;
}

Slot *slot_take(Job *job, const SourceFile *file, Key tenant, Error *error) {
    bool changes_hands = false;
    Slot *slot = await_slot(job, file, tenant, &changes_hands, error);
    if (changes_hands && slot->process.pid > 0)
        process_end(&slot->process);
    return slot;
}

static void stop_counting(const Slot *slot) {
    assert(slot->is_taken);
    if (!slot->is_stalled) {
        working--;
        in_background -= slot->is_background;
    }
}

void slot_note_stall(Slot *slot) {
    LOCKED(&lock);
    stop_counting(slot);
    slot->is_stalled = true;
    wake_next();
}

/* Whether a spare has taken this one's place. */
static bool is_surplus(const Slot *slot) {
    LOCKED(&lock);
    uint64_t others = 0;
    for (const Slot *other = slots; other < slots + slot_count; other++)
        others += other != slot && other->process.pid > 0 && !other->is_stalled;
    return slot->process.pid > 0 && others >= pool_settings->readers;
}

void slot_return(Slot *slot) {
    if (is_surplus(slot))
        process_end(&slot->process);
    LOCKED(&lock);
    stop_counting(slot);
    slot->is_taken = slot->is_stalled = false;
    slot->returned_at = g_get_monotonic_time();
    (slot->process.pid > 0 ? g_queue_push_head : g_queue_push_tail)(&idle, slot);
    wake_next();
}
