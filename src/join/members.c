#include "members.h"

#include "h5mount/convention.h"
#include "h5mount/sort.h"

#define MANY_MEMBERS 4096
#define MOST_SOFT_LINKS 16 /* as in libhdf5 */

static int compare_members(const void *a, const void *b) {
    return compare_naturally(((const HostFile *)a)->path, ((const HostFile *)b)->path);
}

static Children *interpreted_children(Job *job, const Subject *group, ChildrenUse use,
                                      Error *error) {
    g_autoptr(Subject) meant = subject_interpreted(job, group, error);
    return meant ? subject_open_children(job, meant, use, error) : NULL;
}

static bool has_values(const Subject *subject) {
    return subject->kind == OBJECT_DATASET || subject->kind == OBJECT_UNKNOWN;
}

bool names_sibling(const Child *child, const Subject *group) {
    const char *last = child->alias ? strrchr(child->alias, '/') : NULL;
    if (!last)
        return child->alias;
    g_autofree char *above = g_strndup(child->alias, (size_t)(last - child->alias));
    g_autoptr(GString) own = g_string_new("");
    for (; group->parent && key_equal(group->file->version, group->parent->file->version);
         group = group->parent)
        g_string_prepend_c(g_string_prepend(own, group->name), '/');
    return strcmp(above, own->str) == 0;
}

/* A large group leaves the cache between its listing, its plan and its reading. */
static GBytes *note_of(const Subject *member, const Children *children) {
    const SourceFile *file = children->parent->file;
    return SHORTCUTS && member && member->object && children->count > MANY_MEMBERS &&
                   key_equal(member->file->version, file->version)
               ? object_note(member->object)
               : NULL;
}

static GArray *members_of_group(Job *job, const Joined *joined, bool takes_datasets, unsigned most,
                                SourceSet *sources, Error *error) {
    g_autoptr(Children) children =
        interpreted_children(job, joined->directory, CHILDREN_IN_ORDER, error);
    g_autoptr(GArray) members = host_files_new();
    for (size_t i = 0; children && i < children->count && members->len < most; i++) {
        g_auto(Child) child = {0};
        if (!job_check(job, error) || !children->ops->at(job, children, i, &child, error))
            return NULL;
        const Subject *subject = child.subject;
        if (child.is_unlisted || names_sibling(&child, joined->directory) ||
            (subject && !((takes_datasets ? has_values : subject_has_children)(subject) &&
                          path_permits(subject->file->path, &joined->caller))))
            continue;
        if (!subject && sources)
            sources->has_gaps = true;
        HostFile member = {g_strdup(child.name), .fault = subject ? NULL : child_fault(&child),
                           .note = note_of(subject, children)};
        g_array_append_val(members, member);
    }
    g_array_sort(members, compare_members);
    return children ? g_steal_pointer(&members) : NULL;
}

GArray *members_list(Job *job, const Joined *joined, bool takes_datasets, unsigned most,
                     SourceSet *sources, Error *error) {
    if (joined->roster && !takes_datasets)
        return g_array_ref(joined->roster->members);
    return subject_is_host(joined->directory)
               ? host_members(job, joined->directory, &joined->caller, most, sources, error)
               : members_of_group(job, joined, takes_datasets, most, sources, error);
}

Key members_key(const GArray *members) {
    Key key = {0};
    for (unsigned i = 0; i < members->len; i++) {
        const HostFile *member = &g_array_index(members, HostFile, i);
        key = key_with_key(key_with_text(key, member->path), member->version);
        key = member->fault ? key_with_text(key, member->fault) : key;
    }
    return key;
}

static bool find_readable(Job *job, const Caller *caller, const Children *children,
                          const char *name, Child *child, Error *error) {
    if (!children->ops->find(job, children, name, child, error))
        return false;
    if (child->name && !child->subject) {
        g_autofree char *fault = child_fault(child);
        return fail(error, EIO, "%s: %s", name, fault);
    }
    if (child->subject && !path_permits(child->subject->file->path, caller))
        g_clear_pointer(&child->subject, shared_unref);
    return true;
}

bool member_child(Job *job, const Caller *caller, const Children *children, const char *name,
                  Subject **found, Error *error) {
    g_auto(Child) child = {0};
    bool is_known = find_readable(job, caller, children, name, &child, error);
    *found = g_steal_pointer(&child.subject);
    return is_known;
}

/* A soft link to a group is a symlink in the mount, so what lies beneath it means what it does
 * where the link leads. The child stays as it is if the names do not lead to the same group. */
static bool go_to_own_place(Job *job, const Caller *caller, Child *child, unsigned *links_left,
                            Error *error) {
    if (!child->subject || !child->alias || *links_left == 0)
        return true;
    --*links_left;
    const Subject *start = child->subject->parent;
    while (*child->alias == '/' && start->parent &&
           key_equal(start->file->version, start->parent->file->version))
        start = start->parent;
    g_autoptr(Subject) place = shared_ref(start);
    g_auto(GStrv) names = g_strsplit(child->alias, "/", -1);
    for (char **name = names; place && *name; name++) {
        if (!**name || strcmp(*name, ".") == 0)
            continue;
        g_autoptr(Children) children = subject_open_children(job, place, CHILDREN_BY_NAME, error);
        g_auto(Child) next = {0};
        if (!children || !find_readable(job, caller, children, *name, &next, error) ||
            !go_to_own_place(job, caller, &next, links_left, error))
            return !is_transient(error);
        shared_unref(place);
        place = g_steal_pointer(&next.subject);
    }
    if (place && subject_is_same(place, child->subject)) {
        shared_unref(child->subject);
        child->subject = g_steal_pointer(&place);
    }
    return true;
}

bool member_find(Job *job, const Joined *joined, const HostFile *member, const SourceFile *file,
                 Subject **found, Error *error) {
    *found = NULL;
    if (member->fault)
        return fail(error, EIO, "%s", member->fault);
    if (member->left_out)
        return (*found = subject_left_out(joined->directory, member->path));
    if (member->note)
        object_recall(joined->directory->file, member->note);
    if (!subject_is_host(joined->directory)) {
        g_autoptr(Children) children =
            interpreted_children(job, joined->directory, CHILDREN_BY_NAME, error);
        return children && member_child(job, &joined->caller, children, member->path, found, error);
    }
    g_autoptr(Subject) root = NULL;
    if (file ? !(root = subject_of_file(job, file, error))
             : !host_file_open(job, member, &root, error))
        return false;
    return !root || (*found = subject_interpreted(job, root, error));
}

bool member_follow(Job *job, const Joined *joined, const Subject *member, SourceSet *sources,
                   Subject **found, Error *error) {
    g_autoptr(Subject) subject = shared_ref(member);
    *found = NULL;
    for (char **name = joined->path; subject; name++) {
        source_set_add(sources, subject->file);
        if (!*name)
            break;
        if (!subject_has_children(subject))
            return subject_check(subject, error);
        g_autoptr(Subject) directory = g_steal_pointer(&subject);
        if (**name == '/') {
            unsigned depth = 0;
            for (char **later = name; *later; later++)
                depth += **later == '/';
            return depth < MAX_JOIN_DEPTH
                       ? (*found = joined->inner(joined, directory, name)) != NULL
                       : fail(error, EIO, "joins nest past the limit of %d", MAX_JOIN_DEPTH);
        }
        g_autoptr(Children) children =
            subject_open_children(job, directory, CHILDREN_BY_NAME, error);
        g_auto(Child) child = {0};
        if (!children || !find_readable(job, &joined->caller, children, *name, &child, error) ||
            ((name[1] || joined->of_tables) &&
             !go_to_own_place(job, &joined->caller, &child, &(unsigned){MOST_SOFT_LINKS}, error)))
            return false;
        subject = g_steal_pointer(&child.subject);
    }
    if (!subject || !joined->of_tables) {
        *found = g_steal_pointer(&subject);
        return true;
    }
    g_autoptr(Subject) table = subject_has_children(subject) ? subject_of_table(subject) : NULL;
    return !table || (*found = subject_interpreted(job, table, error));
}
