/* What the first member decides: along which axis the others lie, and in which order. */
#include "finding.h"
#include "h5mount/text.h"

#define HELD_LABEL_BYTES (64 * KIB)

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
    if (coordinate->role > ROLE_ANNOTATION)
        return NO_TIME;
    if (coordinate->sense != SENSE_TIME)
        return is_axis && has_instants(coordinate->values) ? INSTANT_AXIS : NO_TIME;
    /* The observations in two files may well be from the same hour. Two grids may not. */
    return is_axis                              ? TIME_AXIS
           : rank == 0                          ? SCALAR_TIME
           : rank == 1 && array->shape.rank > 1 ? TIME_BESIDE_AXIS
                                                : TIME_OF_RECORDS;
}

/* netCDF's convention opens the table of every group, whoever wrote it. */
static bool is_by(const JoinPlan *plan, const char *convention) {
    return !plan->joined->of_tables && g_strcmp0(plan->first->subject->convention, convention) == 0;
}

/* Opens a variable beside a member. `axis` gets the one axis of the member that it runs along, and
 * is -1 if there is no such axis, or if the variable cannot be read. */
static bool open_sibling(Job *job, const JoinPlan *plan, const Opened *opened,
                         const Subject *sibling, Selection *selection, int *axis, Error *error) {
    g_auto(SourceSet) sources = {.caller = &plan->joined->caller};
    *axis = -1;
    if (!subject_open(job, sibling, &(ColumnChoice){0}, &sources, selection, error) ||
        !source_set_check(&sources, error))
        return !is_transient(error);
    const Array *array = selection->array;
    if (array->shape.rank == 1 && axis_labels(array, 0))
        *axis = axis_named(opened->array, axis_labels(array, 0)->name);
    return true;
}

/* Steps may have cut or turned an axis. Its labels say which ids are left, and in which order. The
 * result stays NULL if one of them is no station's. */
static bool ids_left(Job *job, const Array *ids, const Array *labels, Array **left, Error *error) {
    g_auto(Values) all = {0};
    g_auto(Values) own = {0};
    if (!array_load(job, axis_labels(ids, 0)->values, &all, error) ||
        !array_load(job, labels, &own, error))
        return false;
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint64_t i = 0; i < values_count(&all); i++)
        g_hash_table_insert(places, values_text_at(&all, i), GSIZE_TO_POINTER(i + 1));
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    for (uint64_t i = 0; i < values_count(&own); i++) {
        g_autofree char *label = values_text_at(&own, i);
        uint64_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, label));
        if (place == 0)
            return true;
        runs_append(runs, (Span){place - 1, 1, 1});
    }
    return (*left = labelled_take(ids, 0, runs));
}

bool add_station_ids(Job *job, const JoinPlan *plan, Opened *opened, Error *error) {
    if (!plan->station_id || !opened->subject->parent)
        return true;
    g_autoptr(Children) children =
        subject_open_children(job, opened->subject->parent, CHILDREN_BY_NAME, error);
    g_auto(Child) child = {0};
    g_auto(Selection) ids = {0};
    int axis = -1;
    if (!children || !children->ops->find(job, children, plan->station_id, &child, error) ||
        (child.subject && !open_sibling(job, plan, opened, child.subject, &ids, &axis, error)))
        return false;
    if (axis < 0)
        return true;
    const Array *own = axis_labels(opened->array, (unsigned)axis)->values;
    bool is_whole = false;
    if (!arrays_agree(job, axis_labels(ids.array, 0)->values, own, false, &is_whole, error))
        return false;
    g_autoptr(Array) left = is_whole ? shared_ref(ids.array) : NULL;
    if (!is_whole && !ids_left(job, ids.array, own, &left, error))
        return false;
    if (!left)
        return true;
    g_autoptr(Array) before = opened->array;
    g_autoptr(Labels) labels = labels_copy(before->labels);
    labels_add(
        labels,
        &(Coordinate){.name = plan->station_id, .role = ROLE_PICK, .values = left, .axes = {axis}});
    return (opened->array = array_with_labels(before, labels, error));
}

/* A variable need not name the times or the ids that share an axis with it. `time_axis` is NULL if
 * no time is looked for. */
static bool look_beside(Job *job, JoinPlan *plan, int *time_axis, Error *error) {
    const Subject *group = plan->first->subject->parent;
    g_autoptr(Children) children =
        group ? subject_open_children(job, group, CHILDREN_IN_ORDER, error) : NULL;
    for (size_t i = 0; children && i < children->count; i++) {
        g_auto(Child) child = {0};
        if (!job_check(job, error) || !children->ops->at(job, children, i, &child, error))
            return false;
        if (!child.subject || child.subject->kind != OBJECT_DATASET)
            continue;
        g_auto(GStrv) role = attribute_words(job, child.subject, "cf_role", error);
        g_auto(GStrv) units = role ? attribute_words(job, child.subject, "units", error) : NULL;
        if (!units)
            return false;
        bool is_station = g_strcmp0(*role, "timeseries_id") == 0;
        bool is_id = *role && g_str_has_suffix(*role, "_id") &&
                     (!plan->station_id || (plan->has_own_ids && is_station));
        bool is_time = time_axis && g_strv_contains((const char **)units, "since");
        g_auto(Selection) sibling = {0};
        int axis = -1;
        if ((is_id || is_time) &&
            !open_sibling(job, plan, plan->first, child.subject, &sibling, &axis, error))
            return false;
        if (axis >= 0 && is_id) {
            g_free(plan->station_id);
            plan->station_id = g_strdup(child.name);
            plan->has_own_ids = plan->recipe->fit == FIT_BOX && !is_station;
        }
        if (axis >= 0 && is_time && has_instants(sibling.array))
            *time_axis = axis;
    }
    return children || !group;
}

static bool arrange_all(Job *job, JoinPlan *plan, Error *error) {
    const Array *array = plan->first->array;
    bool is_netcdf = is_by(plan, "netCDF");
    TimeUse best =
        is_netcdf && array->shape.rank == 0 && has_instants(array) ? SCALAR_TIME : NO_TIME;
    int strand = VALUES_STRAND;
    for (unsigned i = 0; i < coordinate_count(array); i++)
        if (use_of(coordinate_at(array, i), array) > best) {
            best = use_of(coordinate_at(array, i), array);
            strand = (int)i + 1;
        }
    int axis = best > SCALAR_TIME ? coordinate_at(array, (unsigned)strand - 1)->axes[0] : -1;
    if (is_netcdf && !look_beside(job, plan, best == NO_TIME ? &axis : NULL, error))
        return false;
    plan->has_time = best > NO_TIME || axis >= 0;
    if (best >= SCALAR_TIME)
        plan->time_strand = strand;
    if (plan->remedy.along != VALUES_STRAND) {
        if (plan->remedy.along > (int)coordinate_count(array)) {
            error_set_stale(error);
            return false;
        }
        const Coordinate *labels = coordinate_at(array, (unsigned)plan->remedy.along - 1);
        axis = labels->axes[0];
        if (type_is_number(type_resolved(labels->values->type)))
            plan->time_strand = plan->remedy.along;
    }
    bool is_constant = is_by(plan, "AnnData") ? axis_named(array, "var") == 0
                                              : is_netcdf && !joins_datasets(plan->joined);
    plan->axis = (unsigned)MAX(axis, 0);
    plan->arrangement = axis >= 0                                       ? LAID_ALONG
                        : !plan->has_time && is_constant                ? SHOWN_ONCE
                        : best == SCALAR_TIME || array->shape.rank == 0 ? STACKED
                                                                        : LAID_ALONG;
    return true;
}

bool plan_may_turn(const JoinPlan *plan) {
    return plan->recipe->fit == FIT_ALL && !plan->has_time && !is_by(plan, "AnnData") &&
           plan->remedy.along == VALUES_STRAND;
}

/* Labels that cannot be loaded stay in their file, where comparing them shows the cause. */
static void hold_labels(Job *job, JoinPlan *plan) {
    for (int strand = 1; SHORTCUTS && strand < (int)plan->strands->len; strand++) {
        const Coordinate *own = strand_coordinate(plan, strand);
        g_auto(Values) values = {0};
        if (own->role == ROLE_AXIS && strand != plan->time_strand &&
            strand_axis(plan, strand) < 0 &&
            array_load_within(job, own->values, HELD_LABEL_BYTES, &values, &(Error){0}))
            g_array_index(plan->strands, Strand, strand).held = array_of_values(&values);
    }
}

bool plan_take_reference(Job *job, JoinPlan *plan, Opened *opened, const HostFile *origin,
                         Error *error) {
    const Array *array = opened->array;
    const Labels *given = opened->given.array->labels;
    Fit fit = plan->recipe->fit;
    plan->first = shared_ref(opened);
    plan->reference_origin = origin;
    plan->time_strand = NO_STRAND;
    plan->is_table = plan->remedy.takes_rows || (given ? given->is_table
                                                       : opened->given.array->shape.rank <= 1 &&
                                                             array->type->class == TYPE_COMPOUND &&
                                                             !opened->given.schema.is_complex);
    plan->arrangement = fit == FIT_NONE                                                 ? SHOWN_ONCE
                        : fit == FIT_FLAT || (plan->is_table && array->shape.rank == 1) ? LAID_ALONG
                                                                                        : STACKED;
    for (unsigned i = 0; fit == FIT_GROUPS && i < coordinate_count(array); i++)
        if (coordinate_at(array, i)->is_key && coordinate_at(array, i)->values->shape.rank == 1) {
            plan->arrangement = LAID_ALONG;
            plan->axis = (unsigned)coordinate_at(array, i)->axes[0];
        }
    if ((fit == FIT_ALL && !arrange_all(job, plan, error)) ||
        ((fit == FIT_LABELS || fit == FIT_GROUPS || fit == FIT_BOX || fit == FIT_NONE) &&
         is_by(plan, "netCDF") && !look_beside(job, plan, NULL, error)) ||
        !add_station_ids(job, plan, opened, error))
        return false;
    plan->reference = opened->array;
    g_array_set_size(plan->strands, 0); /* An earlier reference may have been damaged. */
    g_array_set_size(plan->strands, 1 + coordinate_count(plan->reference));
    hold_labels(job, plan);
    return true;
}

void plan_drop_reference(JoinPlan *plan) {
    g_clear_pointer(&plan->first, shared_unref);
    g_clear_pointer(&plan->station_id, g_free);
    plan->has_own_ids = false;
    plan->reference = NULL;
    plan->reference_origin = NULL;
    plan->axis = 0;
}
