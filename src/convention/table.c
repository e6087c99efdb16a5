/* The subject of `.table.csv`: the 1-D datasets of a group, side by side. */
#include "conventions.h"
#include "h5mount/settings.h"
#include "h5mount/spelling.h"

typedef struct {
    const char *name;
    Object *dataset;
    uint64_t length;
} Candidate;

static void candidate_clear(void *self) {
    shared_unref(((Candidate *)self)->dataset);
}

/* Adds the link's target if it is a 1-D dataset. One that cannot be opened might be, and leaving it
 * out would hide that. */
static bool consider(Job *job, const Listing *listing, const Link *link, GArray *candidates,
                     SourceSet *sources, Error *error) {
    g_auto(SourceSet) passed = {0};
    g_autoptr(Object) object = link_follow(job, listing, link, &passed, error);
    if (!object) {
        sources->has_gaps = true;
        bool is_excused = job->mount->settings->missing_is_fill || link->kind != LINK_EXTERNAL;
        if (is_transient(error))
            return false;
        return is_excused || fail(error, EIO, "column %s: %s", link->name, error->text);
    }
    const Description *description = &object->description;
    if (description->kind == OBJECT_GROUP || description->kind == OBJECT_DATATYPE)
        return true;
    if (!description->has_layout)
        return fail(error, EIO, "column %s: %s", link->name, description->fault);
    if (description->shape.rank != 1)
        return true;
    g_auto(Study) study = {.job = job, .sources = sources, .error = error};
    bool is_bare =
        is_bare_dimension(&study, study_take(&study, subject_of_member(object, NULL, NULL)));
    Shape shape;
    if ((study.has_failed && is_transient(error)) ||
        !dataset_find_shape(job, object, &passed, &shape, error))
        return false;
    if (!is_bare) {
        source_set_add_all(sources, &passed);
        g_array_append_val(candidates,
                           ((Candidate){link->name, shared_ref(object), shape.dims[0]}));
    }
    return true;
}

/* A name like `a.b` may be a field of the compound column `a`. */
static const Link *column_named(const Listing *listing, const char *name) {
    g_autofree char *start = g_strdup(name);
    const Link *link = NULL;
    for (char *dot; !(link = listing_find(listing, start)) && (dot = strrchr(start, '.'));)
        *dot = '\0';
    return link;
}

static bool fail_on_column(const Listing *listing, const char *name, Error *error) {
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < listing->count; i++)
        spelling_consider(&spelling, listing->links[i].name);
    error_set(error, CAUSE_OTHER, ENOENT, "the group has no 1-D dataset named %s", name);
    return spelling_suggest(&spelling, "", "", error);
}

static bool find_named(Job *job, const Listing *listing, char *const *names, GArray *candidates,
                       SourceSet *sources, Error *error) {
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (char *const *name = names; *name; name++) {
        const Link *link = column_named(listing, *name);
        unsigned count = candidates->len;
        if (!g_hash_table_add(taken, (void *)link))
            continue;
        bool is_ragged = false;
        if (link && names[1] && !is_part_of_ragged(job, listing, link, &is_ragged, error))
            return false;
        if (is_ragged)
            return fail(error, ENOENT, "%s has no single value for each row; mount with -i", *name);
        if (link && !consider(job, listing, link, candidates, sources, error))
            return false;
        if (candidates->len == count)
            return fail_on_column(listing, *name, error);
        if (!job->mount->settings->follows && g_array_index(candidates, Candidate, count).length !=
                                                  g_array_index(candidates, Candidate, 0).length)
            return fail(error, ENOENT, "%s and %s differ in length", *names, *name);
    }
    return true;
}

static bool find_all(Job *job, const Listing *listing, GArray *candidates, SourceSet *sources,
                     Error *error) {
    for (size_t i = 0; i < listing->count; i++) {
        listing_prepare(job, listing, i);
        bool is_ragged = false;
        if (!is_part_of_ragged(job, listing, &listing->links[i], &is_ragged, error) ||
            (!is_ragged && !consider(job, listing, &listing->links[i], candidates, sources, error)))
            return false;
    }
    return candidates->len > 0 || fail(error, ENOENT, "the group has no 1-D dataset");
}

static uint64_t commonest_length(const GArray *candidates) {
    g_autoptr(GHashTable) tally = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t best = 0;
    size_t best_count = 0;
    for (unsigned i = 0; i < candidates->len; i++) {
        uint64_t *length = &g_array_index(candidates, Candidate, i).length;
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(tally, length)) + 1;
        g_hash_table_insert(tally, length, GSIZE_TO_POINTER(count));
        if (count > best_count || (count == best_count && *length > best)) {
            best = *length;
            best_count = count;
        }
    }
    return best;
}

static bool can_grow(const Candidate *candidate) {
    return candidate->dataset->description.max_dims[0] == UNLIMITED;
}

/* A writer extends one column after another, so lengths cannot tell which columns belong to a table
 * that is followed. It has those that are named or else can grow, and the rows that all have. */
static void keep_followed(GArray *candidates, bool are_named) {
    uint64_t shortest = UINT64_MAX;
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        shortest = are_named || can_grow(candidate) ? MIN(shortest, candidate->length) : shortest;
    }
    for (unsigned i = candidates->len; shortest != UINT64_MAX && i-- > 0;) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        candidate->length = shortest;
        if (!are_named && !can_grow(candidate))
            g_array_remove_index(candidates, i);
    }
}

static Array *open_column(Job *job, const Subject *group, const Candidate *candidate,
                          Decoding decoding, SourceSet *sources, Error *error) {
    g_autoptr(Array) column = dataset_open(job, candidate->dataset, sources, error);
    if (column && column->shape.dims[0] < candidate->length)
        return fail_null(error, EIO, "it has changed since it was opened");
    if (!column || decoding == DECODE_NOTHING)
        return g_steal_pointer(&column);
    g_auto(Study) study = {.job = job, .sources = sources, .error = error};
    const Subject *dataset =
        study_take(&study, subject_of_member(candidate->dataset, group, candidate->name));
    const Convention *unpacker =
        decoding == DECODE_MARKED ? convention_that_unpacks(&study, dataset) : NULL;
    Array *array = unpacker ? unpacker->unpack(&study, dataset, column) : column;
    if (!study.has_failed && type_equal(array->type, column->type))
        return array_decode_values(job, array, dataset, decoding, error);
    return study.has_failed ? NULL : shared_ref(array);
}

static Array *join(Job *job, const Subject *group, const GArray *candidates, Decoding decoding,
                   SourceSet *sources, Error *error) {
    Shape shape = {1, {commonest_length(candidates)}};
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(shared_unref);
    /* Bounded by the listing, which is in memory. */
    g_autofree ZipColumn *members = g_new(ZipColumn, candidates->len);
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (candidate->length != shape.dims[0])
            continue;
        Array *column = open_column(job, group, candidate, decoding, sources, error);
        if (!column) {
            error_prefix(error, "column %s", candidate->name);
            return NULL;
        }
        bool has_stored_array = column->shape.rank > 1 && !type_can_be_missing(column->type);
        members[columns->len] =
            (ZipColumn){candidate->name, column,
                        has_stored_array ? candidate->dataset->description.type : NULL};
        g_ptr_array_add(columns, column);
    }
    return array_zip(members, columns->len, &shape, error);
}

static char *names_left_out(const Listing *listing, const Type *table) {
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < table->member_count; i++)
        g_hash_table_add(columns, table->members[i].name);
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < listing->count; i++)
        if (!g_hash_table_contains(columns, listing->links[i].name))
            names_append(names, listing->links[i].name);
    return g_strdup(names->str);
}

/* Unless some are named, it has the columns of the commonest length. */
static bool open_table(Job *job, const Subject *group, const ColumnChoice *choice,
                       SourceSet *sources, Selection *selection, Error *error) {
    char *const *names = choice->fields;
    source_set_add(sources, group->file);
    g_autoptr(Listing) listing = listing_get(job, group->object, error);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    bool found = listing && (names ? find_named(job, listing, names, candidates, sources, error)
                                   : find_all(job, listing, candidates, sources, error));
    if (found && job->mount->settings->follows)
        keep_followed(candidates, names);
    Array *table = found ? join(job, group, candidates, choice->decoding, sources, error) : NULL;
    if (table)
        selection->schema.omitted = names_left_out(listing, table->type);
    return selection_take(selection, table);
}

Subject *subject_of_table(const Subject *group) {
    static const SubjectOps ops = {.open = open_table};
    Subject *table = subject_new(sizeof(Subject), subject_clear, &ops, group->object, group->parent,
                                 group->name);
    table->key = key_with_text(table->key, "table");
    table->is_table = true;
    return table;
}
