#include "walk.h"

#include "../names/names.h"
#include "h5mount/audit.h"
#include "h5mount/logical.h"
#include "h5mount/settings.h"
#include "h5mount/stored_facts.h"
#include "h5mount/text.h"

#define MOST_DEPTH 256
/* A part keeps the text of attributes until it is this large, and then only short ones. */
#define ROOMY_PART_BYTES MIB
#define SHORT_VALUE_BYTES 128

/* The value of a row, which is fetched again when the row is read. */
typedef struct {
    uint64_t row; /* It comes first, for the search. */
    Subject *subject;
    char *name;
} LargeValue;

typedef struct {
    Rows rows;
    GArray *large_values; /* in the order of their rows */
} WalkRows;

enum { ATTRIBUTE_RECORD_BYTES = 3 * SLOT_BYTES };

Type *walk_row_type(CatalogueKind kind) {
    static const char *const columns[] = {
        [CATALOGUE_CONTENTS] = "path kind shape type layout filters bytes stored_bytes units error",
        [CATALOGUE_ATTRIBUTES] = "path name value",
        [CATALOGUE_ERRORS] = "path error"};
    g_auto(GStrv) names = g_strsplit(columns[kind], " ", -1);
    g_autoptr(Type) text = type_new_string();
    g_autoptr(Type) number = type_new_number(NUMBER_U64);
    g_autoptr(Type) count = type_new_optional(number, &(Error){0});
    Type *type = type_new(TYPE_COMPOUND, 0);
    for (char **name = names; *name; name++)
        type_append_member(type, *name, g_str_has_suffix(*name, "bytes") ? count : text);
    type_finish(type, &(Error){0});
    return type;
}

static void large_value_clear(void *self) {
    shared_unref(((LargeValue *)self)->subject);
    g_free(((LargeValue *)self)->name);
}

static void rows_clear(void *self) {
    WalkRows *own = self;
    buffer_clear(&own->rows.data);
    buffer_clear(&own->rows.heap);
    g_array_unref(own->large_values);
}

Rows *walk_rows_new(void) {
    WalkRows *own = shared_new(sizeof *own, rows_clear);
    own->large_values = g_array_new(false, false, sizeof(LargeValue));
    g_array_set_clear_func(own->large_values, large_value_clear);
    return &own->rows;
}

/* These three add the next cell of a record. */
static void put_bytes(const Walk *walk, const void *text, size_t length) {
    uint64_t slot = length > 0 ? heap_add(&walk->rows->heap, text, length, 1) : 0;
    buffer_put(&walk->rows->data, &slot, sizeof slot);
}

static void put_text(const Walk *walk, const char *text) {
    put_bytes(walk, text, text ? strlen(text) : 0);
}

static void put_count(const Walk *walk, bool is_known, uint64_t count) {
    buffer_put(&walk->rows->data, &(uint64_t){is_known ? count : 0}, sizeof count);
    buffer_put_char(&walk->rows->data, (char)is_known);
}

static bool is_lasting(const Walk *walk, const Error *failure) {
    if (is_transient(failure))
        *walk->error = *failure;
    return !is_transient(failure);
}

static void put_bare_row(const Walk *walk, const char *path, const char *kind, const char *fault) {
    if (walk->kind != CATALOGUE_CONTENTS && !fault)
        return;
    const char *start = walk->job->mount->shown_as;
    g_autofree char *whole = start ? g_build_filename(start, path, NULL) : NULL;
    put_text(walk, whole ? whole : *path ? path : ".");
    if (walk->kind != CATALOGUE_ERRORS)
        put_text(walk, walk->kind == CATALOGUE_ATTRIBUTES ? "h5.error" : kind);
    /* The cells from `shape` to `units` are empty. */
    for (const char *cell = walk->kind == CATALOGUE_CONTENTS ? "ttttcct" : ""; *cell; cell++)
        if (*cell == 'c')
            put_count(walk, false, 0);
        else
            put_text(walk, NULL);
    put_text(walk, fault);
}

bool walk_put_failure(const Walk *walk, const char *path, const char *kind, const Error *failure) {
    put_bare_row(walk, path, kind, failure->text);
    return is_lasting(walk, failure);
}

static bool get_attribute(Job *job, const Subject *subject, const char *name, Buffer *text,
                          Error *failure) {
    g_autoptr(Attribute) attribute = subject_attribute(job, subject, name, failure);
    text->length = 0;
    return attribute &&
           ((job->mount->settings->interpret && text_put_characters(&attribute->values, text)) ||
            text_put_attribute(&attribute->values, MAX_MESSAGE_BYTES, text, failure));
}

static void put_value(const Walk *walk, const Subject *subject, const char *name,
                      const Buffer *text) {
    Rows *rows = walk->rows;
    bool is_kept =
        text->length <= SHORT_VALUE_BYTES || rows->heap.length + text->length <= ROOMY_PART_BYTES;
    if (!is_kept) {
        LargeValue value = {rows->data.length / ATTRIBUTE_RECORD_BYTES, shared_ref(subject),
                            g_strdup(name)};
        g_array_append_val(((WalkRows *)rows)->large_values, value);
        rows->shared.bytes += sizeof value + strlen(name) + subject->shared.bytes;
    }
    put_bytes(walk, text->data, is_kept ? text->length : 0);
}

static int compare_rows(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

bool walk_complete(Job *job, const Rows *rows, uint64_t row, uint8_t *record, Buffer *heap,
                   Error *error) {
    const GArray *values = ((const WalkRows *)rows)->large_values;
    const LargeValue *value =
        values->len > 0 ? bsearch(&row, values->data, values->len, sizeof *value, compare_rows)
                        : NULL;
    if (!value)
        return true;
    Job own = *job;
    own.heap_limit = 0;
    g_auto(Buffer) text = {0};
    if (!get_attribute(&own, value->subject, value->name, &text, error))
        return false;
    uint64_t slot = heap_add(heap, text.data, text.length, 1);
    memcpy(record + ATTRIBUTE_RECORD_BYTES - SLOT_BYTES, &slot, sizeof slot);
    return true;
}

static bool put_attributes(const Walk *walk, const Subject *subject, const char *path) {
    Error failure;
    g_autoptr(AttributeNames) names = subject_attribute_names(walk->job, subject, &failure);
    if (!names)
        return walk_put_failure(walk, path, NULL, &failure);
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < names->count; i++) {
        /* netCDF leaves deleted variables in this list of a dimension's users, and never reads it.
         */
        if (walk->kind == CATALOGUE_ERRORS && strcmp(names->names[i], "REFERENCE_LIST") == 0)
            continue;
        if (!get_attribute(walk->job, subject, names->names[i], &text, &failure)) {
            error_prefix(&failure, "attribute %s", names->names[i]);
            if (!walk_put_failure(walk, path, NULL, &failure))
                return false;
            continue;
        }
        if (walk->kind == CATALOGUE_ERRORS)
            continue;
        put_text(walk, *path ? path : ".");
        put_text(walk, names->names[i]);
        put_value(walk, subject, names->names[i], &text);
    }
    return true;
}

static bool is_only_file(SourceFile *file, void *own) {
    return key_equal(file->version, ((const SourceFile *)own)->version) && file->later_parts == 0;
}

/* Without the bytes that only say what is missing. */
static uint64_t value_bytes(const Type *type) {
    if (type->class == TYPE_OPTIONAL)
        return type->base->size;
    uint64_t bytes = type->size;
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        bytes -= type->members[i].type->class == TYPE_OPTIONAL;
    return bytes;
}

/* Opening a dataset is what finds a missing source, or a convention that does not hold. */
static bool put_dataset(const Walk *walk, const Subject *subject, const char *path) {
    const Description *description = subject_description(subject);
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
                    subject_stored_bytes(walk->job, subject, &stored_bytes, &failure);
    bool is_sound = array && (is_sized || !description->has_layout);
    if (!is_sound && !is_lasting(walk, &failure))
        return false;
    if (!is_sound || sources.has_gaps || !source_set_all(&sources, is_only_file, subject->file))
        *walk->rests_on_others = true;
    put_text(walk, path);
    put_text(walk, kind);
    g_auto(Buffer) text = {0};
    Error absence;
    for (const char *const *fact = (const char *[]){"shape", "type", "layout", "filters", NULL};
         *fact; fact++, text.length = 0) {
        if (!dataset_put_fact(walk->job, subject, NULL, *fact, &text, &absence) &&
            !is_lasting(walk, &absence))
            return false;
        put_bytes(walk, text.data, text.length);
    }
    put_count(walk, array && !array->type->variable,
              array ? shape_elements(&array->shape) * value_bytes(array->type) : 0);
    put_count(walk, is_sized, stored_bytes);
    for (const char *const *name = (const char *[]){"units", "unit", NULL};
         *name && !get_attribute(walk->job, subject, *name, &text, &absence); name++)
        if (!is_lasting(walk, &absence))
            return false;
    put_bytes(walk, text.data, text.length);
    put_text(walk, is_sound ? NULL : failure.text);
    return true;
}

/* It tells nothing of a dataset that rests on a file which the caller may not read. */
static bool put_faults(const Walk *walk, const Subject *subject, const char *path) {
    Error failure;
    g_auto(SourceSet) sources = {.caller = walk->caller};
    bool is_sound = subject_verify(walk->job, subject, &sources, &failure);
    const Description *description = subject_description(subject);
    Audit *audit = walk->job->mount->audit;
    if (audit && is_sound && description->has_layout) {
        uint64_t bytes = 0;
        if ((is_sound = subject_stored_bytes(walk->job, subject, &bytes, &failure)))
            audit_note_dataset(audit, subject, bytes);
    }
    if (description->layout == LAYOUT_VIRTUAL || description->external_count > 0 ||
        subject->file->later_parts > 0)
        *walk->rests_on_others = true;
    if (!is_sound && !sources.is_refused && !walk_put_failure(walk, path, NULL, &failure))
        return false;
    return description->fault || put_attributes(walk, subject, path);
}

bool walk_put_subject(const Walk *walk, const Subject *subject, const char *path) {
    if (walk->kind == CATALOGUE_ERRORS)
        return put_faults(walk, subject, path);
    if (walk->kind == CATALOGUE_ATTRIBUTES)
        return put_attributes(walk, subject, path);
    if (subject->kind == OBJECT_DATASET || subject->kind == OBJECT_UNKNOWN)
        return put_dataset(walk, subject, path);
    if (*path)
        put_bare_row(walk, path,
                     subject->kind == OBJECT_DATATYPE ? "datatype"
                     : subject->parent                ? "group"
                                                      : "file",
                     subject_description(subject)->fault);
    return true;
}

static char *path_of(const Walk *walk, const Children *children, const char *path, Entry *entry,
                     ViewKind view, Error *failure) {
    entry->view = view;
    g_autofree char *name =
        name_of_entry(walk->job, &(Namespace){children, walk->names}, entry, failure);
    return name ? g_strconcat(path, *path ? "/" : "", name, NULL) : NULL;
}

static bool is_above(const Subject *subject) {
    for (const Subject *above = subject->parent; above; above = above->parent)
        if (subject_is_same(above, subject))
            return true;
    return false;
}

static bool may_read(const Walk *walk, const Entry *entry) {
    return !entry->child.subject || path_permits(entry->child.subject->file->path, walk->caller);
}

/* What a soft link leads to has its rows in its own place. */
static bool is_link(const Entry *entry) {
    return entry->kind == ENTRY_DANGLING || entry->child.alias ||
           (entry_is_directory(entry, VIEW_BARE) && is_above(entry->child.subject));
}

static bool is_entered(const Walk *walk, const Entry *entry) {
    return !is_link(entry) && may_read(walk, entry) && !entry->child.is_unlisted &&
           entry_is_directory(entry, VIEW_BARE) &&
           !subject_description(entry->child.subject)->fault &&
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
