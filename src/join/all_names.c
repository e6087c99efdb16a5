/* The names that a directory has in any member of a join, and in the directories beneath it. What
 * they stand for is planned on the way, so that a member is opened once for all of them. */
#include "h5mount/cache.h"
#include "h5mount/convention.h"
#include "joining.h"
#include "strands.h"

#define MOST_PASSES 4096 /* Further names get theirs when they are opened. */
#define MODEL_BYTES (2 * KIB)

static Cache all_names = CACHE_INIT_AS("names in joins", CACHE_COSTLY);

typedef struct {
    Pass pass;
    JoinedNames *names;
    GHashTable *known; /* names; they change only between batches */
    GPtrArray *passes; /* that run with it; borrowed */
} Asking;

/* What one member has. Both are NULL if it has nothing new. */
typedef struct {
    Subject *directory;
    GArray *children;
} Found;

static GArray *children_new(void) {
    GArray *children = g_array_new(false, true, sizeof(Child));
    g_array_set_clear_func(children, (GDestroyNotify)child_clear);
    return children;
}

static void names_clear(void *self) {
    JoinedNames *names = self;
    shared_unref(names->directory);
    shared_unref(names->first);
    g_array_unref(names->children);
    g_ptr_array_unref(names->prepared);
}

static void asking_clear(void *self) {
    shared_unref(((Asking *)self)->names);
    g_hash_table_unref(((Asking *)self)->known);
}

static void found_clear(void *self) {
    shared_unref(((Found *)self)->directory);
    g_clear_pointer(&((Found *)self)->children, g_array_unref);
}

/* Most members have only names that are known, which their links tell at less cost. */
static bool has_only_known(Job *job, const Asking *asking, const Subject *directory) {
    g_autoptr(Listing) links = directory->object && directory->kind == OBJECT_GROUP
                                   ? listing_get(job, directory->object, &(Error){0})
                                   : NULL;
    for (size_t i = 0; links && i < links->count; i++)
        if (!g_hash_table_contains(asking->known, links->links[i].name))
            return false;
    return SHORTCUTS && links;
}

static bool ask(Job *job, Pass *pass, const HostFile *origin, void *finding, Error *error) {
    const Asking *asking = (const Asking *)pass;
    const Joined *joined = (const Joined *)asking->names->directory;
    g_autoptr(Subject) member = NULL;
    g_autoptr(Subject) directory = NULL;
    if (!member_find(job, joined, origin, NULL, &member, error) ||
        (member && !member_follow(job, joined, member, NULL, &directory, error)))
        return !is_transient(error);
    if (!directory || !subject_has_children(directory) ||
        (asking->names->first && has_only_known(job, asking, directory)))
        return true;
    g_autoptr(Children) children = subject_open_children(job, directory, CHILDREN_IN_ORDER, error);
    if (!children)
        return !is_transient(error);
    Found *found = finding;
    *found = (Found){shared_ref(directory), children_new()};
    for (size_t i = 0; i < children->count; i++) {
        g_auto(Child) child = {0};
        if (!children->ops->at(job, children, i, &child, error))
            return !is_transient(error);
        if (!child.name || g_hash_table_contains(asking->known, child.name))
            continue;
        child.is_unlisted |=
            names_sibling(&child, directory) ||
            (child.subject && !path_permits(child.subject->file->path, &joined->caller));
        g_array_append_val(found->children, child);
        child = (Child){0};
    }
    return true;
}

static bool holds_itself(const Subject *model) {
    for (const Subject *above = model->parent; above; above = above->parent)
        if (subject_is_same(above, model))
            return true;
    return false;
}

/* A coordinate variable comes with the variables that it labels. */
static bool labels_itself(Job *job, const Child *child) {
    g_auto(SourceSet) sources = {0};
    g_auto(Selection) selection = {0};
    return subject_has_cf_axes(child->subject) &&
           subject_description(child->subject)->shape.rank == 1 &&
           subject_open(job, child->subject, &(ColumnChoice){0}, &sources, &selection,
                        &(Error){0}) &&
           axis_named(selection.array, child->name) == 0;
}

static JoinedNames *start_asking(const Subject *directory, GPtrArray *passes);

static bool prepare(Job *job, const Asking *asking, const Child *child, Error *error) {
    const Subject *model = child->subject;
    JoinedNames *names = asking->names;
    if (!model || child->is_unlisted || model->kind == OBJECT_DATATYPE ||
        asking->passes->len >= MOST_PASSES || labels_itself(job, child))
        return true;
    g_autoptr(Subject) subject = subject_in_join(names->directory, child->name, model);
    if (model->kind == OBJECT_GROUP || model->lists_directory) {
        if (!holds_itself(model))
            g_ptr_array_add(names->prepared, start_asking(subject, asking->passes));
        return true;
    }
    const Joined *joined = (const Joined *)subject;
    g_autoptr(Recipe) recipe = recipe_without_steps(joined, model);
    Pass *planning = planning_new(job, joined, joined->roster->members, recipe, error);
    if (planning) {
        g_ptr_array_add(asking->passes, planning);
        g_ptr_array_add(names->prepared, shared_ref(planning));
    }
    return planning;
}

static bool take(Job *job, Pass *pass, void *finding, Error *error) {
    const Asking *asking = (const Asking *)pass;
    JoinedNames *names = asking->names;
    Found *found = finding;
    names->first = names->first ?: g_steal_pointer(&found->directory);
    pass->goes_singly = !names->first;
    for (unsigned i = 0; found->children && i < found->children->len; i++) {
        Child *child = &g_array_index(found->children, Child, i);
        if (!g_hash_table_add(asking->known, g_strdup(child->name)))
            continue;
        if (!prepare(job, asking, child, error))
            return false;
        g_array_append_val(names->children, *child);
        names->shared.bytes += MODEL_BYTES;
        *child = (Child){0};
    }
    return true;
}

static bool finish(Job *job G_GNUC_UNUSED, Pass *pass, Error *error G_GNUC_UNUSED) {
    return pass->has_ended = true;
}

/* The result is whole once the passes have run. */
static JoinedNames *start_asking(const Subject *directory, GPtrArray *passes) {
    static const PassOps ops = {sizeof(Found), ask, take, finish, found_clear};
    JoinedNames *names = shared_new(sizeof *names, names_clear);
    names->directory = shared_ref(directory);
    names->children = children_new();
    names->prepared = g_ptr_array_new_with_free_func(shared_unref);
    Asking *asking = shared_new(sizeof *asking, asking_clear);
    asking->pass.ops = &ops;
    asking->pass.goes_singly = true;
    asking->names = shared_ref(names);
    asking->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    asking->passes = passes;
    g_ptr_array_add(passes, asking);
    return names;
}

typedef struct {
    const Joined *joined;
    GArray *listing;
    Key members;
} Inquiry;

static void *ask_all(Job *job, void *context, Error *error) {
    const Inquiry *inquiry = context;
    g_autoptr(Subject) directory = join_with_roster(job, inquiry->joined, inquiry->listing, error);
    g_autoptr(GPtrArray) passes = g_ptr_array_new_with_free_func(shared_unref);
    g_autoptr(JoinedNames) names = directory ? start_asking(directory, passes) : NULL;
    if (!names || !passes_run(job, inquiry->listing, passes, error))
        return NULL;
    for (unsigned i = 1; i < passes->len; i++) {
        const Asking *beneath = passes->pdata[i];
        if (beneath->pass.ops->take == take)
            cache_put(&all_names, key_with_key(beneath->names->directory->key, inquiry->members),
                      beneath->names);
    }
    return g_steal_pointer(&names);
}

JoinedNames *join_all_names(Job *job, const Subject *directory, SourceSet *sources, Error *error) {
    const Joined *joined = (const Joined *)directory;
    g_autoptr(GArray) listing = members_list(job, joined, false, UINT_MAX, sources, error);
    if (!listing)
        return NULL;
    Inquiry inquiry = {joined, listing, members_key(listing)};
    return cache_get(job, &all_names, key_with_key(directory->key, inquiry.members), ask_all,
                     &inquiry, error);
}
