#include "reading.h"

#include "h5mount/cache.h"
#include "h5mount/compose.h"
#include "h5mount/convention.h"
#include "h5mount/logical.h"
#include "h5mount/settings.h"
#include "h5mount/step.h"
#include "h5mount/text.h"

#define MOST_DEPTH 256

typedef struct {
    Job job;
    const Inquiry *inquiry;
    const SourceFile *file;
    Reading *reading;
    GHashTable *entered; /* the numbers of groups, which it owns */
    GString *path;
    Error *error;
} Reader;

static void cell_clear(void *self) {
    g_free(((Cell *)self)->path);
    g_free(((Cell *)self)->units);
    type_unref(((Cell *)self)->type);
}

static void reading_clear(void *self) {
    Reading *reading = self;
    g_array_unref(reading->cells);
    buffer_clear(&reading->data);
    buffer_clear(&reading->heap);
    g_free(reading->fault);
    source_set_clear(&reading->others);
}

char *path_with_dots(const char *path) {
    return g_strdelimit(g_strdup(path), "/", '.');
}

bool reading_is_closed(const Reading *reading) {
    const SourceSet *others = &reading->others;
    return !reading->fault && !others->has_gaps && !(others->files && others->files->len > 0) &&
           !(others->bundles && others->bundles->len > 0);
}

/* False if the failure is transient. */
static bool note_failure(const Reader *reader, const Error *failure) {
    if (is_transient(failure))
        *reader->error = *failure;
    else if (!reader->reading->fault)
        reader->reading->fault =
            g_strconcat(reader->path->str, reader->path->len > 0 ? ": " : "", failure->text, NULL);
    return !is_transient(failure);
}

static bool is_wanted(const Reader *reader) {
    char *const *wanted = reader->inquiry->wanted;
    g_autofree char *name = wanted ? path_with_dots(reader->path->str) : NULL;
    for (; wanted && *wanted; wanted++)
        if (g_str_has_prefix(*wanted, name))
            return true;
    return !wanted;
}

/* A convention may make one string of a row of characters. */
static bool may_hold_one_value(const Subject *subject) {
    const Description *description = subject_description(subject);
    return subject->kind == OBJECT_UNKNOWN ||
           (subject->kind == OBJECT_DATASET && !subject_is_spread(subject) &&
            (!description->has_layout || shape_elements(&description->shape) == 1 ||
             subject_has_other_axes(subject) ||
             (subject->convention && description->type &&
              description->type->size <= sizeof(gunichar) &&
              description->type->class != TYPE_FLOAT)));
}

static bool is_own_file(SourceFile *file, void *own) {
    return key_equal(file->version, ((const SourceFile *)own)->version);
}

/* A time that is decoded has no need of its units any more. */
static bool read_units(Reader *reader, const Subject *subject, Cell *cell, Error *failure) {
    static const char *const names[] = {"units", "unit", NULL};
    for (const char *const *name = names; *name && !type_has_ticks(type_resolved(cell->type));
         name++) {
        g_autoptr(Attribute) attribute = subject_attribute(&reader->job, subject, *name, failure);
        if (!attribute && is_transient(failure))
            return false;
        if (attribute && values_count(&attribute->values) == 1) {
            cell->units = g_strstrip(values_text_at(&attribute->values, 0));
            reader->reading->shared.bytes += strlen(cell->units);
            break;
        }
    }
    return true;
}

static bool add_cell(Reader *reader, const Subject *subject, const Array *array, Error *failure) {
    Reading *reading = reader->reading;
    size_t size = array->type->size;
    if (!array_read_range(&reader->job, array, 0, 1, buffer_reserve(&reading->data, size),
                          &reading->heap, failure))
        return false;
    Cell cell = {g_strdup(reader->path->str), type_ref(array->type), reading->data.length, NULL};
    bool is_read = read_units(reader, subject, &cell, failure);
    g_array_append_val(reading->cells, cell);
    reading->data.length += size;
    reading->shared.bytes += 2 * sizeof cell + reader->path->len + array->type->footprint;
    return is_read;
}

static bool read_dataset(Reader *reader, const Subject *found) {
    Job *job = &reader->job;
    ColumnChoice choice = {.decoding = reader->inquiry->decoding};
    g_auto(SourceSet) sources = {.caller = job->caller};
    g_auto(Selection) selection = {0};
    Error failure = {0};
    g_autoptr(Subject) subject =
        choice.decoding ? subject_unpacked(job, found, &failure) : shared_ref(found);
    bool is_open = subject && (choice.decoding ? subject_open_decoded : subject_open)(
                                  job, subject, &choice, &sources, &selection, &failure);
    reader->reading->others.has_gaps |= sources.has_gaps || sources.is_refused;
    if (sources.is_refused)
        return true;
    if (!source_set_all(&sources, is_own_file, (void *)reader->file))
        source_set_add_all(&reader->reading->others, &sources);
    return (is_open && (selection.sieve || shape_elements(&selection.array->shape) != 1 ||
                        add_cell(reader, subject, selection.array, &failure))) ||
           note_failure(reader, &failure);
}

static bool read_group(Reader *reader, const Subject *group, unsigned depth);

/* False if it has been entered before. As in the other catalogues, a group has only one place. */
static bool note_entry(const Reader *reader, const Subject *group) {
    uint64_t number = key_with_number(group->file->version, group->number).low;
    return g_hash_table_add(reader->entered, g_memdup2(&number, sizeof number));
}

static bool read_child(Reader *reader, const Child *child, unsigned depth) {
    const Subject *subject = child->subject;
    if (child->is_unlisted || !is_wanted(reader))
        return true;
    bool is_elsewhere = subject && !is_own_file(subject->file, (void *)reader->file);
    if (!subject || (is_elsewhere && !path_permits(subject->file->path, reader->job.caller))) {
        reader->reading->others.has_gaps = true;
        return true;
    }
    if (is_elsewhere)
        source_set_add(&reader->reading->others, subject->file);
    if (may_hold_one_value(subject))
        return read_dataset(reader, subject);
    bool is_entered = !child->alias && subject_has_children(subject) &&
                      (subject->kind == OBJECT_GROUP || subject->lists_directory) &&
                      note_entry(reader, subject);
    return !is_entered || read_group(reader, subject, depth + 1);
}

static bool read_group(Reader *reader, const Subject *group, unsigned depth) {
    Error failure;
    g_autoptr(Children) children =
        depth < MOST_DEPTH
            ? subject_open_children(&reader->job, group, CHILDREN_IN_ORDER, &failure)
            : fail_null(&failure, EIO, "it is past the limit of %d levels for a catalogue",
                        MOST_DEPTH);
    if (!children)
        return note_failure(reader, &failure);
    size_t length = reader->path->len;
    for (size_t i = 0; i < children->count; i++) {
        g_auto(Child) child = {0};
        if (!job_check(&reader->job, &failure) ||
            !children->ops->at(&reader->job, children, i, &child, &failure))
            return note_failure(reader, &failure);
        g_string_append(g_string_append(reader->path, length > 0 ? "/" : ""), child.name);
        if (!read_child(reader, &child, depth))
            return false;
        g_string_truncate(reader->path, length);
    }
    return true;
}

static bool read_all(Reader *reader, const Subject *directory, const HostFile *file) {
    Reading *reading = reader->reading;
    Error failure;
    g_autoptr(Subject) stored = file ? NULL : shared_ref(directory);
    if (file && !file->left_out && !host_file_open(&reader->job, file, &stored, &failure))
        return note_failure(reader, &failure);
    if (!(reading->is_hdf5 = stored))
        return true;
    g_autoptr(Subject) root = file && reader->job.mount->settings->interpret
                                  ? subject_interpreted(&reader->job, stored, reader->error)
                                  : shared_ref(stored);
    reader->file = stored->file;
    reading->fingerprint = stored->file->version;
    note_entry(reader, stored);
    return root && read_group(reader, root, 0);
}

static Reading *reading_new(Job *job, const Inquiry *inquiry, const Subject *directory,
                            const HostFile *file, Error *error) {
    g_autoptr(Reading) reading = shared_new(sizeof *reading, reading_clear);
    reading->cells = g_array_new(false, false, sizeof(Cell));
    g_array_set_clear_func(reading->cells, cell_clear);
    reading->is_hdf5 = true;
    g_autoptr(GHashTable) entered =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GString) path = g_string_new("");
    Reader reader = {*job, inquiry, NULL, reading, entered, path, error};
    reader.job.caller = &inquiry->caller;
    reader.job.heap_limit = 0;
    if (!read_all(&reader, directory, file))
        return NULL;
    reading->fingerprint =
        key_with_text(key_with_key(reading->fingerprint, source_set_finish(&reading->others)),
                      reading->fault ? reading->fault : "");
    reading->shared.bytes += reading->data.capacity + reading->heap.capacity;
    return g_steal_pointer(&reading);
}

Reading *reading_get(Job *job, const Inquiry *inquiry, const Subject *directory,
                     const HostFile *file, const Key *fingerprint, Error *error) {
    static Cache cache = CACHE_INIT("values of files");
    Key key =
        file ? key_with_key(key_with_text(inquiry->key, file->path), file->version) : inquiry->key;
    g_autoptr(Reading) known = cache_peek(&cache, key);
    if (known &&
        (fingerprint ? key_equal(known->fingerprint, *fingerprint) : reading_is_closed(known)))
        return g_steal_pointer(&known);
    g_autoptr(Reading) reading = reading_new(job, inquiry, directory, file, error);
    if (reading && fingerprint && !key_equal(reading->fingerprint, *fingerprint)) {
        error_set_stale(error);
        return NULL;
    }
    if (reading)
        cache_put(&cache, key, reading);
    return g_steal_pointer(&reading);
}
