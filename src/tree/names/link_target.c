/* Turns a soft link into the target of a symlink. The link /a/b/l -> /a/c/x, as CSV, goes so:
 *
 *   arrive at   which is                  target so far
 *   /           2 levels above /a/b       ../..
 *   a           1 level above             ..
 *   c           not above                 ../c
 *   x           named x~1.csv in there    ../c/x~1.csv
 *
 * A route that never meets a directory above the link has no path in the mount. That happens in a
 * group which an external link shows without the rest of its file. */
#include "link_target.h"

#include "../nodes/origin.h"
#include "../nodes/symlink_node.h"
#include "h5mount/settings.h"
#include "names.h"

#include <limits.h>

#define NOT_ABOVE UINT_MAX

/* How far above the directory the nearest one is that shows the subject. */
static unsigned levels_above(const Subject *directory, const Subject *subject) {
    for (unsigned levels = 0; directory; directory = directory->parent, levels++)
        if (subject_is_same(directory, subject))
            return levels;
    return NOT_ABOVE;
}

typedef struct {
    const Subject *start; /* the directory of the link */
    Subject *at;
    unsigned levels_up;
    GString *path; /* from that many levels above the start */
} Route;

static void route_clear(Route *route) {
    shared_unref(route->at);
    g_string_free(route->path, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Route, route_clear)

static void route_arrive(Route *route, const Subject *subject) {
    shared_unref(route->at);
    route->at = shared_ref(subject);
    unsigned levels = levels_above(route->start, subject);
    if (levels != NOT_ABOVE) {
        route->levels_up = levels;
        g_string_truncate(route->path, 0);
    }
}

static bool route_step(Job *job, Route *route, const char *child, ViewKind view, bool is_last,
                       Error *error) {
    g_autoptr(Children) children = subject_open_children(job, route->at, CHILDREN_BY_NAME, error);
    g_auto(Entry) entry = {0};
    if (!children || !entry_find_child(job, children, child, &entry, error))
        return false;
    if (entry.kind != ENTRY_CHILD)
        return fail(error, ENOENT, "%s leads nowhere", child);
    entry.view = !is_last && entry_is_directory(&entry, VIEW_BARE) ? VIEW_BARE : view;
    g_autofree char *name =
        name_of_entry(job, &(Namespace){children, synthetic_names}, &entry, error);
    if (!name)
        return false;
    g_string_append_printf(route->path, "%s%s", route->path->len > 0 ? "/" : "", name);
    route_arrive(route, entry.child.subject);
    return true;
}

static bool route_follow(Job *job, Route *route, const char *alias, ViewKind view, Error *error) {
    g_autoptr(Subject) first =
        *alias == '/' ? root_subject(job, route->start->file, error) : shared_ref(route->start);
    if (!first)
        return false;
    route_arrive(route, first);
    g_auto(GStrv) parts = g_strsplit(alias, "/", -1);
    for (char **part = parts; *part; part++)
        if (**part && strcmp(*part, ".") != 0 &&
            !route_step(job, route, *part, view, !part[1], error))
            return false;
    return true;
}

bool link_target(Job *job, const Subject *directory, const Entry *entry, char **target,
                 Error *error) {
    g_assert(directory && entry->kind == ENTRY_CHILD);
    unsigned levels = entry_is_directory(entry, entry->view)
                          ? levels_above(directory, entry->child.subject)
                          : NOT_ABOVE;
    *target = levels == NOT_ABOVE ? NULL : relative_target(levels, "");
    /* For those who browse, the target may be a name that is not listed, and is slow to `stat`. */
    if (*target || !entry->child.alias || entry->steps || job->mount->settings->browse)
        return true;
    g_auto(Route) route = {.start = directory, .levels_up = NOT_ABOVE, .path = g_string_new("")};
    if (!route_follow(job, &route, entry->child.alias, entry->view, error))
        return !is_transient(error);
    if (route.levels_up != NOT_ABOVE)
        *target = relative_target(route.levels_up, route.path->str);
    if (*target && strlen(*target) >= PATH_MAX)
        g_clear_pointer(target, g_free);
    return true;
}
