#include "reports.h"

#include "h5mount/cache.h"
#include "h5mount/foreign.h"
#include "h5mount/host.h"
#include "h5mount/log.h"
#include "h5mount/meter.h"
#include "h5mount/settings.h"
#include "names/entry.h"
#include "nodes/host_node.h"
#include "nodes/symlink_node.h"
#include "nodes/zarr_node.h"

#include <unistd.h>

#define WHY_PREFIX "why."
#define OFFERS_PREFIX "complete."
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

static char *why_plain(Job *job, const Node *directory, const char *name, const Caller *caller) {
    if (directory->ops != &host_node_ops)
        return g_strdup_printf("%s is the file's own bytes, with no names inside", name);
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    if (!path_permits(path, caller))
        return NULL;
    bool is_matched = may_be_hdf5(directory->mount, name);
    const ForeignFormat *format = is_matched ? foreign_format_of(job, path, NULL) : NULL;
    return g_strdup_printf("%s is shown as it is, with no names inside, because %s", name,
                           format       ? format->advice
                           : is_matched ? "it is not an HDF5 file"
                                        : "-o match= leaves it out");
}

static bool may_ask_about(const Node *directory, const char *name, const Caller *caller) {
    return *name && !strchr(name, '/') && strcmp(name, "..") != 0 &&
           (directory->ops != &host_node_ops || path_permits(directory->path, caller));
}

static void put_offers(Job *job, Node *directory, const char *typed, const Caller *caller,
                       Buffer *out) {
    g_autoptr(GPtrArray) offers = node_offers(job, directory, typed, caller);
    for (unsigned i = 0; i < offers->len; i++)
        if (out->length + strlen(offers->pdata[i]) < MAX_XATTR_BYTES)
            buffer_printf(out, "%s\n", (char *)offers->pdata[i]);
}

char *node_why(Job *job, Node *directory, const char *name, const Caller *caller) {
    Error error;
    Node *node = directory->ops->lookup(job, directory, name, caller, &error);
    if (!node) {
        node_advise(job, directory, name, caller, &error);
        return g_strdup(error.text);
    }
    if (node->ops->type == S_IFREG && !node_view(node) && !node_is_file_of_store(node)) {
        node_forget(node, 1);
        return why_plain(job, directory, name, caller);
    }
    bool dangles = node_dangles(node);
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
        if (!may_ask_about(node, child, caller))
            return fail(error, EACCES, "permission denied");
        g_autofree char *why = node_why(job, node, child, caller);
        buffer_put_text(out, why ? why : "");
        return true;
    }
    if (node->ops->lookup && g_str_has_prefix(name, OFFERS_PREFIX)) {
        if (!may_ask_about(node, name + strlen(OFFERS_PREFIX), caller))
            return fail(error, EACCES, "permission denied");
        put_offers(job, node, name + strlen(OFFERS_PREFIX), caller, out);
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
