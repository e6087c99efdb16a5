#include "date_node.h"

#include "status.h"

#define ESCAPED_SLASH "%2F"

bool ends_within_date(const char *name) {
    static const char form[] = "@[^@]*([=,<>]|\\.\\.)\\d{4}(" ESCAPED_SLASH "\\d\\d?)?$";
    static GRegex *regex;
    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(form, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL));
    return g_regex_match(regex, name, 0, NULL);
}

static Node *date_lookup(Job *job, Node *node, const char *name, const Caller *caller,
                         Error *error) {
    g_autoptr(GString) whole = g_string_new(name);
    Node *group = node;
    for (; node_is_part_of_date(group); group = group->parent)
        g_string_prepend(g_string_prepend(whole, ESCAPED_SLASH), group->name);
    Node *found = group->ops->lookup(job, group, whole->str, caller, error);
    if (!found || found->ops->type == S_IFREG)
        return found;
    /* The kernel allows a directory only one parent, and a symlink would lead elsewhere here. */
    bool goes_on = node_is_part_of_date(found);
    node_forget(found, 1);
    return goes_on ? date_node(node, name) : fail_null(error, ENOENT, "there is no such name");
}

static const NodeOps date_ops = {.type = S_IFDIR,
                                 .permissions = permissions_within_file,
                                 .lookup = date_lookup,
                                 .open_directory = open_empty_directory};

bool node_is_part_of_date(const Node *node) {
    return node->ops == &date_ops;
}

Node *date_node(Node *directory, const char *name) {
    g_auto(Place) place = node_place(directory);
    return node_intern_by_name(&(Node){.ops = &date_ops, .parent = directory, .name = (char *)name},
                               &place);
}
