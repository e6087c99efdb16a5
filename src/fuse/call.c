#include "call.h"

#include "activity.h"
#include "h5mount/log.h"
#include "h5mount/program.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#define WATCH_MICROSECONDS 50000
#define RETURN_MICROSECONDS 2000000

/* It guards the two lists, and is never held while storage is used. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t call_began = PTHREAD_COND_INITIALIZER;
static GQueue unanswered, abandoned;
static pid_t last_interrupted; /* It may still want to end, though no signal is pending any more. */

const Mount *served;

static void trace(const Call *call, const char *outcome) {
    if (served->settings->debug)
        log_trace("%s node=%" G_GINT64_MODIFIER "x pid=%d%s%s: %s after %.1f ms", call->operation,
                  (uint64_t)call->id, call->thread, call->detail ? " " : "",
                  call->detail ? call->detail : "", outcome,
                  (double)(g_get_monotonic_time() - call->began_at) / G_TIME_SPAN_MILLISECOND);
}

/* We cannot see which signal a program in another PID namespace has got, but the kernel can tell
 * them apart. After ESTALE it makes the system call anew, unless the signal is fatal. That second
 * call is interrupted from its start, which is how we know to let it finish. */
static int ending_of_unseen(Call *call, int64_t now) {
    static int64_t sent_back_at = -RETURN_MICROSECONDS;
    call->has_survived |= !call->was_watched && call->began_at - sent_back_at < RETURN_MICROSECONDS;
    if (call->has_survived ||
        !g_strv_contains((const char *[]){"lookup", "getattr", "open", NULL}, call->operation))
        return 0;
    sent_back_at = now;
    return ESTALE;
}

/* The errno with which to end a call that nobody wants any more, or 0. */
static int ending_of(Call *call, int64_t now) {
    bool is_interrupted = fuse_req_interrupted(call->request);
    /* If another program waits for the same pages, the kernel asks for them again on its behalf. */
    Fate fate = is_interrupted || call->fills_page_cache || call->thread == last_interrupted
                    ? program_fate(call->thread)
                    : FATE_LIVING;
    int ending = fate == FATE_DYING                       ? EINTR
                 : fate == FATE_UNKNOWN && is_interrupted ? ending_of_unseen(call, now)
                                                          : 0;
    call->was_watched = true;
    return ending;
}

static void abandon_unwanted(void) {
    LOCKED(&lock);
    while (unanswered.length == 0)
        pthread_cond_wait(&call_began, &lock);
    int64_t now = g_get_monotonic_time();
    for (GList *place = unanswered.head, *next = NULL; place; place = next) {
        Call *call = place->data;
        next = place->next;
        int ending = now - call->began_at < WATCH_MICROSECONDS ? 0 : ending_of(call, now);
        if (ending == 0)
            continue;
        g_queue_unlink(&unanswered, place);
        g_queue_push_tail_link(&abandoned, place);
        call->is_abandoned = true;
        last_interrupted = call->thread;
        fuse_reply_err(call->request, ending);
    }
}

static void *watch(void *unused) {
    for (;;) {
        abandon_unwanted();
        g_usleep(WATCH_MICROSECONDS);
    }
    return unused;
}

void calls_start(void) {
    g_thread_unref(g_thread_new("watcher", watch, NULL));
}

static bool is_cancelled(const Job *job) {
    return ((const Call *)job->context)->is_abandoned;
}

/* Without allow_other, the kernel lets in only those who may read what we can. */
static Caller caller_of(fuse_req_t request) {
    const struct fuse_ctx *context = fuse_req_ctx(request);
    Caller caller = {.uid = served->settings->allow_other ? context->uid : 0,
                     .gid = context->gid,
                     .thread = context->pid};
    if (caller_is_trusted(&caller) || !program_is_visible(caller.thread))
        return caller;
    int count = fuse_req_getgroups(request, 0, NULL);
    count = MAX(count, 0);
    caller.groups = g_new(gid_t, count + 1);
    int found = fuse_req_getgroups(request, count, caller.groups);
    caller.group_count = (size_t)CLAMP(found, 0, count);
    return caller;
}

bool call_begin(Call *call, fuse_req_t request, const char *operation, fuse_ino_t id,
                const char *detail) {
    activity_note();
    *call = (Call){.job = {.mount = served,
                           .client = (unsigned)fuse_req_ctx(request)->pid,
                           .is_cancelled = is_cancelled,
                           .context = call},
                   .thread = fuse_req_ctx(request)->pid,
                   .request = request,
                   .id = id,
                   .operation = operation,
                   .detail = detail,
                   .began_at = g_get_monotonic_time()};
    /* A read was vetted when its file was opened, and is too frequent to vet again. */
    if (strcmp(operation, "read") != 0) {
        if (program_is_ourselves(call->thread)) {
            fuse_reply_err(request, EACCES);
            return false;
        }
        call->caller = caller_of(request);
        call->job.caller = &call->caller;
    }
    LOCKED(&lock);
    call->place.data = call;
    g_queue_push_tail_link(&unanswered, &call->place);
    pthread_cond_signal(&call_began);
    return true;
}

static bool take_from_watcher(Call *call) {
    LOCKED(&lock);
    assert(call->place.data == call);
    if (call->is_abandoned)
        return false;
    g_queue_unlink(&unanswered, &call->place);
    call->place.data = NULL;
    return true;
}

/* The one place where an error becomes an errno. */
static int errno_of(const Error *error) {
    static const int passed[] = {ENOENT, EACCES, ESTALE, EINTR, ENODATA, E2BIG, ENOMEM};
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        if (error->code == passed[i])
            return error->code;
    return EIO;
}

bool call_finish(Call *call, bool succeeded, const Error *error) {
    if (!take_from_watcher(call)) {
        trace(call, "abandoned");
        return false;
    }
    trace(call, succeeded ? "done" : g_strerror(errno_of(error)));
    if (!succeeded)
        fuse_reply_err(call->request, errno_of(error));
    return succeeded;
}

void call_clear(Call *call) {
    assert(call->is_abandoned || !call->place.data);
    g_free(call->caller.groups);
    if (!call->is_abandoned)
        return;
    pthread_mutex_lock(&lock);
    g_queue_unlink(&abandoned, &call->place);
    pthread_mutex_unlock(&lock);
    calls_forget(call->id, call->delayed_forgets);
}

static bool delay_forget(fuse_ino_t id, uint64_t lookups) {
    LOCKED(&lock);
    for (GList *place = abandoned.head; place; place = place->next) {
        Call *call = place->data;
        if (call->id == id) {
            call->delayed_forgets += lookups;
            return true;
        }
    }
    return false;
}

void calls_forget(fuse_ino_t id, uint64_t lookups) {
    if (id != FUSE_ROOT_ID && lookups > 0 && !delay_forget(id, lookups))
        node_forget((Node *)(uintptr_t)id, lookups);
}
