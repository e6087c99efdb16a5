/* One pass over the files finds the columns and their types. Rows are then made from the same
 * readings, which come from the cache or are taken again. */
#include "values.h"

#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/concat.h"
#include "h5mount/parts.h"
#include "h5mount/scheduler.h"
#include "h5mount/text.h"
#include "reading.h"

#define FILES_AT_ONCE 128
#define PART_BYTES (256 * KIB)
#define MOST_FILES_IN_PART 64
#define BYTES_OF_ENTRY 256 /* for a file or a column, with its names */

typedef struct {
    char *path;
    Type *type; /* NULL if the values share none, and are shown as text */
    char *units;
    const HostFile *units_from; /* the first file that gives it any */
    unsigned member;
    uint64_t filled;
    bool exceeds_double, exceeds_signed; /* Some integer does. */
} Field;

typedef struct {
    Shared shared;
    Subject *directory;
    Inquiry inquiry;
    GArray *files;     /* NULL in a group, which has one row */
    Key *fingerprints; /* of each row's reading */
    GPtrArray *fields;
    GHashTable *by_path;
    Type *type;
    Values blank; /* a row in which all is missing */
    uint64_t row_count, largest_reading, files_in_part;
    bool is_closed;
    Key key;
} Table;
DEFINE_SHARED(Table)

static void field_free(void *self) {
    g_free(((Field *)self)->path);
    g_free(((Field *)self)->units);
    g_clear_pointer(&((Field *)self)->type, type_unref);
    g_free(self);
}

static void table_clear(void *self) {
    Table *table = self;
    shared_unref(table->directory);
    g_free(table->inquiry.caller.groups);
    g_strfreev(table->inquiry.wanted);
    g_clear_pointer(&table->files, g_array_unref);
    budget_free(table->fingerprints);
    g_hash_table_unref(table->by_path);
    g_ptr_array_unref(table->fields);
    g_clear_pointer(&table->type, type_unref);
    values_clear(&table->blank);
}

static uint64_t file_count(const Table *table) {
    return table->files ? table->files->len : 1;
}

static const HostFile *file_at(const Table *table, uint64_t number) {
    return table->files ? &g_array_index(table->files, HostFile, number) : NULL;
}

static Datum datum_of(const Reading *reading, const Cell *cell) {
    return datum_resolve(cell->type, reading->data.data + cell->offset, reading->heap.data);
}

/* A reading may also hold `t` where only `t2` is wanted. */
static bool is_shown(const Table *table, const char *name) {
    char *const *wanted = table->inquiry.wanted;
    for (size_t length = strlen(name); wanted && *wanted; wanted++)
        if (g_str_has_prefix(*wanted, name) && strchr(".[~", (*wanted)[length]))
            return true;
    return !wanted;
}

static bool note_units(const Table *table, Field *field, const HostFile *file, const char *units,
                       Error *error) {
    if (!file || !units || !*units || g_strcmp0(field->units, units) == 0)
        return true;
    if (!field->units) {
        field->units = g_strdup(units);
        field->units_from = file;
        return true;
    }
    g_autofree char *name = path_with_dots(field->path);
    return !is_shown(table, name) ||
           fail(error, EIO,
                "%s and %s differ in units of %s: %s against %s; name other columns with @fields=",
                field->units_from->path, file->path, name, field->units, units);
}

static Field *note_cell(Table *table, const Reading *reading, const Cell *cell) {
    Field *field = g_hash_table_lookup(table->by_path, cell->path);
    if (!field) {
        field =
            g_memdup2(&(Field){g_strdup(cell->path), .type = type_ref(cell->type)}, sizeof *field);
        g_ptr_array_add(table->fields, field);
        g_hash_table_insert(table->by_path, field->path, field);
    } else if (field->type && !type_equal(field->type, cell->type)) {
        g_autoptr(Type) earlier = field->type;
        field->type = type_unify(earlier, cell->type, &(Error){0});
    }
    field->filled++;
    Datum datum = datum_of(reading, cell);
    if (!datum.type || datum.type->class != TYPE_INTEGER || datum.type->size != sizeof(int64_t))
        return field;
    long double value = datum_exact(datum);
    field->exceeds_double |= (double)value != value;
    field->exceeds_signed |= value > INT64_MAX;
    return field;
}

static bool note_reading(Table *table, const Reading *reading, uint64_t number, SourceSet *sources,
                         Error *error) {
    if (reading->fault && !table->files)
        return fail(error, EIO, "%s", reading->fault);
    table->fingerprints[number] = reading->fingerprint;
    table->key = key_with_key(table->key, reading->fingerprint);
    table->is_closed &= reading_is_closed(reading);
    table->row_count += reading->is_hdf5;
    table->largest_reading = MAX(table->largest_reading, reading->heap.length);
    source_set_add_all(sources, &reading->others);
    for (unsigned i = 0; i < reading->cells->len; i++) {
        const Cell *cell = &g_array_index(reading->cells, Cell, i);
        if (!note_units(table, note_cell(table, reading, cell), file_at(table, number), cell->units,
                        error))
            return false;
    }
    return table->fields->len <= MAX_COLUMNS ||
           fail(error, EIO,
                "it is past the limit of %d columns; name some with @fields=", MAX_COLUMNS);
}

typedef struct {
    const Table *table;
    uint64_t first;
    Reading *readings[FILES_AT_ONCE];
} Round;

static bool read_one(Job *job, void *context, uint64_t number, Error *error) {
    Round *round = context;
    const Table *table = round->table;
    g_auto(Coming)
        coming = {host_file_coming, table->files, round->first + number, .end = file_count(table)};
    coming_begin(&coming);
    return (round->readings[number] =
                reading_get(job, &table->inquiry, table->directory,
                            file_at(table, round->first + number), NULL, error));
}

/* Files are read side by side but noted in order, since the order settles columns and types. A
 * round holds its readings, so it grows only while they are small. */
static bool find_fields(Job *job, Table *table, SourceSet *sources, Error *error) {
    bool goes_on = true;
    for (uint64_t first = 0, count = 0, largest = 1; goes_on && first < file_count(table);
         first += count) {
        Round round = {.table = table, .first = first};
        count = MIN(MAX(2 * scheduler_cores(), MIN(4 * count, budget_total() / 4 / largest)),
                    MIN(FILES_AT_ONCE, file_count(table) - first));
        goes_on = scheduler_for_each(job, count, read_one, &round, error);
        for (uint64_t i = 0; i < count; i++) {
            g_autoptr(Reading) reading = round.readings[i];
            goes_on = goes_on && note_reading(table, reading, first + i, sources, error);
            largest = MAX(largest, reading ? reading->shared.bytes : 0);
        }
    }
    return goes_on;
}

/* A type that would round an integer is no common type. */
static bool holds_integers(const Field *field) {
    const Type *type = type_resolved(field->type);
    return type->class == TYPE_FLOAT ? !field->exceeds_double
                                     : !(type->number.is_signed && field->exceeds_signed);
}

static void add_member(Table *table, GHashTable *names, Field *field) {
    g_autofree char *plain = path_with_dots(field->path);
    char *name = g_strdup(plain);
    for (unsigned turn = 1; g_hash_table_contains(names, name); turn++) {
        g_free(name);
        name = g_strdup_printf("%s~%u", plain, turn);
    }
    g_hash_table_add(names, name);
    if (field->type && !holds_integers(field))
        g_clear_pointer(&field->type, type_unref);
    g_autoptr(Type) text = type_new_string();
    g_autoptr(Type) type = !field->type ? NULL
                           : field->filled < table->row_count
                               ? type_unify(field->type, NULL, &(Error){0})
                               : type_ref(field->type);
    if (!type) {
        g_clear_pointer(&field->type, type_unref);
        type = type_new_optional(text, &(Error){0});
    }
    field->member = (unsigned)table->type->member_count;
    type_append_member(table->type, name, type);
}

static bool cast_value(Job *job, Values *value, const Type *type, uint8_t *out, Buffer *heap,
                       Error *error) {
    g_autoptr(Array) array = array_of_values(value);
    g_autoptr(Array) cast = array_cast(array, type);
    return array_read_range(job, cast, 0, 1, out, heap, error);
}

/* A record that has none of the columns, cast to the table's type, lacks them all. */
static bool make_blank(Job *job, Table *table, Error *error) {
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    g_auto(Values) stranger = {.type = type_new(TYPE_COMPOUND, 0)};
    type_append_member(stranger.type, "/", byte);
    buffer_put_char(&stranger.data, 0);
    return type_finish(stranger.type, error) &&
           cast_value(job, &stranger, table->type,
                      buffer_reserve(&table->blank.data, table->type->size), &table->blank.heap,
                      error);
}

static bool make_type(Job *job, Table *table, Error *error) {
    if (!table->files && table->fields->len == 0)
        return fail(error, ENOENT, "%s",
                    table->inquiry.wanted ? "no dataset of that name holds just one value"
                                          : "no dataset beneath it holds just one value");
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Type) text = type_new_string();
    table->type = type_new(TYPE_COMPOUND, 0);
    if (table->files) {
        g_hash_table_add(names, g_strdup("file"));
        g_hash_table_add(names, g_strdup("error"));
        type_append_member(table->type, "file", text);
    }
    for (unsigned i = 0; i < table->fields->len; i++)
        add_member(table, names, table->fields->pdata[i]);
    if (table->files)
        type_append_member(table->type, "error", text);
    table->files_in_part =
        CLAMP(PART_BYTES / (table->type->size + table->largest_reading), 1, MOST_FILES_IN_PART);
    table->shared.bytes += (file_count(table) + table->fields->len) * BYTES_OF_ENTRY;
    return type_finish(table->type, error) && make_blank(job, table, error);
}

static void put_text(uint8_t *cell, const void *text, size_t length, Buffer *heap) {
    uint64_t slot = length > 0 ? heap_add(heap, text, length, 1) : 0;
    memcpy(cell, &slot, sizeof slot);
}

static void put_as_text(Datum datum, uint8_t *out, Buffer *heap) {
    g_auto(Buffer) text = {0};
    if (datum.type->class == TYPE_COMPOUND)
        json_put_element(datum.type, datum.data, datum.heap, &text);
    else
        datum_put_plain(datum, &text);
    put_text(out, text.data, text.length, heap);
    out[SLOT_BYTES] = true;
}

static bool put_cell(Job *job, const Table *table, const Reading *reading, const Cell *cell,
                     uint8_t *record, Buffer *heap, Error *error) {
    const Field *field = g_hash_table_lookup(table->by_path, cell->path);
    if (!field) {
        error_set_stale(error);
        return false;
    }
    const Type *type = table->type->members[field->member].type;
    uint8_t *out = record + table->type->members[field->member].offset;
    const uint8_t *in = reading->data.data + cell->offset;
    if (!field->type) {
        Datum datum = datum_of(reading, cell);
        if (datum.type)
            put_as_text(datum, out, heap);
        return true;
    }
    bool is_base = type->class == TYPE_OPTIONAL && type_equal(type->base, cell->type);
    if (is_base || type_equal(type, cell->type)) {
        out[type->size - 1] = true;
        memcpy(out, in, cell->type->size);
        values_rehome(cell->type, out, reading->heap.data, heap);
        return true;
    }
    g_auto(Values) value = {.type = type_ref(cell->type)};
    buffer_put(&value.data, in, cell->type->size);
    values_rehome(cell->type, value.data.data, reading->heap.data, &value.heap);
    return cast_value(job, &value, type, out, heap, error) || fail_within(error, "%s", cell->path);
}

static bool put_row(Job *job, const Table *table, uint64_t number, Rows *rows, Error *error) {
    const HostFile *file = file_at(table, number);
    g_autoptr(Reading) reading = reading_get(job, &table->inquiry, table->directory, file,
                                             &table->fingerprints[number], error);
    if (!reading || !reading->is_hdf5)
        return reading;
    size_t size = table->type->size;
    buffer_put(&rows->data, table->blank.data.data, size);
    uint8_t *record = rows->data.data + rows->data.length - size;
    if (file)
        put_text(record, file->path, strlen(file->path), &rows->heap);
    for (unsigned i = 0; i < reading->cells->len; i++)
        if (!put_cell(job, table, reading, &g_array_index(reading->cells, Cell, i), record,
                      &rows->heap, error))
            return false;
    if (reading->fault)
        put_text(record + size - SLOT_BYTES, reading->fault, strlen(reading->fault), &rows->heap);
    return true;
}

static void rows_clear(void *self) {
    buffer_clear(&((Rows *)self)->data);
    buffer_clear(&((Rows *)self)->heap);
}

static Rows *make_part(Job *job, const void *context, uint64_t part, Error *error) {
    const Table *table = context;
    g_autoptr(Rows) rows = shared_new(sizeof *rows, rows_clear);
    uint64_t end = MIN((part + 1) * table->files_in_part, file_count(table));
    for (uint64_t number = part * table->files_in_part; number < end; number++)
        if (!put_row(job, table, number, rows, error))
            return NULL;
    return g_steal_pointer(&rows);
}

/* A name with an escape may stand for any column. */
static char **wanted_names(const ColumnChoice *choice, Key *key) {
    if (!choice->fields)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)choice->fields);
    for (unsigned i = 0; choice->keys && i < choice->keys->len; i++)
        g_strv_builder_add(builder, choice->keys->pdata[i]);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *all = g_strjoinv("/", names);
    *key = key_with_text(*key, all);
    return strchr(all, '%') ? NULL : g_steal_pointer(&names);
}

static Table *table_new(const Subject *subject, const Caller *caller, const ColumnChoice *choice) {
    Table *table = shared_new(sizeof *table, table_clear);
    table->directory = shared_ref(subject->parent);
    table->inquiry = (Inquiry){*caller, choice->decoding,
                               .key = key_with_number(subject->key, choice->decoding)};
    table->inquiry.caller.groups = g_memdup2(caller->groups, caller->group_count * sizeof(gid_t));
    table->inquiry.wanted = wanted_names(choice, &table->inquiry.key);
    table->fields = g_ptr_array_new_with_free_func(field_free);
    table->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    table->is_closed = true;
    return table;
}

static Table *table_get(Job *job, const Subject *subject, const Caller *caller,
                        const ColumnChoice *choice, SourceSet *sources, Error *error) {
    static Cache cache = CACHE_INIT_AS("tables of values", CACHE_COSTLY);
    g_autoptr(Table) table = table_new(subject, caller, choice);
    g_auto(SourceSet) listed = {0};
    if (subject_is_host(table->directory) &&
        !(table->files = host_members(job, table->directory, caller, UINT_MAX, &listed, error)))
        return NULL;
    Key key = table->key = key_with_key(table->inquiry.key, source_set_finish(&listed));
    Table *known = cache_peek(&cache, key);
    if (!known) {
        table->fingerprints = budget_new(job, file_count(table), sizeof(Key), error);
        if (!table->fingerprints || !find_fields(job, table, sources, error) ||
            !make_type(job, table, error))
            return NULL;
        if (table->is_closed)
            cache_put(&cache, key, table);
        known = shared_ref(table);
    }
    source_set_add_listing(sources, known->key, source_set_mtime(&listed), caller);
    return known;
}

static char *files_left_out(const Table *table) {
    GString *names = g_string_new("");
    for (uint64_t i = 0; table->files && i < file_count(table); i++)
        if (file_at(table, i)->left_out)
            names_append(names, file_at(table, i)->path);
    return g_string_free(names, names->len == 0);
}

bool values_open(Job *job, const Subject *subject, const Caller *caller, const ColumnChoice *choice,
                 SourceSet *sources, Selection *selection, Error *error) {
    static const PartsOps ops = {.make = make_part};
    g_autoptr(Table) table = job_afford(job, UINT64_MAX, error)
                                 ? table_get(job, subject, caller, choice, sources, error)
                                 : NULL;
    if (!table)
        return false;
    selection_of_parts(selection, table->type,
                       MAX(divide_up(file_count(table), table->files_in_part), 1), &ops, table,
                       table->key);
    selection->schema.omitted = files_left_out(table);
    return true;
}
