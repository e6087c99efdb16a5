/* A call is one request of the kernel, from its arrival until its handler returns.
 *
 * The kernel holds even a killed program until its request has an answer, and a handler can be
 * stuck in a system call on storage that has stalled. So a watcher thread looks at the calls that
 * take long. If the program is dying, the watcher answers EINTR and cancels the job; the handler
 * returns when it can, and its result is thrown away. Whichever of the two comes first answers:
 *
 *     g_auto(Call) call;
 *     if (call_begin(&call, request, "getattr", id, NULL) &&
 *         call_finish(&call, node_status(&call.job, ..., &error), &error))
 *         fuse_reply_attr(request, ...);
 *
 * Between those two calls a handler must not touch the request, which the watcher's answer frees.
 */
#pragma once

#include "h5mount/source.h"

#include <fuse_lowlevel.h>

/* The handler owns it, on its stack. */
typedef struct {
    Job job;
    Caller caller;
    pid_t thread;
    fuse_req_t request;
    fuse_ino_t id;
    const char *operation, *detail; /* for the trace */
    int64_t began_at;
    /* The kernel sends no interrupt for a read that fills the page cache, so the watcher has to
     * look at the program unprompted. The handler sets this. */
    atomic_bool fills_page_cache;

    /* The lock in call.c guards changes to these. */
    GList place;
    bool was_watched, has_survived; /* see ending_of_unseen() */
    atomic_bool is_abandoned;       /* the watcher has answered */
    uint64_t delayed_forgets;
} Call;

/* What the session serves. */
extern const Mount *served;

/* Starts the watcher. */
void calls_start(void);

/* If it returns false, it has answered. `detail` may be NULL, and must outlive the call. */
bool call_begin(Call *call, fuse_req_t request, const char *operation, fuse_ino_t id,
                const char *detail);
/* True if the handler must now answer with its result. Otherwise the request has been answered,
 * with the error or by the watcher. */
bool call_finish(Call *call, bool succeeded, const Error *error);
void call_clear(Call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

/* Passes on the kernel's forget, once no abandoned call still uses the node. */
void calls_forget(fuse_ino_t id, uint64_t lookups);
