#include "finding.h"

#include "h5mount/text.h"

#include <math.h>

#define KEPT_TIMES_BYTES (16 * MIB) /* of all members together */
#define TIMES_AT_ONCE (64 * KIB)

void participant_clear(void *self) {
    Participant *member = self;
    shared_unref(member->file);
    g_clear_pointer(&member->time_type, type_unref);
    buffer_clear(&member->times);
}

void finding_clear(Finding *finding) {
    shared_unref(finding->opened);
    participant_clear(&finding->member);
    g_clear_pointer(&finding->units, g_hash_table_unref);
    g_free(finding->misfit);
    g_free(finding->differs);
    *finding = (Finding){0};
}

static bool has_instants(const Array *array) {
    return type_resolved(array->type)->class == TYPE_INSTANT;
}

/* How a coordinate serves to order members. A greater one is preferred. */
typedef enum {
    NO_TIME,
    TIME_OF_RECORDS,
    SCALAR_TIME,
    TIME_BESIDE_AXIS,
    INSTANT_AXIS,
    TIME_AXIS
} TimeUse;

static TimeUse use_of(const Coordinate *coordinate, const Array *array) {
    unsigned rank = coordinate->values->shape.rank;
    bool is_axis = rank == 1 && (coordinate->role == ROLE_AXIS || coordinate->role == ROLE_KEY);
    if (coordinate->sense != SENSE_TIME)
        return is_axis && has_instants(coordinate->values) ? INSTANT_AXIS : NO_TIME;
    /* The observations in two files may well be from the same hour. Two grids may not. */
    return is_axis                              ? TIME_AXIS
           : rank == 0                          ? SCALAR_TIME
           : rank == 1 && array->shape.rank > 1 ? TIME_BESIDE_AXIS
                                                : TIME_OF_RECORDS;
}

void plan_take_reference(Plan *plan, const Opened *opened, const HostFile *origin) {
    const Array *array = plan->reference = shared_ref(opened->array);
    plan->reference_origin = origin;
    plan->has_header = opened->has_header;
    for (int side = 0; side < 2; side++) {
        g_free(plan->position_names[side]);
        plan->position_names[side] = g_strdup(opened->position_names[side]);
    }
    plan->arrangement = array->shape.rank > 0 ? LAID_ALONG : STACKED;
    plan->time_strand = NO_STRAND;
    g_array_set_size(plan->strands, 1 + (array->labels ? array->labels->coordinates->len : 0));
    if (plan->joined->kind == JOIN_EACH)
        return;
    /* That convention opens the table of every group, whoever wrote it. */
    bool is_netcdf =
        !plan->joined->of_tables && g_strcmp0(opened->subject->convention, "netCDF") == 0;
    TimeUse best =
        is_netcdf && array->shape.rank == 0 && has_instants(array) ? SCALAR_TIME : NO_TIME;
    int strand = VALUES_STRAND;
    for (int each = 1; each < (int)plan->strands->len; each++)
        if (use_of(strand_coordinate(plan, each), array) > best)
            best = use_of(strand_coordinate(plan, strand = each), array);
    if (best >= SCALAR_TIME)
        plan->time_strand = strand;
    if (best > SCALAR_TIME)
        plan->axis = (unsigned)strand_coordinate(plan, strand)->axes[0];
    if (best == SCALAR_TIME)
        plan->arrangement = STACKED;
    if (best == NO_TIME && is_netcdf && !joins_datasets(plan->joined))
        plan->arrangement = SHOWN_ONCE;
}

void plan_drop_reference(Plan *plan) {
    g_clear_pointer(&plan->reference, shared_unref);
    plan->reference_origin = NULL;
    plan->axis = 0;
}

/* Times carry their units with them, so theirs may differ. */
static void note_units(Finding *finding, const char *name, const Type *type, const char *units) {
    if (units && *units && !type_has_ticks(type_resolved(type)))
        g_hash_table_insert(finding->units, g_strdup(name), g_strstrip(g_strdup(units)));
}

static bool note_attribute(Job *job, Finding *finding, const char *name, const Type *type,
                           const Subject *subject, Error *error) {
    g_autoptr(Attribute) attribute = subject_attribute(job, subject, "units", error);
    if (!attribute && !is_transient(error))
        attribute = subject_attribute(job, subject, "unit", error);
    g_autofree char *units = attribute && values_count(&attribute->values) == 1
                                 ? values_text_at(&attribute->values, 0)
                                 : NULL;
    note_units(finding, name, type, units);
    return attribute || !is_transient(error);
}

static bool note_all_units(Job *job, const Plan *plan, Finding *finding, Error *error) {
    const Subject *subject = finding->opened->subject;
    const Array *array = finding->opened->array;
    finding->units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    /* The datasets of a group are different things, and @each says which is which. */
    if (joins_datasets(plan->joined) && plan->joined->kind == JOIN_EACH)
        return true;
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        note_units(finding, coordinate->name, coordinate->values->type, coordinate->units);
    }
    if (!subject_is_spread(subject) || subject_is_made(subject))
        return note_attribute(job, finding, "", array->type, subject, error);
    /* Values that are spread over a group have their units on its datasets. */
    g_autoptr(Children) children = subject_open_links(job, subject, CHILDREN_BY_NAME, error);
    bool has_columns = array->type->class == TYPE_COMPOUND;
    const char *value_name = array->labels ? array->labels->value_name : NULL;
    for (size_t i = 0; children && i < (has_columns ? array->type->member_count : !!value_name);
         i++) {
        const char *name = has_columns ? array->type->members[i].name : value_name;
        g_auto(Child) child = {0};
        if (!children->ops->find(job, children, name, &child, error) ||
            (child.subject &&
             !note_attribute(job, finding, has_columns ? name : "",
                             has_columns ? array->type->members[i].type : array->type,
                             child.subject, error)))
            return false;
    }
    return children;
}

static char *shape_text(const Shape *shape) {
    GString *text = g_string_new(shape->rank > 0 ? "" : "one value");
    for (unsigned axis = 0; axis < shape->rank; axis++)
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, axis > 0 ? " x " : "",
                               shape->dims[axis]);
    return g_string_free(text, false);
}

static char *misfit_of(const Plan *plan, const Array *array) {
    const Array *reference = plan->reference;
    bool fits = array->shape.rank == reference->shape.rank;
    for (unsigned axis = 0; fits && axis < array->shape.rank; axis++)
        fits = array->shape.dims[axis] == reference->shape.dims[axis] ||
               (int)axis == strand_axis(plan, VALUES_STRAND);
    if (!fits) {
        g_autofree char *expected = shape_text(&reference->shape);
        g_autofree char *own = shape_text(&array->shape);
        return g_strdup_printf("shape: %s against %s", expected, own);
    }
    for (int strand = 1; strand < (int)plan->strands->len; strand++)
        if (!strand_of(plan, array, strand))
            return g_strdup_printf("the coordinate %s", strand_coordinate(plan, strand)->name);
    if (1 + (array->labels ? array->labels->coordinates->len : 0) != plan->strands->len ||
        !array->labels != !reference->labels)
        return g_strdup("their coordinates");
    /* Its column would show one member's signal under the name of another's. */
    if (array->labels && g_strcmp0(array->labels->value_name, reference->labels->value_name) != 0)
        return g_strdup("the name of their values");
    return NULL;
}

static long double time_of(Datum datum) {
    if (!datum.type || datum.type->class != TYPE_INSTANT)
        return datum_exact(datum);
    int64_t ticks = 0;
    memcpy(&ticks, datum.data, sizeof ticks);
    return (long double)ticks / ticks_in_second(datum.type->time.decimals) + datum.type->time.epoch;
}

/* A member with no time at all comes last, and overlaps no other. */
static bool note_times(Job *job, const Plan *plan, const Array *times, Participant *member,
                       Error *error) {
    const Type *type = times->type;
    uint64_t total = shape_elements(&times->shape);
    member->first_time = INFINITY;
    member->last_time = -INFINITY;
    g_auto(Buffer) data = {0};
    g_auto(Buffer) heap = {0};
    for (uint64_t first = 0; first < total; first += TIMES_AT_ONCE, heap.length = 0) {
        uint64_t count = MIN(TIMES_AT_ONCE, total - first);
        if (!job_check(job, error) ||
            !array_read_range(job, times, first, count, buffer_reserve(&data, count * type->size),
                              &heap, error))
            return false;
        for (uint64_t i = 0; i < count; i++) {
            long double time = time_of(datum_resolve(type, data.data + i * type->size, heap.data));
            member->first_time = fminl(member->first_time, time);
            member->last_time = fmaxl(member->last_time, time);
        }
    }
    uint64_t bytes = total * type->size;
    if (!type->variable && total > 0 && total <= TIMES_AT_ONCE &&
        bytes <= KEPT_TIMES_BYTES / plan->listing->len) {
        member->time_type = type_ref(type);
        buffer_put(&member->times, data.data, bytes);
    }
    return true;
}

/* @each may yet stack its members, so it has to know about what runs along their first axis too. */
static bool needs_comparing(const Plan *plan, int strand) {
    if (strand == VALUES_STRAND)
        return plan->arrangement == SHOWN_ONCE;
    return !g_array_index(plan->strands, Strand, strand).varies && strand != plan->time_strand &&
           (plan->joined->kind == JOIN_EACH || strand_axis(plan, strand) < 0);
}

bool finding_examine(Job *job, const Plan *plan, Finding *finding, Error *error) {
    const Array *array = finding->opened->array;
    Participant *member = &finding->member;
    if (!note_all_units(job, plan, finding, error))
        return false;
    if ((finding->misfit = misfit_of(plan, array)))
        return true;
    member->file =
        subject_is_host(plan->joined->directory) ? shared_ref(finding->opened->file) : NULL;
    member->sources = finding->opened->sources_key;
    member->length = plan->arrangement == LAID_ALONG ? array->shape.dims[plan->axis] : 1;
    /* Bounded by the coordinates of one member. */
    finding->differs = g_new0(bool, plan->strands->len);
    for (int strand = 0; strand < (int)plan->strands->len; strand++) {
        bool is_equal = true;
        if (needs_comparing(plan, strand) &&
            !arrays_compare(job, strand_of(plan, plan->reference, strand),
                            strand_of(plan, array, strand), &is_equal, error))
            return false;
        finding->differs[strand] = !is_equal;
    }
    return plan->time_strand == NO_STRAND ||
           note_times(job, plan, strand_of(plan, array, plan->time_strand), member, error);
}
