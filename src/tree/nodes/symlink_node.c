#include "symlink_node.h"

#include "status.h"

#define LONGEST_DESTINATION 200

static mode_t all_permissions(mode_t stored G_GNUC_UNUSED, mode_t given G_GNUC_UNUSED) {
    return ACCESSPERMS;
}

static const NodeOps symlink_ops = {.type = S_IFLNK, .permissions = all_permissions};

char *relative_target(unsigned levels_up, const char *path) {
    GString *target = g_string_new("");
    for (unsigned level = 0; level < levels_up; level++)
        g_string_append(target, level > 0 ? "/.." : "..");
    if (*path)
        g_string_append_printf(target, "%s%s", levels_up > 0 ? "/" : "", path);
    else if (levels_up == 0)
        g_string_append_c(target, '.');
    return g_string_free(target, false);
}

Node *symlink_node(Node *directory, const char *name, const char *target) {
    g_auto(Place) place = node_place(directory);
    return node_intern_by_name(&(Node){.ops = &symlink_ops,
                                       .parent = directory,
                                       .name = (char *)name,
                                       .target = (char *)target},
                               &place);
}

Node *dangling_node(Job *job, Node *directory, const char *name, const char *destination,
                    NameTest *test, const void *context, Error *error) {
    g_autoptr(GString) target = g_string_new(MISSING_STEM);
    for (bool exists = true; exists;) {
        if (!test(job, context, target->str, &exists, error))
            return NULL;
        if (exists)
            g_string_append_c(target, '_');
    }
    g_autofree char *start = g_strndup(destination, LONGEST_DESTINATION);
    g_auto(GStrv) parts = g_strsplit(start, "/", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            g_string_append_printf(target, "/%s", strcmp(*part, "..") == 0 ? "%2E%2E" : *part);
    return symlink_node(directory, name, target->str);
}

const char *node_link_target(const Node *node, const Caller *caller, Error *error) {
    g_assert(node->ops == &symlink_ops);
    g_auto(Place) place = node_place(node);
    return !place.file || caller_may_read(caller, place.file->path, error) ? node->target : NULL;
}

bool node_dangles(const Node *node) {
    return node->ops->type == S_IFLNK && g_str_has_prefix(node->target, MISSING_STEM);
}
