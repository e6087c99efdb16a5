/* Makes the labelled array that a plan describes. */
#include "plan.h"

#define NAMES_STRAND (-2) /* the column `file` of @each */

typedef struct {
    Shared shared;
    Plan *plan;
    int number;
    Type *type;
} Weaving;
DEFINE_SHARED(Weaving)

static void weaving_clear(void *self) {
    shared_unref(((Weaving *)self)->plan);
    type_unref(((Weaving *)self)->type);
}

static Array *array_of_bytes(const Type *type, const Shape *shape, const void *bytes) {
    g_auto(Values) values = {.type = type_ref(type), .shape = *shape};
    buffer_put(&values.data, bytes, shape_elements(shape) * type->size);
    return array_of_values(&values);
}

static Array *own_part(Job *job, const Weaving *weaving, uint64_t part, Error *error) {
    const Plan *plan = weaving->plan;
    const Participant *member = &g_array_index(plan->members, Participant, part);
    if (weaving->number == NAMES_STRAND)
        return array_of_bytes(weaving->type, &(Shape){0}, &(int32_t){(int32_t)part});
    if (weaving->number == plan->time_strand && member->time_type)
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
    return shared_ref(own);
}

static int axis_of(const Weaving *weaving) {
    return weaving->number == NAMES_STRAND ? -1 : strand_axis(weaving->plan, weaving->number);
}

/* What does not run along the plan's axis gets a first axis, on which it repeats. */
static Array *open_part(Job *job, const void *context, uint64_t part, Error *error) {
    const Weaving *weaving = context;
    g_autoptr(Array) own = own_part(job, weaving, part, error);
    g_autoptr(Array) cast = own ? array_cast(own, weaving->type) : NULL;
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

static Array *join_strand(Job *job, const Plan *plan, int number, const Type *type, Error *error) {
    g_autoptr(Weaving) weaving = shared_new(sizeof *weaving, weaving_clear);
    weaving->plan = shared_ref(plan);
    weaving->number = number;
    weaving->type = type_ref(type);
    uint64_t longest = 0;
    for (uint64_t i = 1; i < plan->members->len; i++)
        if (g_array_index(plan->members, Participant, i).length >
            g_array_index(plan->members, Participant, longest).length)
            longest = i;
    g_autoptr(Array) model = open_part(job, weaving, longest, error);
    return model ? array_concat(&(Concatenation){model, (unsigned)MAX(axis_of(weaving), 0),
                                                 plan->arrangement == STACKED, plan->starts,
                                                 open_part, name_part, weaving})
                 : NULL;
}

static bool add_names(Job *job, const Plan *plan, Labels *labels, Error *error) {
    g_auto(Values) names = {.type = type_new_string(), .shape = {1, {plan->members->len}}};
    for (unsigned i = 0; i < plan->members->len; i++) {
        const char *path = g_array_index(plan->members, Participant, i).origin->path;
        uint64_t slot = heap_add(&names.heap, path, strlen(path), 1);
        buffer_put(&names.data, &slot, sizeof slot);
    }
    g_autoptr(Type) type = type_new_category(&names, error);
    g_autoptr(Array) values = type ? join_strand(job, plan, NAMES_STRAND, type, error) : NULL;
    if (values)
        labels_add(labels,
                   &(Coordinate){.name = subject_is_host(plan->joined->directory) ? "file" : "name",
                                 .is_scattered = plan->arrangement == LAID_ALONG,
                                 .names_members = true,
                                 .values = values});
    return values;
}

static bool add_coordinate(Job *job, const Plan *plan, int number, Labels *labels, Error *error) {
    const Strand *strand = &g_array_index(plan->strands, Strand, number);
    Coordinate coordinate = *strand_coordinate(plan, number);
    unsigned rank = coordinate.values->shape.rank;
    bool runs_along = strand_axis(plan, number) >= 0;
    bool is_joined = runs_along || strand->varies || number == plan->time_strand;
    for (unsigned axis = 0; axis < rank; axis++)
        coordinate.axes[axis] += plan->arrangement == STACKED;
    if (is_joined && !runs_along) {
        memmove(coordinate.axes + 1, coordinate.axes, rank * sizeof *coordinate.axes);
        coordinate.axes[0] = (int)plan->axis;
    }
    if (number == plan->time_strand && rank == 0)
        coordinate.role = ROLE_AXIS;
    g_autoptr(Array) values = is_joined ? join_strand(job, plan, number, strand->type, error)
                                        : shared_ref(coordinate.values);
    if ((coordinate.values = values))
        labels_add(labels, &coordinate);
    return values;
}

/* Members that were turned into rows can still be asked for their nearest places. */
static bool add_positions(const Plan *plan, const Array *rows, Labels *labels, Error *error) {
    for (size_t i = 0; plan->takes_rows && i < rows->type->member_count; i++)
        for (int side = 0; side < 2; side++) {
            const Member *column = &rows->type->members[i];
            if (g_strcmp0(column->name, plan->position_names[side]) != 0)
                continue;
            g_autoptr(Array) values = array_member(rows, column, error);
            if (!values)
                return false;
            labels_add(labels, &(Coordinate){.name = column->name,
                                             .role = ROLE_ANNOTATION,
                                             .sense = side == 0 ? SENSE_LATITUDE : SENSE_LONGITUDE,
                                             .is_scattered = true,
                                             .values = values});
        }
    return true;
}

static Array *weave(Job *job, const Plan *plan, Error *error) {
    const Labels *given = plan->reference->labels;
    if (plan->arrangement == SHOWN_ONCE)
        return shared_ref(plan->reference);
    g_autoptr(Array) values =
        join_strand(job, plan, VALUES_STRAND, g_array_index(plan->strands, Strand, 0).type, error);
    if (!values)
        return NULL;
    values->shared.bytes += plan->shared.bytes;
    if (!given && plan->joined->kind == JOIN_ALL)
        return g_steal_pointer(&values);
    g_autoptr(Labels) labels = labels_new(given ? given->value_name : NULL);
    labels->other_names = g_strdup(given ? given->other_names : NULL);
    /* The new axis comes first, and so does its column. */
    int leading = plan->arrangement == STACKED ? plan->time_strand : NO_STRAND;
    if ((plan->joined->kind == JOIN_EACH && !add_names(job, plan, labels, error)) ||
        (leading > VALUES_STRAND && !add_coordinate(job, plan, leading, labels, error)))
        return NULL;
    for (int number = 1; number < (int)plan->strands->len; number++)
        if (number != leading && !add_coordinate(job, plan, number, labels, error))
            return NULL;
    return add_positions(plan, values, labels, error) ? array_with_labels(values, labels, error)
                                                      : NULL;
}

bool join_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
               Selection *selection, Error *error) {
    g_autoptr(Plan) plan = job_afford(job, UINT64_MAX, error)
                               ? plan_get(job, (const Joined *)subject, choice, sources, error)
                               : NULL;
    if (!plan)
        return false;
    Schema *schema = &selection->schema;
    schema->is_derived = true;
    schema->has_header = plan->has_header;
    schema->omitted = plan->omitted->len > 0 ? g_strdup(plan->omitted->str) : NULL;
    g_free(schema->units);
    schema->units = g_strdup(plan->units);
    return selection_take(selection, weave(job, plan, error));
}
