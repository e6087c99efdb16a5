/* Finds a node by its path, as the kernel would. */
#include "h5cat.h"
#include "h5mount/settings.h"
#include "h5mount/zarr.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MOST_SYMLINKS 40

const Caller *own_caller(void) {
    static _Thread_local Caller caller;
    caller.uid = geteuid();
    caller.gid = getegid();
    return &caller;
}

static void forget(void *node) {
    node_forget(node, 1);
}

void trail_clear(Trail *trail) {
    g_clear_pointer(&trail->nodes, g_ptr_array_unref);
    g_clear_pointer(&trail->name, g_free);
    g_clear_pointer(&trail->missing, g_free);
}

Node *trail_end(const Trail *trail) {
    return trail->nodes->len > 0 ? trail->nodes->pdata[trail->nodes->len - 1]
                                 : trail->job->mount->root;
}

static bool follow(const char *path, Trail *trail, unsigned *symlinks_left, Error *error);

static bool follow_name(const char *name, Trail *trail, unsigned *symlinks_left, Error *error) {
    if (!trail->is_directory)
        return fail(error, ENOTDIR, "%s is not a group", trail->name);
    if (strcmp(name, "..") == 0) {
        g_ptr_array_set_size(trail->nodes, (int)MAX(trail->nodes->len, 1) - 1);
        return true;
    }
    NodeStatus status;
    Node *directory = trail_end(trail);
    Node *node = tree_lookup(trail->job, directory, name, own_caller(), &status, error);
    if (!node) {
        trail->missing = g_strdup(name);
        return false;
    }
    if (!S_ISLNK(status.status.st_mode)) {
        g_ptr_array_add(trail->nodes, node);
        trail->is_directory = S_ISDIR(status.status.st_mode);
        g_free(trail->name);
        trail->name = g_strdup(name);
        return true;
    }
    g_autofree char *target = g_strdup(node_link_target(node, own_caller(), error));
    g_autofree char *why = node_why(trail->job, directory, name, own_caller());
    node_forget(node, 1);
    if (why || (*symlinks_left)-- == 0)
        return fail(error, EIO, "%s", why ? why : "it leads through too many links");
    return target && follow(target, trail, symlinks_left, error);
}

static bool follow(const char *path, Trail *trail, unsigned *symlinks_left, Error *error) {
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++)
        if (**name && strcmp(*name, ".") != 0 && !follow_name(*name, trail, symlinks_left, error))
            return false;
    return true;
}

bool trail_follow(Job *job, const char *path, Trail *trail, Error *error) {
    *trail = (Trail){job, g_ptr_array_new_with_free_func(forget), true, NULL, NULL};
    return follow(path, trail, &(unsigned){MOST_SYMLINKS}, error);
}

static bool has_suffix(const char *path) {
    for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++)
        if (view != VIEW_BARE && g_str_has_suffix(path, view_of(view)->suffix))
            return true;
    return g_str_has_suffix(path, ZARR_SUFFIX);
}

/* The members of a join are always interpreted. A name that only a late member has is both a file
 * and a directory there. */
static bool is_interpreted(const Job *job, const char *path) {
    g_autofree char *framed = g_strconcat("/", path, NULL);
    return job->mount->settings->interpret || strstr(framed, "/@all/") || strstr(framed, "/@each/");
}

char *path_meant(Job *job, const char *path, Error *error) {
    g_auto(Trail) as_given = {0};
    g_auto(Trail) as_csv = {0};
    Error other;
    bool exists = trail_follow(job, path, &as_given, error);
    if (exists && !as_given.is_directory && node_view(trail_end(&as_given)) != &bare_view)
        return g_strdup(path);
    bool is_directory =
        exists && as_given.is_directory && !node_is_part_of_date(trail_end(&as_given));
    g_autofree char *csv = g_strconcat(path, ".csv", NULL);
    bool may_be_table =
        !is_directory || (is_interpreted(job, path) && *path && !g_str_has_suffix(path, "/"));
    if (may_be_table && trail_follow(job, csv, &as_csv, &other))
        return !as_given.missing || node_implies_csv(job, trail_end(&as_given), as_given.missing,
                                                     own_caller(), error)
                   ? g_steal_pointer(&csv)
                   : NULL;
    if (is_directory)
        return g_build_filename(path, ".contents.csv", NULL);
    if (exists || (error->code == ENOENT && !has_suffix(path)))
        *error = other;
    if (as_given.missing)
        node_advise(job, trail_end(&as_given), as_given.missing, own_caller(), error);
    return NULL;
}
