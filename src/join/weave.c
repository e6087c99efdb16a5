/* Makes the labelled array that a plan describes. */
#include "strands.h"

#define NAMES_STRAND (-2) /* the column `file` of @each */

typedef struct {
    Shared shared;
    JoinPlan *plan;
    int number;
    Verdict *verdict; /* or NULL */
    Type *type;       /* NULL if the parts have one already */
} Weaving;
DEFINE_SHARED(Weaving)

static void weaving_clear(void *self) {
    shared_unref(((Weaving *)self)->plan);
    shared_unref(((Weaving *)self)->verdict);
    g_clear_pointer(&((Weaving *)self)->type, type_unref);
}

/* Another member may have a category that this one lacks. */
static Array *judge(const Verdict *verdict, const Array *member, Error *error) {
    if (!verdict->conditions)
        return member_periods(member, verdict->name, verdict->as_start, error);
    g_autoptr(GPtrArray) lacking = g_ptr_array_new_with_free_func(g_free);
    Condition condition = g_array_index(verdict->conditions, Condition, verdict->position);
    condition.lacking = lacking;
    return choice_test(member, &condition, error);
}

static Array *join_strand(Job *job, const JoinPlan *plan, int number, const Type *type,
                          const Verdict *verdict, Error *error);

/* The members of an inner join have their own types too. Rows have a column for the inner join's
 * names, which its members cannot judge. */
static bool passes_on(const JoinPlan *plan, const JoinPlan *inner, const Verdict *verdict) {
    return verdict && inner && has_rows_of(plan, inner) &&
           (!plan->remedy.takes_rows || strcmp(verdict->about, axis_name_of(inner->joined)) != 0);
}

static Array *own_part(Job *job, const Weaving *weaving, uint64_t part, Error *error) {
    const JoinPlan *plan = weaving->plan;
    const Participant *member = &g_array_index(plan->members, Participant, part);
    if (weaving->number == NAMES_STRAND)
        return array_of_bytes(weaving->type, &(Shape){0}, &(int32_t){(int32_t)part});
    if (weaving->number == plan->time_strand && member->time_type && !weaving->verdict)
        return array_of_bytes(member->time_type,
                              &(Shape){plan->arrangement == LAID_ALONG, {member->length}},
                              member->times.data);
    g_autoptr(Opened) opened = member_reopen(job, plan, member, error);
    if (!opened)
        return NULL;
    const Array *own = strand_of(plan, opened->array, weaving->number);
    /* A writer may have added rows without the file's version showing it yet. */
    if (!own ||
        (plan->arrangement == LAID_ALONG
             ? opened->array->shape.dims[plan->axis] < member->length
             : shape_elements(&opened->array->shape) < shape_elements(&plan->reference->shape))) {
        error_set_stale(error);
        return NULL;
    }
    const JoinPlan *inner = (const JoinPlan *)opened->given.plan;
    if (weaving->number == VALUES_STRAND && !member->is_rearranged &&
        passes_on(plan, inner, weaving->verdict))
        return join_strand(job, inner, VALUES_STRAND, NULL, weaving->verdict, error);
    return weaving->verdict ? judge(weaving->verdict, opened->array, error) : shared_ref(own);
}

static int axis_of(const Weaving *weaving) {
    return weaving->number == NAMES_STRAND ? -1 : strand_axis(weaving->plan, weaving->number);
}

/* What does not run along the plan's axis gets a first axis, on which it repeats. */
static Array *open_part(Job *job, const void *context, uint64_t part, Error *error) {
    const Weaving *weaving = context;
    g_autoptr(Array) own = own_part(job, weaving, part, error);
    g_autoptr(Array) cast = own && weaving->type ? array_cast(own, weaving->type) : shared_ref(own);
    if (!cast || weaving->plan->arrangement != LAID_ALONG || axis_of(weaving) >= 0)
        return g_steal_pointer(&cast);
    Shape shape = {cast->shape.rank + 1,
                   {g_array_index(weaving->plan->members, Participant, part).length}};
    int axes[MAX_RANK];
    for (unsigned axis = 0; axis < cast->shape.rank; axis++)
        shape.dims[axes[axis] = (int)axis + 1] = cast->shape.dims[axis];
    return array_broadcast(cast, axes, &shape);
}

static const char *name_part(const void *context, uint64_t part) {
    return g_array_index(((const Weaving *)context)->plan->members, Participant, part).origin->path;
}

static ComingFile file_of_part(const void *context, uint64_t part) {
    const HostFile *origin =
        g_array_index(((const Weaving *)context)->plan->members, Participant, part).origin;
    return (ComingFile){origin->real_path, .named_in = origin->named_in};
}

static Array *join_strand(Job *job, const JoinPlan *plan, int number, const Type *type,
                          const Verdict *verdict, Error *error) {
    g_autoptr(Weaving) weaving = shared_new(sizeof *weaving, weaving_clear);
    weaving->plan = shared_ref(plan);
    weaving->number = number;
    weaving->type = type ? type_ref(type) : NULL;
    weaving->verdict = shared_ref(verdict);
    uint64_t longest = 0;
    for (uint64_t i = 1; i < plan->members->len; i++)
        if (g_array_index(plan->members, Participant, i).length >
            g_array_index(plan->members, Participant, longest).length)
            longest = i;
    g_autoptr(Array) model = open_part(job, weaving, longest, error);
    return model ? array_concat(&(Concatenation){model, (unsigned)MAX(axis_of(weaving), 0),
                                                 plan->arrangement == STACKED, plan->starts,
                                                 open_part, name_part, weaving, file_of_part})
                 : NULL;
}

static bool add_names(Job *job, const JoinPlan *plan, Labels *labels, Error *error) {
    g_auto(Values) names = {.type = type_new_string(), .shape = {1, {plan->members->len}}};
    for (unsigned i = 0; i < plan->members->len; i++) {
        const char *path = g_array_index(plan->members, Participant, i).origin->path;
        uint64_t slot = heap_add(&names.heap, path, strlen(path), 1);
        buffer_put(&names.data, &slot, sizeof slot);
    }
    g_autoptr(Type) type = type_new_category(&names, error);
    g_autoptr(Array) values = type ? join_strand(job, plan, NAMES_STRAND, type, NULL, error) : NULL;
    if (values)
        labels_add(labels, &(Coordinate){.name = (char *)axis_name_of(plan->joined),
                                         .is_scattered = plan->arrangement == LAID_ALONG,
                                         .values = values});
    return values;
}

/* Where the axes of a strand lie in the join, if it is joined or else taken from the reference. */
static void place_axes(const JoinPlan *plan, int strand, bool is_joined, int *axes) {
    const Coordinate *coordinate = strand_coordinate(plan, strand);
    if (is_joined && strand_axis(plan, strand) < 0)
        *axes++ = (int)plan->axis;
    for (unsigned axis = 0; axis < strand_of(plan, plan->reference, strand)->shape.rank; axis++)
        axes[axis] =
            (coordinate ? coordinate->axes[axis] : (int)axis) + (plan->arrangement == STACKED);
}

bool weave_like(Job *job, const JoinPlan *plan, int strand, const Verdict *verdict,
                Coordinate *joined, Error *error) {
    bool is_joined = plan->arrangement != SHOWN_ONCE;
    const Type *type = verdict ? NULL : g_array_index(plan->strands, Strand, strand).type;
    place_axes(plan, strand, is_joined, joined->axes);
    joined->values = is_joined ? join_strand(job, plan, strand, type, verdict, error)
                     : verdict ? judge(verdict, plan->reference, error)
                               : shared_ref(strand_of(plan, plan->reference, strand));
    return joined->values;
}

static bool add_coordinate(Job *job, const JoinPlan *plan, int number, Labels *labels,
                           Error *error) {
    const Strand *strand = &g_array_index(plan->strands, Strand, number);
    Coordinate coordinate = *strand_coordinate(plan, number);
    if (strand->is_left_out)
        return true;
    if (number == plan->time_strand && coordinate.values->shape.rank == 0)
        coordinate.role = ROLE_AXIS;
    if (strand_axis(plan, number) >= 0 || strand->varies || number == plan->time_strand ||
        (coordinate.role == ROLE_CELLS && plan->has_time && coordinate.values->shape.rank == 0)) {
        if (!weave_like(job, plan, number, NULL, &coordinate, error))
            return false;
    } else {
        place_axes(plan, number, false, coordinate.axes);
        shared_ref(coordinate.values);
    }
    g_autofree char *about = g_strconcat("units of ", coordinate.name, NULL);
    if (is_disputed(g_hash_table_lookup(plan->meanings, about)))
        coordinate.units = NULL;
    labels_add(labels, &coordinate);
    shared_unref(coordinate.values);
    return true;
}

static Array *weave_array(Job *job, const JoinPlan *plan, Error *error) {
    const Labels *given = plan->reference->labels;
    Fit fit = plan->recipe->fit;
    Coordinate whole = {0};
    if (plan->arrangement == SHOWN_ONCE)
        return shared_ref(plan->first->given.array);
    if (!weave_like(job, plan, VALUES_STRAND, NULL, &whole, error))
        return NULL;
    g_autoptr(Array) values = whole.values;
    values->shared.bytes += plan->shared.bytes;
    if (!given && fit == FIT_ALL)
        return g_steal_pointer(&values);
    g_autoptr(Labels) labels = labels_new(value_name_of(plan->reference));
    labels->other_names = g_strdup(given ? given->other_names : NULL);
    labels->is_table = plan->is_table;
    /* The new axis comes first, and so does its column. */
    int leading = plan->arrangement == STACKED ? plan->time_strand : NO_STRAND;
    if (((only_shows(plan) || fit == FIT_LABELS) && !add_names(job, plan, labels, error)) ||
        (leading > VALUES_STRAND && !add_coordinate(job, plan, leading, labels, error)))
        return NULL;
    for (int number = 1; number < (int)plan->strands->len; number++)
        if (number != leading && !add_coordinate(job, plan, number, labels, error))
            return NULL;
    return array_with_labels(values, labels, error);
}

/* The seams of an inner join, which the schema of the first member brings, are not the outer's. */
static void note_members(const JoinPlan *plan, Schema *schema) {
    if (!schema->first_member)
        schema->first_member = shared_ref(plan->first->subject);
    g_clear_pointer(&schema->seams, g_array_unref);
    if (plan->time_strand != NO_STRAND || plan->remedy.along != VALUES_STRAND ||
        (plan->arrangement == SHOWN_ONCE && plan->members->len > 1))
        return;
    schema->seams = g_array_new(false, false, sizeof(Key));
    uint64_t start = 0;
    for (unsigned i = 0; i < plan->members->len; i++) {
        const Participant *member = &g_array_index(plan->members, Participant, i);
        Key seam = key_with_text(key_with_number((Key){0}, start), member->origin->path);
        g_array_append_val(schema->seams, seam);
        start += member->length;
    }
}

bool weave(Job *job, const JoinPlan *plan, Selection *selection, Error *error) {
    Schema schema = schema_copy(&plan->schema);
    note_members(plan, &schema);
    /* A picture is named for the join, and not for its first member. */
    g_free(schema.title);
    schema.title = g_steal_pointer(&selection->schema.title);
    selection_clear(selection);
    selection->schema = schema;
    selection->plan = plan->arrangement == SHOWN_ONCE ? shared_ref(plan->first->given.plan)
                      : plan->has_mixed_types         ? shared_ref(&plan->shared)
                                                      : NULL;
    return selection_take(selection, weave_array(job, plan, error));
}
