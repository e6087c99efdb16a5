#include "reports.h"

#include "h5mount/cache.h"
#include "h5mount/log.h"
#include "h5mount/meter.h"
#include "h5mount/settings.h"
#include "names/entry.h"
#include "nodes/host_node.h"

#include <unistd.h>

#define WHY_PREFIX "why."
#define LOG_PREFIX "log."

static void put_stats(Buffer *out) {
    const struct {
        const char *name;
        uint64_t value;
    } counters[] = {{"hits", stats.hits},
                    {"misses", stats.misses},
                    {"chunks_decoded", stats.chunks_decoded},
                    {"bytes_read", stats.bytes_read},
                    {"reader_restarts", stats.reader_restarts},
                    {"requests", stats.requests}};
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
        buffer_printf(out, "%s%s=%" G_GUINT64_FORMAT, i > 0 ? "\n" : "", counters[i].name,
                      counters[i].value);
}

static void put_status(Buffer *out) {
    buffer_printf(out,
                  "cache: %.0f of %.0f MiB\nerrors: %" G_GUINT64_FORMAT
                  "\nreaders restarted: %" G_GUINT64_FORMAT "\n",
                  (double)cache_bytes_used() / MIB, (double)budget_total() / MIB,
                  (uint64_t)stats.failures, (uint64_t)stats.reader_restarts);
    size_describe_waits(out, MAX_XATTR_BYTES / 2);
    meter_describe(out, MAX_XATTR_BYTES / 2);
}

static char *why_link_fails(Job *job, Node *directory, const char *name) {
    if (!directory->ops->subject)
        return g_strdup("it is a symlink that leads nowhere, or out of the source; -o "
                        "allow_path=DIR lets it reach DIR");
    Error error;
    g_autoptr(Subject) subject = directory->ops->subject(job, directory, &error);
    g_autoptr(Children) children =
        subject ? subject_open_children(job, subject, CHILDREN_BY_NAME, &error) : NULL;
    g_auto(Entry) entry = {0};
    return children && entry_find_child(job, children, name, &entry, &error) &&
                   entry.kind == ENTRY_DANGLING
               ? child_fault(&entry.child)
               : NULL;
}

char *node_why(Job *job, Node *directory, const char *name, const Caller *caller) {
    Error error;
    Node *node = directory->ops->lookup(job, directory, name, caller, &error);
    if (!node)
        return g_strdup(error.text);
    bool dangles = node->ops->type == S_IFLNK && g_str_has_prefix(node->target, MISSING_STEM);
    /* The steps of a postponed file, as every join is, are tried only when it is opened. */
    bool is_postponed = node->ops->content && !node_has_content(node);
    g_autoptr(Content) content = is_postponed ? node_content(job, node, caller, &error) : NULL;
    node_forget(node, 1);
    if (is_postponed && !content && error.code == ENOENT)
        return g_strdup(error.text);
    return dangles ? why_link_fails(job, directory, name) : NULL;
}

/* The log and the measures name the files of every user, so only the mount's owner gets them. */
bool node_report(Job *job, Node *node, const char *name, const Caller *caller, Buffer *out,
                 Error *error) {
    if (node->ops->lookup && g_str_has_prefix(name, WHY_PREFIX)) {
        const char *child = name + strlen(WHY_PREFIX);
        if (!*child || strchr(child, '/') || strcmp(child, "..") == 0 ||
            (node->ops == &host_node_ops && !caller_is_trusted(caller) &&
             !path_permits(node->path, caller)))
            return fail(error, EACCES, "permission denied");
        g_autofree char *why = node_why(job, node, child, caller);
        buffer_put_text(out, why ? why : "");
        return true;
    }
    bool is_private = strcmp(name, "status") == 0 || g_str_has_prefix(name, LOG_PREFIX);
    if (node->parent || (!is_private && strcmp(name, "stats") != 0))
        return fail(error, ENODATA, "no such attribute");
    if (is_private && caller->uid != 0 && caller->uid != getuid())
        return fail(error, EACCES, "permission denied");
    if (!is_private)
        put_stats(out);
    else if (g_str_has_prefix(name, LOG_PREFIX))
        log_put_recent(g_ascii_strtoull(name + strlen(LOG_PREFIX), NULL, 10), out);
    else
        put_status(out);
    return true;
}
