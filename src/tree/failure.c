#include "failure.h"

#include "h5mount/cache.h"
#include "h5mount/log.h"
#include "h5mount/settings.h"

typedef struct {
    Shared shared;
    char cause[];
} Failure;
DEFINE_SHARED(Failure)

static Cache failures = CACHE_INIT("failures");

typedef struct {
    const Node *directory;
    const char *name, *cause;
} FailureReport;

static void *log_failure(Job *job G_GNUC_UNUSED, void *context, Error *error G_GNUC_UNUSED) {
    const FailureReport *report = context;
    g_autofree char *path = report->directory ? node_path(report->directory) : NULL;
    stats.failures++;
    log_line("%s/%s: %s", path ? path : "", report->name, report->cause);
    Failure *failure = shared_new(sizeof *failure + strlen(report->cause) + 1, NULL);
    memcpy(failure->cause, report->cause, strlen(report->cause));
    return failure;
}

void failure_note(Job *job, const Node *directory, const char *name, Key key, const char *cause) {
    Error unused;
    FailureReport report = {directory, name, cause};
    shared_unref(cache_get(job, &failures, key, log_failure, &report, &unused));
}

static Key failure_key(const Node *node) {
    if (node->ops->type == S_IFREG)
        return node->data;
    g_auto(Place) place = node_place(node);
    return place.file ? place.shown : node->key;
}

static Key lesser_failure_key(const Node *node) {
    return key_with_text(failure_key(node), "lesser");
}

void node_note_lesser_failure(Job *job, Node *node, const Error *error) {
    if (error->code == EIO)
        failure_note(job, node->parent, node->name, lesser_failure_key(node), error->text);
}

void node_note_failure(Job *job, Node *node, const Error *error) {
    if (is_transient(error))
        node_note_lesser_failure(job, node, error);
    else if (error->code == EIO)
        failure_note(job, node->parent, node->name, failure_key(node), error->text);
}

char *node_noted_failure(const Node *node) {
    g_autoptr(Failure) failure = cache_peek(&failures, failure_key(node));
    if (!failure)
        failure = cache_peek(&failures, lesser_failure_key(node));
    return failure ? g_strdup(failure->cause) : NULL;
}
