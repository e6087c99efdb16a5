/* Remembers why things failed, for user.h5.error and so as to log each only once. */
#include "h5mount/cache.h"
#include "h5mount/log.h"
#include "internal.h"

typedef struct {
    Shared shared;
    char text[];
} Failure;
DEFINE_SHARED(Failure)

static Cache failures = CACHE_INIT("failures");

static Failure *failure_new(const char *text) {
    Failure *failure = shared_new(sizeof *failure + strlen(text) + 1, NULL);
    memcpy(failure->text, text, strlen(text));
    return failure;
}

typedef struct {
    const Node *directory;
    const char *name, *text;
} News;

static void *announce(Job *job G_GNUC_UNUSED, void *context, Error *error G_GNUC_UNUSED) {
    const News *news = context;
    g_autofree char *path = news->directory ? node_path(news->directory) : NULL;
    log_line("%s/%s: %s", path ? path : "", news->name, news->text);
    return failure_new(news->text);
}

void failure_note(Job *job, const Node *directory, const char *name, Key subject,
                  const Error *error) {
    Error unused;
    shared_unref(cache_get(job, &failures, subject, announce, &(News){directory, name, error->text},
                           &unused));
}

static Key subject_of(const Node *node) {
    if (node->kind == NODE_FILE)
        return node->subject;
    g_auto(Place) place = node_place(node);
    return place.file ? object_key(place.file, place.address) : node->key;
}

/* A bad attribute or a killed reader must not hide what is wrong with the data. */
static Key lesser_subject_of(const Node *node) {
    return key_with_number(subject_of(node), 1);
}

void node_note_lesser_failure(Job *job, Node *node, const Error *error) {
    if (error->code == EIO)
        failure_note(job, node->parent, node->name, lesser_subject_of(node), error);
}

void node_note_failure(Job *job, Node *node, const Error *error) {
    if (error->cause == CAUSE_TRANSIENT)
        node_note_lesser_failure(job, node, error);
    else if (error->code == EIO)
        failure_note(job, node->parent, node->name, subject_of(node), error);
}

/* What is wrong already, though nobody may have run into it yet. */
static char *known_fault(Job *job, Node *node) {
    Error error;
    if (node->kind == NODE_FILE) {
        g_autoptr(Content) content = node_content(job, node, &error);
        return content ? g_strdup(content->fault) : NULL;
    }
    g_autoptr(Object) object = node->kind == NODE_GROUP ? node_object(job, node, &error) : NULL;
    return object ? g_strdup(object->description.fault) : NULL;
}

char *node_failure(Job *job, Node *node) {
    char *fault = known_fault(job, node);
    g_autoptr(Failure) failure = fault ? NULL : cache_peek(&failures, subject_of(node));
    if (!fault && !failure)
        failure = cache_peek(&failures, lesser_subject_of(node));
    return failure ? g_strdup(failure->text) : fault;
}
