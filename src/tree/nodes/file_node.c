/* Nodes that are files. A node is small: its content is cached, and can be made again. */
#include "file_node.h"

#include "../elsewhere.h"
#include "../failure.h"
#include "../names/names.h"
#include "h5mount/cache.h"
#include "origin.h"
#include "status.h"
#include "zarr_node.h"

static Cache contents = CACHE_INIT_AS("contents of nodes", CACHE_CONTENTS);

static void *make_view_again(Job *job, void *context, Error *error) {
    Node *node = context;
    g_autoptr(Subject) subject = file_subject(job, node, error);
    g_autoptr(Content) content =
        subject ? content_open(job, subject, node->view, node->steps, error) : NULL;
    /* Only now may it turn out that the steps of a postponed file do not fit. */
    if (!content && error->code == ENOENT && node->steps)
        advise_other_tools(node->name, node->steps, error);
    if (!content && (is_transient(error) || (subject && !node_has_content(node))))
        return NULL;
    if (content && node_adopt(node, content))
        return g_steal_pointer(&content);
    error_set_stale(error);
    return NULL;
}

static Content *view_content(Job *job, Node *node, Error *error) {
    if (job->allowance && cache_is_loading(&contents, node->key) && !node_has_content(node) &&
        !postpone(error))
        return NULL;
    return cache_get(job, &contents, node->key, make_view_again, node, error);
}

Content *content_at_hand(Job *job, Node *node, Error *error) {
    Job hurried = *job;
    hurried.allowance = &(uint64_t){LOOKUP_ALLOWANCE_BYTES};
    return node->ops->content(&hurried, node, error);
}

static Content *plain_content(Job *job G_GNUC_UNUSED, Node *node, Error *error G_GNUC_UNUSED) {
    g_auto(Place) place = node_place(node);
    return content_of_file(place.file);
}

static mode_t plain_permissions(mode_t stored, mode_t given) {
    return given & (ALL_READ | (stored & ALL_SEARCH));
}

static const NodeOps view_ops = {.type = S_IFREG,
                                 .permissions = view_permissions,
                                 .subject = file_subject,
                                 .content = view_content};
static const NodeOps plain_ops = {
    .type = S_IFREG, .permissions = plain_permissions, .content = plain_content};

Node *intern_file(Job *job, Node *model, Place *place, Content *content) {
    model->key = model->content_id = content->id;
    model->data = content->data;
    place->mtime = content->mtime;
    model->is_growing = source_set_is_growing(&content->sources);
    Node *node = node_intern(model, place);
    size_recall(job, &node->size, content);
    return node;
}

/* What it rests on is not known yet, so it cannot be taken for any node that there has been. */
static Node *postponed_file(Node *model, const Place *place) {
    static _Atomic uint64_t count;
    model->key = model->data = key_with_number(place->shown, ++count);
    model->is_growing = place->file && place->file->is_growing;
    return node_intern(model, place);
}

/* Behind a symlink in another directory, the same file may name other neighbours. */
static uint64_t inode_number_of(Job *job, const ShownView *shown) {
    const SourceFile *file = shown->subject->file;
    uint64_t number =
        stable_hash(host_inode_number(file->mount, file->path) +
                        content_number(job, shown->subject, shown->view, shown->steps) +
                        (file->named_in ? host_inode_number(file->mount, file->named_in) : 0),
                    view_of(shown->view)->name);
    return shown->steps ? stable_hash(number, shown->steps) : number;
}

Node *view_file_node(Job *job, const NodeOrigin *found, const char *name, const ShownView *shown) {
    const Subject *subject = shown->subject;
    g_auto(Place) place = place_of_subject(subject, found);
    Node model = {.ops = &view_ops,
                  .inode_number = inode_number_of(job, shown),
                  .parent = found->directory,
                  .name = (char *)name,
                  .steps = (char *)shown->steps,
                  .view = shown->view};
    if (!shown->content)
        return postponed_file(&model, &place);
    cache_put(&contents, shown->content->id, shown->content);
    return intern_file(job, &model, &place, shown->content);
}

Node *plain_file_node(Job *job, Node *directory, const char *name, const SourceFile *file) {
    g_autoptr(Content) content = content_of_file(file);
    g_auto(Place) place = place_of_host(&file->status, file);
    Node model = {.ops = &plain_ops,
                  .inode_number = host_inode_number(file->mount, file->path),
                  .parent = directory,
                  .name = (char *)name};
    return intern_file(job, &model, &place, content);
}

static bool is_readable(SourceFile *file, void *caller) {
    return path_permits(file->path, caller);
}

Content *node_content(Job *job, Node *node, const Caller *caller, Error *error) {
    g_autoptr(Content) content = node->ops->content(job, node, error);
    if (!content)
        return NULL;
    if (!caller_is_trusted(caller) &&
        !source_set_all(&content->sources, is_readable, (void *)caller))
        return fail_null(error, EACCES, "permission denied");
    /* On ESTALE the kernel looks the name up again, and finds the new version. */
    if (!source_set_is_current(&content->sources, true) ||
        (content->sources.has_listing &&
         !key_equal(content->sources.audience, caller_key(caller)))) {
        error_set_stale(error);
        return NULL;
    }
    return g_steal_pointer(&content);
}

OpenFile *node_open(Job *job, Node *node, const Caller *caller, bool *is_direct, Error *error) {
    g_autoptr(Content) content = node_content(job, node, caller, error);
    if (!content)
        return NULL;
    g_autofree char *path = node_path(node);
    OpenFile *file = open_file_new(
        job, &(SizeQuestion){caller->thread, node, path, &node->size, content, node->inode_number},
        is_direct, error);
    if (!file)
        node_note_failure(job, node, error);
    /* A chunk is read whole and once, so the page cache would only be another copy. */
    *is_direct |= node_is_file_of_store(node);
    return file;
}

bool file_node_status(Job *job, Node *node, const Caller *caller, NodeStatus *status,
                      Error *error) {
    if (size_is_settled(&node->size)) {
        node_fill_status(node, status);
        return true;
    }
    g_autoptr(Content) content = content_at_hand(job, node, error);
    g_autofree char *path = node_path(node);
    SizeQuestion question = {caller->thread, node, path, &node->size, content, node->inode_number};
    if (!content && is_postponed(error) && size_is_awaited(&question))
        content = node->ops->content(job, node, error);
    question.content = content;
    SizeAnswer answer;
    bool done = size_for_stat(job, &question, &answer, error);
    if (error->code == EIO)
        node_note_failure(job, node, error);
    if (done)
        node_fill_status_with(node, answer, status);
    return done;
}
