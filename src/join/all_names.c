/* The names that a directory has in any member of a join. */
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "members.h"

#define MEMBERS_AT_ONCE 64
#define MODEL_BYTES (2 * KIB)

typedef struct {
    const Joined *joined;
    GArray *listing;
    GHashTable *known; /* names; they change only between batches */
    unsigned first;
    Subject *directories[MEMBERS_AT_ONCE];
    GArray *found[MEMBERS_AT_ONCE]; /* of Child */
} Asking;

static GArray *children_new(void) {
    GArray *children = g_array_new(false, true, sizeof(Child));
    g_array_set_clear_func(children, (GDestroyNotify)child_clear);
    return children;
}

static void names_clear(void *self) {
    shared_unref(((JoinedNames *)self)->first);
    g_array_unref(((JoinedNames *)self)->children);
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

static bool ask(Job *job, void *context, uint64_t number, Error *error) {
    Asking *asking = context;
    g_auto(Coming) coming = {host_file_coming, asking->listing, asking->first + number,
                             .end = asking->listing->len};
    coming_begin(&coming);
    const HostFile *origin = &g_array_index(asking->listing, HostFile, asking->first + number);
    g_autoptr(Subject) member = NULL;
    g_autoptr(Subject) directory = NULL;
    if (!member_find(job, asking->joined, origin, NULL, &member, error) ||
        (member && !member_follow(job, asking->joined, member, NULL, &directory, error)))
        return !is_transient(error);
    if (!directory || !subject_has_children(directory) || has_only_known(job, asking, directory))
        return true;
    g_autoptr(Children) children = subject_open_children(job, directory, CHILDREN_IN_ORDER, error);
    if (!children)
        return !is_transient(error);
    asking->directories[number] = shared_ref(directory);
    GArray *found = asking->found[number] = children_new();
    for (size_t i = 0; i < children->count; i++) {
        g_array_set_size(found, found->len + 1);
        Child *child = &g_array_index(found, Child, found->len - 1);
        if (!children->ops->at(job, children, i, child, error))
            return !is_transient(error);
        child->is_unlisted |=
            names_sibling(child, directory) ||
            (child->subject && !path_permits(child->subject->file->path, &asking->joined->caller));
    }
    return true;
}

static void take(Asking *asking, unsigned number, JoinedNames *names) {
    g_autoptr(Subject) directory = g_steal_pointer(&asking->directories[number]);
    g_autoptr(GArray) found = g_steal_pointer(&asking->found[number]);
    names->first = names->first ?: g_steal_pointer(&directory);
    for (unsigned i = 0; found && i < found->len; i++) {
        Child *child = &g_array_index(found, Child, i);
        if (!child->name || !g_hash_table_add(asking->known, g_strdup(child->name)))
            continue;
        g_array_append_val(names->children, *child);
        names->shared.bytes += MODEL_BYTES;
        *child = (Child){0};
    }
}

static void *ask_all(Job *job, void *context, Error *error) {
    Asking *asking = context;
    g_autoptr(JoinedNames) names = shared_new(sizeof *names, names_clear);
    names->children = children_new();
    for (unsigned count = 0; asking->first < asking->listing->len; asking->first += count) {
        count = names->first ? MIN(asking->listing->len - asking->first, MEMBERS_AT_ONCE) : 1;
        bool is_asked = scheduler_for_each(job, count, ask, asking, error);
        for (unsigned i = 0; i < count; i++)
            take(asking, i, names);
        if (!is_asked)
            return NULL;
    }
    return g_steal_pointer(&names);
}

JoinedNames *join_all_names(Job *job, const Subject *directory, SourceSet *sources, Error *error) {
    static Cache cache = CACHE_INIT_AS("names in joins", CACHE_COSTLY);
    const Joined *joined = (const Joined *)directory;
    g_autoptr(GArray) listing = members_list(job, joined, false, UINT_MAX, sources, error);
    if (!listing)
        return NULL;
    Key key = directory->key;
    for (unsigned i = 0; i < listing->len; i++) {
        const HostFile *member = &g_array_index(listing, HostFile, i);
        key = key_with_key(key_with_text(key, member->path), member->version);
    }
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return cache_get(job, &cache, key, ask_all, &(Asking){joined, listing, .known = known}, error);
}
