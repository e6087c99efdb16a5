/* `h5cat -r`: all that lies beneath a path, as text to compare. Objects come in the order of their
 * names, and nothing in the text depends on what the file is called or where it lies. */
#include "h5cat.h"
#include "h5mount/convention.h"
#include "h5mount/host.h"
#include "h5mount/settings.h"
#include "h5mount/stored_facts.h"
#include "h5mount/text.h"

#include <errno.h>

#define FLUSHED_BYTES (64 * KIB)

typedef struct {
    Job *job;
    const char *operand;
    Buffer text;       /* that is yet to be written */
    GString *path;     /* of the object at hand */
    GHashTable *paths; /* of the groups that have been written, by number */
    unsigned failures;
} Dump;

static bool flush(Dump *dump, Error *error) {
    size_t length = dump->text.length;
    dump->text.length = 0;
    return write_out(dump->text.data, length, error);
}

/* A name that could be taken for more than a name is written as a JSON string. */
static void put_name(const char *name, Buffer *out) {
    bool is_plain = g_utf8_validate(name, -1, NULL);
    for (const char *at = name; is_plain && *at; at = g_utf8_next_char(at))
        is_plain = g_unichar_isgraph(g_utf8_get_char(at)) && *at != '"' && *at != '@';
    if (is_plain)
        buffer_put_text(out, name);
    else
        json_put_text(name, strlen(name), out);
}

static void put_heading(Dump *dump, const char *kind) {
    buffer_printf(&dump->text, "%s ", kind);
    put_name(dump->path->len > 0 ? dump->path->str : "/", &dump->text);
}

/* The names of a type's fields and labels come from the file too. */
static void put_form(const Type *type, const Shape *shape, Buffer *out) {
    g_auto(Buffer) text = {0};
    text_put_type(type, &text);
    buffer_put_char(&text, '\0');
    buffer_put_char(out, ' ');
    put_name((const char *)text.data, out);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        buffer_printf(out, "%s%" G_GUINT64_FORMAT, axis > 0 ? "x" : " ", shape->dims[axis]);
    buffer_put_char(out, '\n');
}

/* The rest of the file is still written. */
static void note_failure(Dump *dump, Error *failure) {
    flush(dump, &(Error){0});
    if (dump->path->len > 0)
        error_prefix(failure, "%s", dump->path->str);
    error_prefix(failure, "%s", dump->operand);
    report(failure);
    dump->failures++;
}

static void put_attributes(Dump *dump, const Subject *subject) {
    Error failure;
    g_autoptr(AttributeNames) names = subject_attribute_names(dump->job, subject, &failure);
    if (!names)
        note_failure(dump, &failure);
    for (size_t i = 0; names && i < names->count; i++) {
        g_autoptr(Attribute) attribute =
            subject_attribute(dump->job, subject, names->names[i], &failure);
        if (!attribute) {
            error_prefix(&failure, "attribute %s", names->names[i]);
            note_failure(dump, &failure);
            continue;
        }
        put_heading(dump, "attribute");
        buffer_put_char(&dump->text, '@');
        put_name(names->names[i], &dump->text);
        put_form(attribute->values.type, &attribute->values.shape, &dump->text);
        json_put_values(&attribute->values, &dump->text);
        buffer_put_char(&dump->text, '\n');
    }
}

static bool put_values(Dump *dump, const Subject *subject, Error *error) {
    g_auto(SourceSet) sources = {0};
    g_autoptr(Array) array = steps_apply(dump->job, subject, NULL, FORM_SHOWN, &sources, error);
    if (!array)
        return false;
    put_heading(dump, "dataset");
    put_form(array->type, &array->shape, &dump->text);
    g_autoptr(Content) content = content_open(dump->job, subject, VIEW_CSV, NULL, error);
    return content && flush(dump, error) && copy_content(dump->job, content, NULL, error);
}

static void put_link(Dump *dump, const char *target) {
    put_heading(dump, "link");
    buffer_put_text(&dump->text, " -> ");
    put_name(target, &dump->text);
    buffer_put_char(&dump->text, '\n');
}

static void put_subject(Dump *dump, const Subject *subject);

static void clear_child(void *child) {
    child_clear(child);
}

static int compare_children(const void *a, const void *b) {
    return strcmp(((const Child *)a)->name, ((const Child *)b)->name);
}

/* Links are not followed: git hands over a copy of the file, which has no neighbours. */
static void put_child(Dump *dump, const Subject *group, const Child *child) {
    Error failure;
    g_autofree char *target = NULL;
    if (!subject_link_target(dump->job, group, child->name, &target, &failure)) {
        note_failure(dump, &failure);
    } else if (target) {
        put_link(dump, target);
    } else if (!child->subject) {
        g_autofree char *fault = child_fault(child);
        error_set(&failure, CAUSE_OTHER, EIO, "%s", fault);
        note_failure(dump, &failure);
    } else if (!child->is_unlisted) {
        put_subject(dump, child->subject);
    }
}

static bool put_children(Dump *dump, const Subject *group, Error *error) {
    g_autoptr(Children) children =
        subject_open_children(dump->job, group, CHILDREN_IN_ORDER, error);
    if (!children)
        return false;
    g_autoptr(GArray) sorted = g_array_new(false, true, sizeof(Child));
    g_array_set_clear_func(sorted, clear_child);
    g_array_set_size(sorted, (unsigned)children->count);
    for (size_t i = 0; i < children->count; i++)
        if (!children->ops->at(dump->job, children, i, &g_array_index(sorted, Child, i), error))
            return false;
    g_array_sort(sorted, compare_children);
    size_t length = dump->path->len;
    for (unsigned i = 0; i < sorted->len; i++) {
        const Child *child = &g_array_index(sorted, Child, i);
        g_string_append_printf(dump->path, "/%s", child->name);
        put_child(dump, group, child);
        g_string_truncate(dump->path, length);
    }
    return true;
}

static void put_subject(Dump *dump, const Subject *subject) {
    Error failure;
    bool has_values = subject->kind == OBJECT_DATASET || subject->kind == OBJECT_UNKNOWN;
    bool is_entered = subject_has_children(subject) && (!has_values || subject->lists_directory);
    const char *earlier = is_entered ? g_hash_table_lookup(dump->paths, &subject->number) : NULL;
    if (earlier) {
        put_link(dump, *earlier ? earlier : "/");
        return;
    }
    if (is_entered)
        g_hash_table_insert(dump->paths, g_memdup2(&subject->number, sizeof subject->number),
                            g_strdup(dump->path->str));
    const Type *type = subject_description(subject)->type;
    if (!has_values)
        put_heading(dump, type ? "datatype" : "group");
    if (!has_values && type)
        put_form(type, &(Shape){0}, &dump->text);
    else if (!has_values)
        buffer_put_char(&dump->text, '\n');
    else if (!put_values(dump, subject, &failure))
        note_failure(dump, &failure);
    put_attributes(dump, subject);
    if ((is_entered && !put_children(dump, subject, &failure)) ||
        (dump->text.length > FLUSHED_BYTES && !flush(dump, &failure)))
        note_failure(dump, &failure);
}

static bool put_file(Dump *dump, const Subject *root, const char *inside, Error *error) {
    Job *job = dump->job;
    g_autoptr(Subject) subject =
        job->mount->settings->interpret ? subject_interpreted(job, root, error) : shared_ref(root);
    g_auto(GStrv) names = g_strsplit(inside, "/", -1);
    for (char **name = names; subject && *name; name++) {
        if (!**name)
            continue;
        g_autoptr(Children) children = subject_open_children(job, subject, CHILDREN_BY_NAME, error);
        g_auto(Child) child = {0};
        if (!children || !children->ops->find(job, children, *name, &child, error))
            return false;
        if (!child.subject)
            return fail(error, ENOENT, "there is no group or dataset called %s", *name);
        shared_unref(subject);
        subject = g_steal_pointer(&child.subject);
        g_string_append_printf(dump->path, "/%s", *name);
    }
    g_hash_table_remove_all(dump->paths);
    if (subject)
        put_subject(dump, subject);
    return subject;
}

static bool put_source(Dump *dump, const char *inside, Error *error) {
    Job *job = dump->job;
    const Mount *mount = job->mount;
    if (strcmp(mount->source, mount->directory) != 0) {
        g_autoptr(SourceFile) file = source_get(job, mount->source, mount->link_directory, error);
        g_autoptr(Subject) root = file ? subject_of_file(job, file, error) : NULL;
        return root && put_file(dump, root, inside, error);
    }
    g_autoptr(Subject) directory = subject_of_host(job, mount->source, error);
    g_autoptr(GArray) files =
        directory ? host_files(job, directory, own_caller(), NULL, error) : NULL;
    for (unsigned i = 0; files && i < files->len; i++) {
        const HostFile *file = &g_array_index(files, HostFile, i);
        g_autoptr(Subject) root = NULL;
        g_string_assign(dump->path, file->path);
        if (!host_file_open(job, file, &root, error) ||
            (root && !put_file(dump, root, inside, error)))
            note_failure(dump, error);
    }
    return files;
}

bool dump_all(Job *job, const char *inside, const char *operand, bool *is_sound, Error *error) {
    g_autoptr(GString) path = g_string_new("");
    g_autoptr(GHashTable) paths =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    Dump dump = {job, operand, .path = path, .paths = paths};
    bool done = put_source(&dump, inside, error) && flush(&dump, error);
    buffer_clear(&dump.text);
    *is_sound = dump.failures == 0;
    return done;
}
