#include "structure.h"

#include "../netcdf/variable.h"
#include "h5mount/cache.h"

#define GEOLOCATION "Geolocation Fields/"
#define SEVERAL G_MAXUINT

/* The tables give the number of a declared field, from 1. */
struct FieldIndex {
    Shared shared;
    GHashTable *by_path;
    GHashTable *by_address; /* for an alias, which the text does not have */
    GHashTable *by_axis; /* the geolocation along a dimension; SEVERAL unless one has only that */
};
DEFINE_SHARED(FieldIndex)

static void index_clear(void *self) {
    FieldIndex *index = self;
    g_hash_table_unref(index->by_path);
    g_hash_table_unref(index->by_address);
    g_hash_table_unref(index->by_axis);
}

static unsigned number_in(GHashTable *table, const char *name) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, name));
}

static void enter(FieldIndex *index, GHashTable *table, const char *name, unsigned number) {
    if (g_hash_table_insert(table, g_strdup(name), GUINT_TO_POINTER(number)))
        index->shared.bytes += strlen(name) + BYTES_IN_ENTRY;
}

static const char *address_of(Study *study, const Subject *dataset) {
    return study_format(study, "%" G_GUINT64_FORMAT, dataset->object->description.address);
}

static const DeclaredField *declared(const Structure *structure, unsigned number) {
    return &g_array_index(structure->declaration->fields, DeclaredField, number - 1);
}

static Field field_numbered(Study *study, const Structure *structure, unsigned number) {
    const Subject *dataset =
        study_child(study, structure->group, declared(structure, number)->path);
    return (Field){dataset,
                   dimensions_listed(study, dataset, declared(structure, number)->dimensions)};
}

/* A damaged field does not fail the others, unless it may be one of their coordinates. */
static void *make_index(Job *job, void *context, Error *error) {
    const Structure *structure = context;
    g_autoptr(FieldIndex) index = shared_new(sizeof *index, index_clear);
    index->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    index->by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    index->by_axis = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned number = 1; number <= structure->declaration->fields->len; number++) {
        g_auto(SourceSet) sources = {0};
        g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
        const char *path = declared(structure, number)->path;
        bool is_geolocation = g_str_has_prefix(path, GEOLOCATION);
        Field field = field_numbered(&study, structure, number);
        if (study.has_failed && (is_geolocation || is_transient(error)))
            return NULL;
        enter(index, index->by_path, path, number);
        if (!field.dimensions)
            continue;
        enter(index, index->by_address, address_of(&study, field.dataset), number);
        for (char **name = field.dimensions; is_geolocation && *name; name++)
            enter(index, index->by_axis, *name,
                  field.dimensions[1] || number_in(index->by_axis, *name) ? SEVERAL : number);
    }
    return g_steal_pointer(&index);
}

const Structure *structure_of(Study *study, const Subject *group) {
    static Cache cache = CACHE_INIT_AS("fields of swaths and grids", CACHE_COSTLY);
    Key version;
    Structure *structure = study_own(study, g_new0(Structure, 1), g_free);
    structure->group = group;
    structure->declaration = declaration_of(study, group, &version);
    if (!structure->declaration)
        return NULL;
    Key key = key_with_key(object_key(group->file, group->object->description.address), version);
    key = key_with_text(key_with_text(key, group->parent->name), group->name);
    structure->index =
        MAKE(study, cache_get(study->job, &cache, key, make_index, structure, study->error));
    return structure->index ? structure : NULL;
}

Field structure_field(Study *study, const Structure *structure, const Subject *dataset) {
    if (!is_dataset(dataset))
        return (Field){0};
    const char *path = study_format(study, "%s/%s", dataset->parent->name, dataset->name);
    unsigned number = number_in(structure->index->by_path, path);
    if (number == 0) {
        number = number_in(structure->index->by_address, address_of(study, dataset));
        if (number == 0 ||
            !is_same_object(field_numbered(study, structure, number).dataset, dataset))
            return (Field){dataset, NULL};
    }
    return (Field){dataset,
                   dimensions_listed(study, dataset, declared(structure, number)->dimensions)};
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const unsigned *)a > *(const unsigned *)b) -
           (*(const unsigned *)a < *(const unsigned *)b);
}

GArray *structure_geolocation(Study *study, const Structure *structure, Field field) {
    static const char *const usual[] = {GEOLOCATION "Latitude", GEOLOCATION "Longitude",
                                        GEOLOCATION "Time"};
    const FieldIndex *index = structure->index;
    unsigned numbers[G_N_ELEMENTS(usual) + MAX_RANK];
    size_t count = 0;
    for (; count < G_N_ELEMENTS(usual); count++)
        numbers[count] = number_in(index->by_path, usual[count]);
    for (char **name = field.dimensions; *name; name++)
        numbers[count++] = number_in(index->by_axis, *name);
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    GArray *found = g_array_new(false, false, sizeof(Geolocation));
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == 0 || numbers[i] == SEVERAL || (i > 0 && numbers[i] == numbers[i - 1]))
            continue;
        Field other = field_numbered(study, structure, numbers[i]);
        if (!other.dimensions)
            continue;
        bool is_axis =
            *other.dimensions && number_in(index->by_axis, *other.dimensions) == numbers[i];
        g_array_append_val(found, ((Geolocation){other, is_axis}));
    }
    return found;
}
