#include "strands.h"

const Coordinate *strand_coordinate(const JoinPlan *plan, int strand) {
    return strand == VALUES_STRAND ? NULL : coordinate_at(plan->reference, (unsigned)strand - 1);
}

static bool are_namesakes(const Coordinate *a, const Coordinate *b) {
    return a->role == b->role && g_strcmp0(a->name, b->name) == 0 &&
           g_strcmp0(a->column, b->column) == 0 && a->values->shape.rank == b->values->shape.rank;
}

/* Coordinates that share a name are paired in their order. */
static Coordinate *namesake_in(const Array *other, const Array *array, unsigned number) {
    const Coordinate *wanted = coordinate_at(array, number);
    unsigned earlier = 0;
    for (unsigned i = 0; i < number; i++)
        earlier += are_namesakes(coordinate_at(array, i), wanted);
    EACH_COORDINATE (each, other->labels)
        if (are_namesakes(each, wanted) && earlier-- == 0)
            return each;
    return NULL;
}

const Coordinate *counterpart_in(const Array *other, const Array *array, unsigned number) {
    const Coordinate *own = namesake_in(other, array, number);
    return own && memcmp(own->axes, coordinate_at(array, number)->axes,
                         own->values->shape.rank * sizeof *own->axes) == 0
               ? own
               : NULL;
}

const Array *strand_of(const JoinPlan *plan, const Array *member, int strand) {
    if (strand == VALUES_STRAND)
        return member;
    const Coordinate *own = counterpart_in(member, plan->reference, (unsigned)strand - 1);
    return own ? own->values : NULL;
}

static int position_of_axis(const Coordinate *coordinate, int along) {
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        if (coordinate->axes[axis] == along)
            return (int)axis;
    return -1;
}

int strand_axis(const JoinPlan *plan, int strand) {
    return plan->arrangement != LAID_ALONG ? -1
           : strand == VALUES_STRAND
               ? (int)plan->axis
               : position_of_axis(strand_coordinate(plan, strand), (int)plan->axis);
}

int axis_named(const Array *array, const char *name) {
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        if (axis_labels(array, axis) && strcmp(axis_labels(array, axis)->name, name) == 0)
            return (int)axis;
    return -1;
}

const Coordinate *only_time(const Array *array) {
    const Coordinate *time = NULL;
    EACH_COORDINATE (own, array->labels) {
        if (own->role > ROLE_KEY ||
            (own->sense != SENSE_TIME && type_resolved(own->values->type)->class != TYPE_INSTANT))
            continue;
        if (time)
            return NULL;
        time = own;
    }
    return time;
}

/* Its cells and weights go by its name too. */
static void rename_time(Array *array, const Array *reference) {
    const Coordinate *own = only_time(array);
    const Coordinate *wanted = only_time(reference);
    g_autofree char *name = own && wanted ? g_strdup(own->name) : NULL;
    for (unsigned i = 0; name && i < coordinate_count(array); i++)
        if (g_strcmp0(coordinate_at(array, i)->name, name) == 0) {
            g_free(coordinate_at(array, i)->name);
            coordinate_at(array, i)->name = g_strdup(wanted->name);
        }
}

static void replace(Array **array, Array *other) {
    shared_unref(*array);
    *array = other;
}

static bool is_permutation(const int *axes, unsigned rank) {
    uint64_t seen = 0;
    for (unsigned axis = 0; axis < rank; axis++)
        seen |= axes[axis] < 0 ? 0 : UINT64_C(1) << axes[axis];
    return (unsigned)__builtin_popcountll(seen) == rank;
}

/* `labelled` only holds the labels while they change, and `values` changes beside it. */
static void order_axes(Array **values, Array *labelled, const Array *reference) {
    int axes[MAX_RANK];
    for (unsigned axis = 0; axis < labelled->shape.rank; axis++) {
        const Coordinate *own = axis_labels(labelled, axis);
        axes[axis] = own ? axis_named(reference, own->name) : (int)axis;
    }
    if (!is_permutation(axes, labelled->shape.rank))
        return;
    replace(values, array_permute(*values, axes));
    for (unsigned i = 0; i < coordinate_count(labelled); i++) {
        Coordinate *own = coordinate_at(labelled, i);
        const Coordinate *wanted = namesake_in(reference, labelled, i);
        int places[MAX_RANK];
        for (unsigned axis = 0; axis < own->values->shape.rank; axis++) {
            own->axes[axis] = axes[own->axes[axis]];
            places[axis] = wanted ? position_of_axis(wanted, own->axes[axis]) : -1;
        }
        if (wanted && is_permutation(places, own->values->shape.rank)) {
            replace(&own->values, array_permute(own->values, places));
            memcpy(own->axes, wanted->axes, sizeof own->axes);
        }
    }
}

const Coordinate *station_ids(const JoinPlan *plan, const Array *array) {
    EACH_COORDINATE (each, array->labels)
        if (each->role == ROLE_PICK && g_strcmp0(each->name, plan->station_id) == 0)
            return each;
    return NULL;
}

/* In a box each member keeps its own numbers for the stations, so their ids can match them. */
const Coordinate *matched_by(const JoinPlan *plan, const Array *array, unsigned axis) {
    const Coordinate *ids = plan->recipe->fit == FIT_BOX ? station_ids(plan, array) : NULL;
    return ids && ids->axes[0] == (int)axis ? ids : axis_labels(array, axis);
}

bool member_align(Job *job, const JoinPlan *plan, Opened *opened, Error *error) {
    const Array *reference = plan->reference;
    const Array *member = opened->array;
    if (!member->labels || member->shape.rank != reference->shape.rank)
        return true;
    g_autoptr(Labels) labels = labels_copy(member->labels);
    g_autoptr(Array) labelled = array_with_labels(member, labels, error);
    g_autoptr(Array) values = shared_ref(member);
    if (!labelled)
        return false;
    rename_time(labelled, reference);
    order_axes(&values, labelled, reference);
    for (unsigned axis = 0; axis < values->shape.rank; axis++) {
        const Coordinate *wanted = matched_by(plan, reference, axis);
        const Coordinate *own = matched_by(plan, labelled, axis);
        g_autoptr(Shuffle) shuffle = NULL;
        if (wanted && own && (int)axis != strand_axis(plan, VALUES_STRAND) &&
            !shuffle_find(job, wanted->values, own->values, wanted->sense != SENSE_TIME, &shuffle,
                          error))
            return false;
        if (shuffle)
            replace(&values, array_shuffle(values, axis, shuffle));
        for (unsigned i = 0; shuffle && i < coordinate_count(labelled); i++) {
            Coordinate *each = coordinate_at(labelled, i);
            int along = position_of_axis(each, (int)axis);
            if (along >= 0)
                replace(&each->values, array_shuffle(each->values, (unsigned)along, shuffle));
        }
    }
    replace(&opened->array, array_with_labels(values, labels, error));
    return opened->array;
}
