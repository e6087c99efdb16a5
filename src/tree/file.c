/* Nodes that are files. A node is small: its content is cached, and can be made again. */
#include "h5mount/cache.h"
#include "h5mount/log.h"
#include "h5mount/settings.h"
#include "internal.h"

static Cache contents = CACHE_INIT("contents");

static bool learn_size(Job *job, Node *node, Content *content, Effort effort, Error *error) {
    uint64_t size = NOT_SET;
    if (!content_size(job, content, effort, &size, error))
        return false;
    if (size != NOT_SET) {
        node->size = size;
        node->is_exact = true;
    }
    return true;
}

static Node *intern_file(Job *job, Node *model, Content *content) {
    model->kind = NODE_FILE;
    model->key = content->id;
    model->subject = content->subject;
    model->size = content->size;
    model->is_growing = source_set_is_growing(&content->sources);
    Node *node = node_intern(model);
    Error ignored;
    if (!node->is_exact)
        learn_size(job, node, content, MEASURE_NOTHING, &ignored);
    cache_put(&contents, content->id, content);
    return node;
}

Node *file_node(Job *job, Node *directory, const char *name, const Object *object, ViewKind view,
                const char *steps, Error *error) {
    g_autoptr(Subject) subject = subject_of_object(object);
    g_autoptr(Content) content = content_open(job, subject, view, steps, error);
    if (!content)
        return NULL;
    uint64_t number = stable_hash(
        host_inode_number(object->file->path) + object->description.address, view_name(view));
    return intern_file(job,
                       &(Node){.inode_number = steps ? stable_hash(number, steps) : number,
                               .parent = directory,
                               .name = (char *)name,
                               .text = (char *)steps,
                               .view = view,
                               .place = place_of_object(object)},
                       content);
}

Node *plain_file_node(Job *job, Node *directory, const char *name, SourceFile *file) {
    g_autoptr(Content) content = content_of_file(file);
    return intern_file(job,
                       &(Node){.inode_number = host_inode_number(file->path),
                               .parent = directory,
                               .name = (char *)name,
                               .is_plain = true,
                               .place = place_of_host(&file->status, file)},
                       content);
}

static void *make_again(Job *job, void *context, Error *error) {
    Node *node = context;
    g_auto(Place) place = node_place(node);
    if (node->is_plain)
        return content_of_file(place.file);
    g_autoptr(Object) object = object_get(job, place.file, place.address, error);
    g_autoptr(Subject) subject = object ? subject_of_object(object) : NULL;
    g_autoptr(Content) content =
        subject ? content_open(job, subject, node->view, node->text, error) : NULL;
    if (!content && error->cause == CAUSE_TRANSIENT)
        return NULL;
    if (content && key_equal(content->id, node->key))
        return g_steal_pointer(&content);
    error_set_stale(error);
    return NULL;
}

Content *node_content(Job *job, Node *node, Error *error) {
    return cache_get(job, &contents, node->key, make_again, node, error);
}

static void say_why(const Job *job) {
    g_autofree char *path = node_path(job->about);
    log_line("%s: measuring its text, to give an exact size; user.h5.progress tells how far that "
             "is. cat and head do not wait",
             path);
}

static void explain_long_wait(Job *job, const Node *node) {
    job->on_long_wait = say_why;
    job->about = node;
}

/* A failure leaves the bound, so that `stat` works on what cannot be read. */
bool file_settle_size(Job *job, Node *node, const Caller *caller, Error *error) {
    if (node->is_exact)
        return true;
    Effort effort = caller->is_streamer    ? MEASURE_SMALL
                    : settings.exact_sizes ? MEASURE_ALL
                                           : MEASURE_ALLOWED;
    explain_long_wait(job, node);
    g_autoptr(Content) content = node_content(job, node, error);
    if (content && learn_size(job, node, content, effort, error))
        return true;
    node_note_failure(job, node, error);
    return error->code != EINTR;
}

Stream *node_open(Job *job, Node *node, const Caller *caller, Error *error) {
    g_autoptr(Content) content = node_content(job, node, error);
    if (!content)
        return NULL;
    for (unsigned i = 0; !caller_is_trusted(caller) && i < content->sources.files->len; i++)
        if (!caller_may_read(caller, ((SourceFile *)content->sources.files->pdata[i])->path, error))
            return NULL;
    /* On ESTALE the kernel looks the name up again, and finds the new version. */
    if (!source_set_is_current(&content->sources, true)) {
        error_set_stale(error);
        return NULL;
    }
    explain_long_wait(job, node);
    Stream *stream = stream_open(job, content, !caller->is_streamer, error);
    if (!stream) {
        node_note_failure(job, node, error);
        return NULL;
    }
    if (stream_size(stream) != NOT_SET) {
        node->size = stream_size(stream);
        node->is_exact = true;
    }
    return stream;
}

bool node_retract_bound(Node *node) {
    return node->is_exact && node->had_bound && !atomic_exchange(&node->is_bound_retracted, true);
}
