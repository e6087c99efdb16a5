/* HDF5 attributes, and our own under `h5.`, as extended attributes. */
#include "failure.h"
#include "h5mount/convention.h"
#include "h5mount/meter.h"
#include "h5mount/settings.h"
#include "h5mount/text.h"
#include "nodes/file_node.h"
#include "nodes/status.h"
#include "nodes/zarr_node.h"
#include "reports.h"

#include <linux/limits.h>

#define OWN_PREFIX "h5."
#define ESCAPE_PREFIX "h5.attr."
#define LISTED_PREFIX "user."

static Subject *subject_for(Job *job, Node *node, const Caller *caller, Error *error) {
    g_autoptr(Subject) subject = node->ops->subject(job, node, error);
    return subject && caller_may_read(caller, subject->file->path, error)
               ? g_steal_pointer(&subject)
               : NULL;
}

/* Why the node cannot be read, or NULL. The caller frees it. */
static char *failure_of(Job *job, Node *node, const Subject *subject) {
    Error ignored;
    g_autoptr(Content) content = node->ops->content ? content_at_hand(job, node, &ignored) : NULL;
    const char *fault = !node->ops->content ? subject_description(subject)->fault
                        : content           ? content->fault
                                            : NULL;
    return fault ? g_strdup(fault) : node_noted_failure(node);
}

static bool put_measure(Job *job, Node *node, const char *name, Buffer *out) {
    Error ignored;
    bool is_progress = strcmp(name, "progress") == 0;
    if (!node->ops->content || (!is_progress && strcmp(name, "size_exact") != 0))
        return false;
    g_autoptr(Content) content = content_at_hand(job, node, &ignored);
    unsigned percent = !content || content->fault ? 0
                       : node->size.is_exact      ? 100
                                                  : content_progress(content);
    /* A reduction may be under way although the size of its result is known. */
    if (is_progress && content)
        meter_find(content->id, &percent);
    if (is_progress)
        buffer_printf(out, "%u%%", percent);
    else
        buffer_put_char(out, percent == 100 ? '1' : '0');
    return true;
}

static bool put_omitted(Job *job, const Node *node, const Subject *subject, Buffer *out) {
    g_auto(SourceSet) sources = {.caller = job->caller};
    g_auto(Selection) selection = {0};
    bool is_open = node->ops->content && steps_select(job, subject, node->steps, FORM_SHOWN, false,
                                                      &sources, &selection, &(Error){0});
    const char *omitted = is_open ? selection.schema.omitted : NULL;
    if (omitted)
        buffer_put(out, omitted, MIN(strlen(omitted), MAX_XATTR_BYTES));
    return omitted;
}

static bool put_convention(Job *job, const Subject *subject, Buffer *out) {
    g_autoptr(Subject) meant =
        subject->is_table ? NULL : subject_interpreted(job, subject, &(Error){0});
    if (meant && meant->convention)
        buffer_put_text(out, meant->convention);
    return meant && meant->convention;
}

static bool put_time(const Subject *subject, Buffer *out) {
    int64_t seconds = subject_description(subject)->mtime;
    g_autoptr(GDateTime) time = seconds > 0 ? g_date_time_new_from_unix_utc(seconds) : NULL;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    if (text)
        buffer_put_text(out, text);
    return text;
}

static bool put_failure(Job *job, Node *node, const Subject *subject, Buffer *out) {
    g_autofree char *cause = failure_of(job, node, subject);
    if (cause)
        buffer_put_text(out, cause);
    return cause;
}

static bool put_own(Job *job, Node *node, const Subject *subject, const char *name, Buffer *out,
                    Error *error) {
    error_set(error, CAUSE_OTHER, ENODATA, "no such attribute");
    if (strcmp(name, "convention") == 0)
        return put_convention(job, subject, out);
    if (strcmp(name, "omitted") == 0)
        return put_omitted(job, node, subject, out);
    if (strcmp(name, "time") == 0)
        return put_time(subject, out);
    if (strcmp(name, "error") == 0) {
        /* Each lookup of a postponed name gives a new node, which has not met the fault yet. */
        if (node->ops->content)
            shared_unref(node->ops->content(job, node, &(Error){0}));
        return put_failure(job, node, subject, out);
    }
    return put_measure(job, node, name, out) ||
           dataset_put_fact(job, subject, node->steps, name, out, error);
}

static bool put_attribute(Job *job, Node *node, const Subject *subject, const char *name,
                          Buffer *out, Error *error) {
    g_autoptr(Attribute) attribute = subject_attribute(job, subject, name, error);
    if (attribute && job->mount->settings->interpret &&
        text_put_characters(&attribute->values, out))
        return out->length <= MAX_XATTR_BYTES || fail(error, E2BIG, "the value is too long");
    if (attribute && text_put_attribute(&attribute->values, MAX_XATTR_BYTES, out, error))
        return out->length <= MAX_XATTR_BYTES || fail(error, E2BIG, "the value is too long");
    error_prefix(error, "attribute %s", name);
    node_note_lesser_failure(job, node, error);
    return false;
}

bool node_get_xattr(Job *job, Node *node, const char *name, const Caller *caller, Buffer *value,
                    Error *error) {
    if (g_str_has_prefix(name, OWN_PREFIX)) {
        bool is_given = node_report(job, node, name + strlen(OWN_PREFIX), caller, value, error);
        if (is_given || error->code != ENODATA)
            return is_given;
    }
    if (node_is_file_of_store(node) && strcmp(name, OWN_PREFIX "error") == 0 &&
        put_failure(job, node, NULL, value))
        return true;
    if (!node->ops->subject)
        return fail(error, ENODATA, "no such attribute");
    g_autoptr(Subject) subject = subject_for(job, node, caller, error);
    if (!subject)
        return false;
    if (g_str_has_prefix(name, ESCAPE_PREFIX OWN_PREFIX))
        return put_attribute(job, node, subject, name + strlen(ESCAPE_PREFIX), value, error);
    if (!g_str_has_prefix(name, OWN_PREFIX))
        return put_attribute(job, node, subject, name, value, error);
    return put_own(job, node, subject, name + strlen(OWN_PREFIX), value, error);
}

static void list_name(const char *prefix, const char *name, Buffer *list) {
    size_t length = strlen(LISTED_PREFIX) + strlen(prefix) + strlen(name);
    if (*name && length <= XATTR_NAME_MAX && list->length + length + 1 <= MAX_XATTR_BYTES) {
        buffer_printf(list, LISTED_PREFIX "%s%s", prefix, name);
        buffer_put_char(list, '\0');
    }
}

/* The counters and the state of measuring are not listed: a copy of a file should not keep them. */
bool node_list_xattrs(Job *job, Node *node, const Caller *caller, Buffer *list, Error *error) {
    if (!node->ops->subject)
        return true;
    g_autoptr(Subject) subject = subject_for(job, node, caller, error);
    g_autoptr(AttributeNames) names = subject ? subject_attribute_names(job, subject, error) : NULL;
    if (!names && (!subject || is_transient(error)))
        return false;
    if (!names)
        node_note_lesser_failure(job, node, error);
    g_auto(Buffer) unused = {0};
    if (put_failure(job, node, subject, &unused))
        list_name(OWN_PREFIX, "error", list);
    if (subject->convention)
        list_name(OWN_PREFIX, "convention", list);
    for (const char *const *fact = dataset_facts; *fact; fact++)
        if (dataset_put_fact(job, subject, NULL, *fact, &unused, &(Error){0}))
            list_name(OWN_PREFIX, *fact, list);
    for (size_t i = 0; names && i < names->count; i++)
        list_name(g_str_has_prefix(names->names[i], OWN_PREFIX) ? ESCAPE_PREFIX : "",
                  names->names[i], list);
    return true;
}
