/* Nodes that are files. A node is small: its content is cached, and can be made again. */
#include "file_node.h"

#include "failure.h"
#include "h5mount/cache.h"
#include "h5mount/log.h"
#include "h5mount/settings.h"
#include "measures.h"
#include "status.h"
#include "whereabouts.h"

static Cache contents = CACHE_INIT_AS("contents of nodes", CACHE_CONTENTS);

static bool learn_size(Job *job, Node *node, Content *content, Effort effort, Error *error) {
    uint64_t size = NOT_SET;
    g_auto(Measure) measure = {0};
    if (effort == MEASURE_ALL)
        measure_begin(&measure, node, content);
    if (!content_size(job, content, effort, &size, error))
        return false;
    if (size != NOT_SET) {
        node->size = size;
        node->is_exact = true;
    }
    return true;
}

static void *make_view_again(Job *job, void *context, Error *error) {
    Node *node = context;
    g_autoptr(Subject) subject = file_subject(job, node, error);
    g_autoptr(Content) content =
        subject ? content_open(job, subject, node->view, node->steps, error) : NULL;
    if (!content && error->cause == CAUSE_TRANSIENT)
        return NULL;
    if (content && key_equal(content->id, node->content_id))
        return g_steal_pointer(&content);
    error_set_stale(error);
    return NULL;
}

static Content *view_content(Job *job, Node *node, Error *error) {
    return cache_get(job, &contents, node->content_id, make_view_again, node, error);
}

static Content *plain_content(Job *job G_GNUC_UNUSED, Node *node, Error *error G_GNUC_UNUSED) {
    g_auto(Place) place = node_place(node);
    return content_of_file(place.file);
}

static void say_why(const Job *job) {
    g_autofree char *path = node_path(job->about);
    log_line("%s: measuring its text, to give an exact size; user.h5.progress tells how far that "
             "is. Streamers like cat, grep and awk do not wait, and nor does the txt view",
             path);
}

static void explain_long_wait(Job *job, const Node *node) {
    job->on_long_wait = say_why;
    job->about = node;
}

static bool settle_size(Job *job, Node *node, const Caller *caller, Error *error) {
    if (node->is_exact)
        return true;
    Habit habit = node->is_small ? HABIT_UNKNOWN : caller_habit(caller);
    Effort effort = habit >= HABIT_PAGED                            ? MEASURE_SMALL
                    : habit == HABIT_COPIER || settings.exact_sizes ? MEASURE_ALL
                                                                    : MEASURE_ALLOWED;
    explain_long_wait(job, node);
    g_autoptr(Content) content = node->ops->content(job, node, error);
    if (content && learn_size(job, node, content, effort, error))
        return true;
    node_note_failure(job, node, error);
    return false;
}

static mode_t view_permissions(mode_t stored G_GNUC_UNUSED, mode_t given) {
    return given & ALL_READ;
}

static mode_t plain_permissions(mode_t stored, mode_t given) {
    return given & (ALL_READ | (stored & ALL_SEARCH));
}

static const NodeOps view_ops = {.type = S_IFREG,
                                 .permissions = view_permissions,
                                 .refresh = settle_size,
                                 .subject = file_subject,
                                 .content = view_content};
static const NodeOps plain_ops = {
    .type = S_IFREG, .permissions = plain_permissions, .content = plain_content};

static Node *intern_file(Job *job, Node *model, const Place *place, Content *content) {
    model->key = model->content_id = content->id;
    model->data = content->data;
    model->size = content->size;
    model->is_small = content_is_small(content);
    model->is_growing = source_set_is_growing(&content->sources);
    Node *node = node_intern(model, place);
    Error ignored;
    if (!node->is_exact)
        learn_size(job, node, content, MEASURE_NOTHING, &ignored);
    return node;
}

Node *view_file_node(Job *job, const Whereabouts *found, const char *name, const ShownView *shown) {
    const Subject *subject = shown->subject;
    uint64_t number = stable_hash(host_inode_number(subject->file->path) + shown->content->number,
                                  view_name(shown->view));
    g_auto(Place) place = place_of_subject(subject, found);
    cache_put(&contents, shown->content->id, shown->content);
    Node model = {.ops = &view_ops,
                  .inode_number = shown->steps ? stable_hash(number, shown->steps) : number,
                  .parent = found->directory,
                  .name = (char *)name,
                  .steps = (char *)shown->steps,
                  .view = shown->view};
    return intern_file(job, &model, &place, shown->content);
}

Node *plain_file_node(Job *job, Node *directory, const char *name, const SourceFile *file) {
    g_autoptr(Content) content = content_of_file(file);
    g_auto(Place) place = place_of_host(&file->status, file);
    Node model = {.ops = &plain_ops,
                  .inode_number = host_inode_number(file->path),
                  .parent = directory,
                  .name = (char *)name};
    return intern_file(job, &model, &place, content);
}

static Content *own_content(Job *job G_GNUC_UNUSED, Node *node, Error *error G_GNUC_UNUSED) {
    return shared_ref(node->own_content);
}

Node *private_file_node(Job *job, Node *directory, const char *name, Content *content,
                        const Caller *caller) {
    static const NodeOps ops = {.type = S_IFREG,
                                .permissions = view_permissions,
                                .refresh = settle_size,
                                .content = own_content};
    g_auto(Place) place = node_place(directory);
    place.link_count = 1;
    Node model = {.ops = &ops,
                  .inode_number = stable_hash(directory->inode_number, name),
                  .parent = directory,
                  .name = (char *)name,
                  .own_content = content,
                  .audience = caller_key(caller)};
    return intern_file(job, &model, &place, content);
}

static bool is_readable(SourceFile *file, void *caller) {
    return path_permits(file->path, caller);
}

Stream *file_node_open(Job *job, Node *node, const Caller *caller, StreamMode mode, Error *error) {
    g_autoptr(Content) content = node->ops->content(job, node, error);
    if (!content)
        return NULL;
    if (!caller_is_trusted(caller) &&
        !source_set_all(&content->sources, is_readable, (void *)caller))
        return fail_null(error, EACCES, "permission denied");
    /* On ESTALE the kernel looks the name up again, and finds the new version. */
    if (!source_set_is_current(&content->sources, true) ||
        (node->own_content && !key_equal(node->audience, caller_key(caller)))) {
        error_set_stale(error);
        return NULL;
    }
    explain_long_wait(job, node);
    g_auto(Measure) measure = {0};
    if (mode == STREAM_MEASURED && !node->is_exact)
        measure_begin(&measure, node, content);
    Stream *stream = stream_open(job, content, mode, error);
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

bool node_has_told_only_bounds(const Node *node) {
    return node->is_exact && node->had_bound && !node->has_told_exact && !node->growth;
}

bool file_node_measure(Job *job, Node *node, Error *error) {
    explain_long_wait(job, node);
    g_autoptr(Content) content = node->ops->content(job, node, error);
    return content && learn_size(job, node, content, MEASURE_ALL, error);
}

void node_note_answer(Node *node, pid_t thread, bool is_exact) {
    if (!is_exact)
        node->times_told =
            atomic_exchange(&node->told_bound, thread) == thread ? node->times_told + 1 : 1;
    else if (node->told_bound == thread)
        node->told_bound = 0;
}

void node_warn_of_bound(Node *node, pid_t reader) {
    /* With allow_other the kernel itself asks once at every open, to check the permissions. */
    if (reader == 0 || node->told_bound != reader || node->times_told <= settings.allow_other ||
        atomic_exchange(&node->told_bound, 0) != reader)
        return;
    g_autofree char *comm = g_strdup_printf("/proc/%d/comm", reader);
    g_autofree char *name = NULL;
    g_autofree char *path = node_path(node);
    if (g_file_get_contents(comm, &name, NULL, NULL))
        log_line(
            "%s: %s was given an upper bound for the size, and reads without asking again; if it "
            "trusts that size, mount with -o copiers=+%s",
            path, g_strchomp(name), name);
}
