/* Opens one member of a join, and finds the strands in it. */
#include "h5mount/cache.h"
#include "h5mount/step.h"
#include "plan.h"

/* Its subjects, descriptions and small allocations, which its array does not count. */
#define OPENED_OVERHEAD (8 * KIB)

static Cache opened_members = CACHE_INIT_AS("members of joins", CACHE_CONTENTS);

static void opened_clear(void *self) {
    Opened *opened = self;
    shared_unref(opened->subject);
    shared_unref(opened->array);
    shared_unref(opened->file);
    g_free(opened->position_names[0]);
    g_free(opened->position_names[1]);
    source_set_clear(&opened->sources);
}

/* A sparse matrix takes part with its zeros, since the entries of two cannot be listed as one. */
static Array *with_plain_labels(const Plan *plan, const Array *array, Error *error) {
    const char *name = array->labels->value_name;
    g_autoptr(Labels) labels =
        labels_with_gaps(array->labels, name && joins_datasets(plan->joined) ? "value" : name);
    return array_with_labels(array, labels, error);
}

static Array *in_joined_form(Job *job, const Plan *plan, const Array *array, Error *error) {
    bool is_table = array->shape.rank <= 1 && array->type->class == TYPE_COMPOUND;
    if (!array->labels && (is_table || plan->joined->kind == JOIN_ALL))
        return plan->takes_rows ? array_flatten(array) : shared_ref(array);
    g_autoptr(Array) numbered = array_renumbered(array);
    g_autoptr(Array) labelled =
        array->labels ? with_plain_labels(plan, array, error) : array_with_indices(numbered, error);
    if (!labelled || !plan->takes_rows)
        return g_steal_pointer(&labelled);
    g_autoptr(Array) rows = array_as_rows(job, labelled, error);
    return rows ? array_flatten(rows) : NULL;
}

static void note_positions(Opened *opened, const Labels *labels) {
    for (unsigned i = 0; labels && i < labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(labels->coordinates, Coordinate, i);
        char **name = &opened->position_names[coordinate->sense == SENSE_LONGITUDE];
        if (!*name && (coordinate->sense == SENSE_LATITUDE || coordinate->sense == SENSE_LONGITUDE))
            *name = g_strdup(coordinate->name);
    }
}

static bool open_choice(Job *job, const Subject *subject, const ColumnChoice *choice,
                        SourceSet *sources, Selection *selection, Error *error) {
    selection_clear(selection);
    return subject_open_decoded(job, subject, choice, sources, selection, error) &&
           selection_count(job, selection, error);
}

/* ENOENT leaves a member out. One that has some of the columns that are named takes part with
 * those, and if they do not make a table, that is a fault. */
static bool open_own_columns(Job *job, const Subject *subject, ColumnChoice choice,
                             SourceSet *sources, Selection *selection, Error *error) {
    char *const *wanted = choice.fields;
    if (open_choice(job, subject, &choice, sources, selection, error))
        return true;
    if (error->code != ENOENT || !wanted || !wanted[1])
        return false;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (; *wanted; wanted++) {
        char *alone[] = {*wanted, NULL};
        ColumnChoice one = choice;
        one.fields = alone;
        if (open_choice(job, subject, &one, sources, selection, error))
            g_ptr_array_add(own, *wanted);
        else if (error->code != ENOENT)
            return false;
    }
    if (own->len == 0)
        return false;
    g_ptr_array_add(own, NULL);
    choice.fields = (char **)own->pdata;
    if (open_choice(job, subject, &choice, sources, selection, error))
        return true;
    error->code = error->code == ENOENT ? EIO : error->code;
    return false;
}

static Opened *open_version(Job *job, const Plan *plan, const HostFile *origin,
                            const SourceFile *file, Error *error) {
    g_autoptr(Opened) opened = shared_new(sizeof *opened, opened_clear);
    g_autoptr(Subject) member = NULL;
    g_auto(Selection) selection = {0};
    SourceSet *sources = &opened->sources;
    Job own = *job;
    own.heap_limit = 0;
    own.caller = sources->caller = &plan->joined->caller;
    if (!member_find(&own, plan->joined, origin, file, &member, error) ||
        (member && !member_follow(&own, plan->joined, member, sources, &opened->subject, error)))
        return NULL;
    bool is_open = opened->subject && open_own_columns(&own, opened->subject, plan->choice, sources,
                                                       &selection, error);
    if (!source_set_check(sources, error) ||
        (opened->subject && !is_open && error->code != ENOENT) ||
        (is_open && !(opened->array = in_joined_form(&own, plan, selection.array, error))))
        return NULL;
    if (!is_open)
        g_clear_pointer(&opened->subject, shared_unref);
    if (is_open && plan->takes_rows)
        note_positions(opened, selection.array->labels);
    sources->caller = NULL;
    opened->file = member ? shared_ref(member->file) : NULL;
    opened->sources_key = source_set_finish(sources);
    opened->has_header = selection.schema.has_header;
    opened->shared.bytes += OPENED_OVERHEAD + (is_open ? opened->array->shared.bytes : 0);
    return g_steal_pointer(&opened);
}

static Key key_of(const Plan *plan, const HostFile *origin, Key sources) {
    return key_with_key(key_with_text(key_with_number(plan->key, plan->takes_rows), origin->path),
                        sources);
}

Opened *member_open(Job *job, const Plan *plan, const HostFile *origin, Error *error) {
    Opened *opened = open_version(job, plan, origin, NULL, error);
    if (opened && opened->array)
        cache_put(&opened_members, key_of(plan, origin, opened->sources_key), opened);
    return opened;
}

typedef struct {
    const Plan *plan;
    const Participant *member;
} Reopening;

static void *open_again(Job *job, void *context, Error *error) {
    const Reopening *again = context;
    const Participant *member = again->member;
    g_autoptr(Opened) opened = open_version(job, again->plan, member->origin, member->file, error);
    if (opened && opened->array && key_equal(opened->sources_key, member->sources))
        return g_steal_pointer(&opened);
    if (opened || !is_transient(error))
        error_set_stale(error);
    return NULL;
}

Opened *member_reopen(Job *job, const Plan *plan, const Participant *member, Error *error) {
    return cache_get(job, &opened_members, key_of(plan, member->origin, member->sources),
                     open_again, &(Reopening){plan, member}, error);
}

const Coordinate *strand_coordinate(const Plan *plan, int strand) {
    return strand == VALUES_STRAND
               ? NULL
               : &g_array_index(plan->reference->labels->coordinates, Coordinate, strand - 1);
}

static bool is_counterpart(const Coordinate *a, const Coordinate *b) {
    unsigned rank = a->values->shape.rank;
    return a->role == b->role && strcmp(a->name, b->name) == 0 && rank == b->values->shape.rank &&
           memcmp(a->axes, b->axes, rank * sizeof *a->axes) == 0;
}

/* Two coordinates may share a name, so the one in the same place is tried first. */
const Array *strand_of(const Plan *plan, const Array *member, int strand) {
    const Coordinate *wanted = strand_coordinate(plan, strand);
    const GArray *all = member->labels ? member->labels->coordinates : NULL;
    for (unsigned i = 0; wanted && all && i < all->len; i++) {
        const Coordinate *own = &g_array_index(all, Coordinate, (strand - 1 + i) % all->len);
        if (is_counterpart(own, wanted))
            return own->values;
    }
    return wanted ? NULL : member;
}

int strand_axis(const Plan *plan, int strand) {
    const Coordinate *coordinate = strand_coordinate(plan, strand);
    if (plan->arrangement != LAID_ALONG || !coordinate)
        return plan->arrangement == LAID_ALONG ? (int)plan->axis : -1;
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        if (coordinate->axes[axis] == (int)plan->axis)
            return (int)axis;
    return -1;
}
