/* The names in a join. A lookup must be quick, so it asks only the first few members, the models.
 * A name that they lack may yet be in a later one. It is then both a file and a directory, and only
 * opening it tells. */
#include "h5mount/cache.h"
#include "plan.h"

#define MOST_MODELS 16
#define MOST_CANDIDATES 256 /* Files that are not HDF5 are among them. */
#define TRUSTED_MICROSECONDS 400000

typedef struct {
    Shared shared;
    GPtrArray *members;
    bool are_all; /* No other member could have a name that these lack. */
    int64_t made_at;
} Models;
DEFINE_SHARED(Models)

static void models_clear(void *self) {
    g_ptr_array_unref(((Models *)self)->members);
}

static Models *models_of(Job *job, const Joined *joined, Error *error) {
    static Cache cache = CACHE_INIT("models of joins");
    Key key = key_with_key(joined->directory->key, caller_key(&joined->caller));
    g_autoptr(Models) known = cache_peek(&cache, key);
    if (known && g_get_monotonic_time() - known->made_at < TRUSTED_MICROSECONDS)
        return g_steal_pointer(&known);
    g_autoptr(GArray) members = members_list(job, joined, false, MOST_CANDIDATES, NULL, error);
    if (!members)
        return NULL;
    g_autoptr(Models) models = shared_new(sizeof *models, models_clear);
    models->members = g_ptr_array_new_with_free_func(shared_unref);
    models->are_all = members->len < MOST_CANDIDATES;
    for (unsigned i = 0; i < members->len && models->members->len < MOST_MODELS; i++) {
        Subject *member = NULL;
        g_auto(Coming) coming = {host_file_coming, members, i,
                                 .end = MIN(i + MOST_MODELS - models->members->len, members->len)};
        coming_begin(&coming);
        if (!member_find(job, joined, &g_array_index(members, HostFile, i), NULL, &member, error)) {
            if (is_transient(error))
                return NULL;
            models->are_all = false;
        }
        if (member)
            g_ptr_array_add(models->members, member);
    }
    models->are_all &= models->members->len < MOST_MODELS;
    models->made_at = g_get_monotonic_time();
    cache_put(&cache, key, models);
    return g_steal_pointer(&models);
}

typedef struct {
    Children children;
    GPtrArray *of_models; /* the children of this directory in each model that has it */
    bool are_all;
} JoinedChildren;
DEFINE_SHARED(JoinedChildren)

static Children *open_children(Job *job, const Subject *subject, ChildrenUse use, Error *error);

static Subject *inner_join(const Joined *outer, const Subject *directory, char *const *path);

static void joined_clear(void *self) {
    Joined *joined = self;
    subject_clear(self);
    shared_unref(joined->directory);
    g_strfreev(joined->path);
    g_free(joined->caller.groups);
    shared_unref(joined->roster);
}

static Joined *joined_new(const Subject *parent, const char *name, const Joined *like,
                          bool has_values, bool has_children) {
    static const SubjectOps ops[2][2] = {{{NULL, NULL}, {NULL, open_children}},
                                         {{join_open, NULL}, {join_open, open_children}}};
    Joined *joined = subject_new_within(sizeof *joined, joined_clear,
                                        &ops[has_values][has_children], parent, name);
    joined->subject.kind = has_values ? OBJECT_DATASET : OBJECT_GROUP;
    joined->subject.is_join = true;
    joined->subject.convention = "join";
    joined->inner = inner_join;
    joined->kind = like->kind;
    joined->directory = shared_ref(like->directory);
    joined->path = g_strdupv(like->path);
    joined->roster = shared_ref(like->roster);
    joined->caller = like->caller;
    joined->caller.groups =
        g_memdup2(like->caller.groups, like->caller.group_count * sizeof(gid_t));
    return joined;
}

static Subject *named(Joined *joined, const char *name) {
    g_free(joined->subject.name);
    joined->subject.name = g_strdup(name);
    return &joined->subject;
}

static void roster_clear(void *self) {
    room_clear(&((Roster *)self)->room);
    g_array_unref(((Roster *)self)->members);
}

Subject *join_with_roster(Job *job, const Joined *directory, GArray *members, Error *error) {
    if (directory->roster)
        return shared_ref(&directory->subject);
    Joined *joined = joined_new(&directory->subject, "/roster", directory, false, true);
    g_autoptr(Subject) subject = &joined->subject;
    subject->key = directory->subject.key;
    Roster *roster = joined->roster = shared_new(sizeof *roster, roster_clear);
    roster->members = g_array_ref(members);
    return room_take(job, &roster->room, (uint64_t)members->len * LISTED_MEMBER_BYTES, error)
               ? g_steal_pointer(&subject)
               : NULL;
}

static void go_down(Joined *joined, const char *name) {
    g_auto(GStrv) above = joined->path;
    g_autoptr(GStrvBuilder) path = g_strv_builder_new();
    g_strv_builder_addv(path, (const char **)above);
    g_strv_builder_add(path, name);
    joined->path = g_strv_builder_end(path);
}

Subject *subject_in_join(const Subject *directory, const char *name, const Subject *model) {
    Joined *joined =
        joined_new(directory, name, (const Joined *)directory,
                   !model || model->kind != OBJECT_GROUP, !model || subject_has_children(model));
    go_down(joined, name);
    if (model) {
        joined->subject.convention = model->convention ? model->convention : "join";
        joined->subject.lists_directory = model->lists_directory;
    }
    return &joined->subject;
}

/* `model` is NULL if no model has it. */
static void make_child(const Children *children, const char *name, const Subject *model,
                       Child *child) {
    child->name = g_strdup(name);
    child->subject = subject_in_join(children->parent, name, model);
}

/* To find `x@0.csv`, a lookup asks for children called `x@0`, `x.csv` and the like. */
static bool may_be_spelling(const char *name) {
    const char *dot = strrchr(name, '.');
    return strpbrk(name, "@~%") || dot == name || (dot && g_ascii_isalpha(dot[1]));
}

static bool find_child(Job *job, const Children *children, const char *name, Child *child,
                       Error *error) {
    const JoinedChildren *own = (const JoinedChildren *)children;
    const Caller *caller = &((const Joined *)children->parent)->caller;
    bool may_exist = !own->are_all && !may_be_spelling(name);
    g_autoptr(Subject) model = NULL;
    for (unsigned i = 0; !model && i < own->of_models->len; i++)
        if (!member_child(job, caller, own->of_models->pdata[i], name, &model, error)) {
            if (is_transient(error))
                return false;
            may_exist = true;
        }
    if (model ? model->kind != OBJECT_DATATYPE : may_exist)
        make_child(children, name, model, child);
    return true;
}

static bool child_at(Job *job, const Children *children, size_t position, Child *child,
                     Error *error) {
    const Children *first = ((const JoinedChildren *)children)->of_models->pdata[0];
    const Caller *caller = &((const Joined *)children->parent)->caller;
    g_auto(Child) model = {0};
    if (!first->ops->at(job, first, position, &model, error))
        return false;
    bool is_known = model.subject && path_permits(model.subject->file->path, caller);
    make_child(children, model.name, is_known ? model.subject : NULL, child);
    child->is_unlisted = model.is_unlisted || !is_known || model.subject->kind == OBJECT_DATATYPE ||
                         names_sibling(&model, first->parent);
    return true;
}

static bool names_starting(Job *job, const Children *children, const char *start, GPtrArray *names,
                           Error *error) {
    const GPtrArray *of_models = ((const JoinedChildren *)children)->of_models;
    for (unsigned i = 0; i < of_models->len; i++) {
        const Children *model = of_models->pdata[i];
        if (!model->ops->names_starting(job, model, start, names, error))
            return false;
    }
    return true;
}

static void children_clear(void *self) {
    shared_unref(((Children *)self)->parent);
    g_ptr_array_unref(((JoinedChildren *)self)->of_models);
}

/* A listing shows the first model that has the directory. */
static Children *open_children(Job *job, const Subject *subject, ChildrenUse use, Error *error) {
    static const ChildrenOps ops = {find_child, child_at, names_starting};
    const Joined *joined = (const Joined *)subject;
    g_autoptr(Models) models = models_of(job, joined, error);
    if (!models)
        return NULL;
    g_autoptr(JoinedChildren) own = shared_new(sizeof *own, children_clear);
    own->children.ops = &ops;
    own->children.parent = shared_ref(subject);
    own->of_models = g_ptr_array_new_with_free_func(shared_unref);
    own->are_all = models->are_all;
    for (unsigned i = 0; i < models->members->len; i++) {
        g_autoptr(Subject) directory = NULL;
        Children *children = NULL;
        bool is_first = own->of_models->len == 0;
        if (!member_follow(job, joined, models->members->pdata[i], NULL, &directory, error) ||
            (directory && subject_has_children(directory) &&
             !(children = subject_open_children(job, directory, is_first ? use : CHILDREN_BY_NAME,
                                                error)))) {
            if (is_transient(error))
                return NULL;
            own->are_all = false;
        }
        if (children && is_first)
            own->children.count = children->count;
        if (children)
            g_ptr_array_add(own->of_models, children);
    }
    return shared_ref(own);
}

/* Each member has subgroups of its own, so within a join the inner one is part of the path. */
static Subject *join_within_join(const Subject *directory, JoinKind kind) {
    Joined *joined = joined_new(directory, join_names[kind], (const Joined *)directory, true, true);
    go_down(joined, join_names[kind]);
    return named(joined, "value");
}

Subject *subject_of_join(const Job *job, const Subject *directory, JoinKind kind) {
    if (directory->is_join)
        return join_within_join(directory, kind);
    Joined like = {.kind = kind, .directory = (Subject *)directory, .path = (char *[]){NULL}};
    if (job->caller)
        like.caller = *job->caller;
    Joined *joined = joined_new(directory, kind == JOIN_ALL ? "@all" : "@each", &like,
                                !subject_is_host(directory), true);
    /* What a member means can depend on the way by which the directory was reached. */
    Key key = key_with_key(joined->subject.key, caller_key(&like.caller));
    for (const Subject *above = directory; above; above = above->parent)
        key = key_with_text(key_with_key(key, above->key), above->name ? above->name : "");
    joined->subject.key = key;
    return named(joined, "value");
}

/* Whether its members have the path shows when it is opened, so nothing is asked of them here. */
static Subject *inner_join(const Joined *outer, const Subject *directory, char *const *path) {
    JoinKind kind = strcmp(*path, join_names[JOIN_ALL]) == 0 ? JOIN_ALL : JOIN_EACH;
    Subject *subject = subject_of_join(&(Job){.caller = &outer->caller}, directory, kind);
    while (*++path) {
        g_autoptr(Subject) above = subject;
        Joined *joined = joined_new(above, *path, (const Joined *)above, true, true);
        go_down(joined, *path);
        subject = &joined->subject;
    }
    g_autoptr(Subject) group = subject;
    return outer->of_tables ? subject_of_joined_tables(group) : shared_ref(group);
}

Subject *subject_of_joined_tables(const Subject *directory) {
    Joined *joined = joined_new(directory, "/table", (const Joined *)directory, true, false);
    joined->of_tables = true;
    return named(joined, "table");
}
