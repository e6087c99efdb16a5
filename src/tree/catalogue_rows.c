/* Walks the subjects of one file, and writes their rows. It reads no values. */
#include "catalogue.h"
#include "h5mount/settings.h"
#include "names/names.h"
#include "nodes/status.h"

#define MOST_DEPTH 256

static void put_text(const Walk *walk, const char *text, bool is_last) {
    text_put_cell(walk->dialect, text, text ? strlen(text) : 0, is_last, walk->out);
}

static bool is_lasting(const Walk *walk, const Error *failure) {
    if (is_transient(failure))
        *walk->error = *failure;
    return !is_transient(failure);
}

static void put_bare_row(const Walk *walk, const char *path, const char *kind, const char *fault) {
    enum { CELLS_BETWEEN = 7 };
    if (walk->lists_attributes && !fault)
        return;
    put_text(walk, *path ? path : ".", false);
    put_text(walk, walk->lists_attributes ? "h5.error" : kind, false);
    for (int i = 0; !walk->lists_attributes && i < CELLS_BETWEEN; i++)
        put_text(walk, NULL, false);
    put_text(walk, fault, true);
}

bool walk_put_failure(const Walk *walk, const char *path, const char *kind, const Error *failure) {
    put_bare_row(walk, path, kind, failure->text);
    return is_lasting(walk, failure);
}

static bool get_attribute(const Walk *walk, const Object *object, const char *name, Buffer *text,
                          Error *failure) {
    g_autoptr(Attribute) attribute = attribute_get(walk->job, object, name, failure);
    text->length = 0;
    return attribute && ((walk->job->mount->settings->interpret &&
                          text_put_characters(&attribute->values, text)) ||
                         text_put_attribute(&attribute->values, MAX_MESSAGE_BYTES, text, failure));
}

static bool put_attributes(const Walk *walk, const Subject *subject, const char *path) {
    Error failure;
    g_autoptr(AttributeNames) names = attribute_names_get(walk->job, subject->object, &failure);
    if (!names)
        return walk_put_failure(walk, path, NULL, &failure);
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (!get_attribute(walk, subject->object, names->names[i], &text, &failure)) {
            error_prefix(&failure, "attribute %s", names->names[i]);
            if (!walk_put_failure(walk, path, NULL, &failure))
                return false;
            continue;
        }
        put_text(walk, *path ? path : ".", false);
        put_text(walk, names->names[i], false);
        text_put_cell(walk->dialect, text.data, text.length, true, walk->out);
    }
    return true;
}

static void put_count(const Walk *walk, bool is_known, uint64_t count) {
    g_autofree char *text = is_known ? g_strdup_printf("%" G_GUINT64_FORMAT, count) : NULL;
    put_text(walk, text, false);
}

static bool is_only_file(SourceFile *file, void *own) {
    return key_equal(file->version, ((const SourceFile *)own)->version) && file->later_parts == 0;
}

/* Opening a dataset is what finds a missing source, or a convention that does not hold. */
static bool put_dataset(const Walk *walk, const Subject *subject, const char *path) {
    const Description *description = &subject->object->description;
    const char *kind = description->kind == OBJECT_GROUP ? "table" : "dataset";
    Error failure = {0};
    g_auto(SourceSet) sources = {.caller = walk->caller};
    g_autoptr(Array) array = steps_apply(walk->job, subject, NULL, FORM_SHOWN, &sources, &failure);
    if (!source_set_check(&sources, &failure)) {
        *walk->rests_on_others = true;
        put_bare_row(walk, path, kind, failure.text);
        return true;
    }
    uint64_t stored_bytes = 0;
    bool is_sized = array && description->has_layout &&
                    dataset_stored_bytes(walk->job, subject->object, &stored_bytes, &failure);
    bool is_sound = array && (is_sized || !description->has_layout);
    if (!is_sound && !is_lasting(walk, &failure))
        return false;
    if (!is_sound || sources.has_gaps || !source_set_all(&sources, is_only_file, subject->file))
        *walk->rests_on_others = true;
    put_text(walk, path, false);
    put_text(walk, kind, false);
    g_auto(Buffer) text = {0};
    Error absence;
    for (const char *const *fact = (const char *[]){"shape", "type", "layout", "filters", NULL};
         *fact; fact++, text.length = 0) {
        if (!dataset_put_fact(walk->job, subject, NULL, *fact, &text, &absence) &&
            !is_lasting(walk, &absence))
            return false;
        text_put_cell(walk->dialect, text.data, text.length, false, walk->out);
    }
    put_count(walk, array && !array->type->variable,
              array ? shape_elements(&array->shape) * array->type->size : 0);
    put_count(walk, is_sized, stored_bytes);
    for (const char *const *name = (const char *[]){"units", "unit", NULL};
         *name && !get_attribute(walk, subject->object, *name, &text, &absence); name++)
        if (!is_lasting(walk, &absence))
            return false;
    text_put_cell(walk->dialect, text.data, text.length, false, walk->out);
    put_text(walk, is_sound ? NULL : failure.text, true);
    return true;
}

bool walk_put_subject(const Walk *walk, const Subject *subject, const char *path) {
    if (walk->lists_attributes)
        return put_attributes(walk, subject, path);
    if (subject->kind == OBJECT_DATASET || subject->kind == OBJECT_UNKNOWN)
        return put_dataset(walk, subject, path);
    if (*path)
        put_bare_row(walk, path,
                     subject->kind == OBJECT_DATATYPE ? "datatype"
                     : subject->parent                ? "group"
                                                      : "file",
                     subject->object->description.fault);
    return true;
}

static char *path_of(const Walk *walk, const Children *children, const char *path, Entry *entry,
                     ViewKind view, Error *failure) {
    entry->view = view;
    g_autofree char *name =
        name_of_entry(walk->job, &(Namespace){children, synthetic_names}, entry, failure);
    return name ? g_strconcat(path, *path ? "/" : "", name, NULL) : NULL;
}

static bool is_above(const Subject *subject) {
    for (const Subject *above = subject->parent; above; above = above->parent)
        if (subject_is_same(above, subject))
            return true;
    return false;
}

static bool may_read(const Walk *walk, const Entry *entry) {
    return !entry->child.subject ||
           caller_may_read(walk->caller, entry->child.subject->file->path, &(Error){0});
}

/* What a soft link leads to has its rows in its own place. */
static bool is_link(const Entry *entry) {
    return entry->kind == ENTRY_DANGLING || entry->child.alias ||
           (entry_is_directory(entry, VIEW_BARE) && is_above(entry->child.subject));
}

static bool is_entered(const Walk *walk, const Entry *entry) {
    return !is_link(entry) && may_read(walk, entry) && !entry->child.is_unlisted &&
           entry_is_directory(entry, VIEW_BARE) &&
           !entry->child.subject->object->description.fault &&
           (!entry_is_dataset(entry) || entry->child.subject->lists_directory);
}

bool walk_find_directory(const Walk *walk, const Children *children, const char *path,
                         uint64_t position, Subject **child, char **child_path) {
    g_auto(Entry) entry = {0};
    Error failure;
    if (!entry_child_at(walk->job, children, position, &entry, &failure))
        return is_lasting(walk, &failure);
    if (!is_entered(walk, &entry))
        return true;
    if (!(*child_path = path_of(walk, children, path, &entry, VIEW_BARE, &failure)))
        return is_lasting(walk, &failure);
    /* Groups that are each linked twice would otherwise double the walk at every level. */
    const Subject *subject = entry.child.subject;
    Key key = key_with_number(subject->file->version, subject->number);
    if (g_hash_table_add(walk->entered, g_memdup2(&key, sizeof key)))
        *child = shared_ref(subject);
    return true;
}

static bool put_child(const Walk *walk, const Subject *directory, const Children *children,
                      const char *path, uint64_t position) {
    g_auto(Entry) entry = {0};
    Error failure;
    if (!entry_child_at(walk->job, children, position, &entry, &failure))
        return walk_put_failure(walk, path, "group", &failure);
    if (!entry.child.subject || !is_only_file(entry.child.subject->file, directory->file))
        *walk->rests_on_others = true;
    if (entry.child.is_unlisted || !may_read(walk, &entry))
        return true;
    bool is_datatype = entry.child.subject && entry.child.subject->kind == OBJECT_DATATYPE;
    g_autofree char *own = path_of(walk, children, path, &entry,
                                   entry_is_dataset(&entry) ? VIEW_CSV
                                   : is_datatype            ? VIEW_META
                                                            : VIEW_BARE,
                                   &failure);
    if (!own)
        return walk_put_failure(walk, path, "group", &failure);
    if (!is_link(&entry))
        return walk_put_subject(walk, entry.child.subject, own);
    g_autofree char *fault = entry.kind == ENTRY_DANGLING ? child_fault(&entry.child) : NULL;
    put_bare_row(walk, own, "link", fault);
    return true;
}

bool walk_put_children(const Walk *walk, const Subject *directory, const char *path, uint64_t first,
                       uint64_t count, bool descends) {
    Error failure;
    unsigned depth = 1;
    for (const Subject *above = directory->parent; above; above = above->parent)
        depth++;
    g_autoptr(Children) children =
        depth <= MOST_DEPTH
            ? subject_open_children(walk->job, directory, CHILDREN_IN_ORDER, &failure)
            : fail_null(&failure, EIO, "it is past the limit of %d levels for a catalogue",
                        MOST_DEPTH);
    if (!children)
        return walk_put_failure(walk, path, "group", &failure);
    for (uint64_t position = first; position < children->count && position - first < count;
         position++) {
        g_autoptr(Subject) child = NULL;
        g_autofree char *child_path = NULL;
        if (!job_check(walk->job, walk->error) ||
            !put_child(walk, directory, children, path, position) ||
            (descends &&
             !walk_find_directory(walk, children, path, position, &child, &child_path)) ||
            (child && !walk_put_children(walk, child, child_path, 0, UINT64_MAX, true)))
            return false;
    }
    return true;
}
