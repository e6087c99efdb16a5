#include "finding.h"

#include "h5mount/reduce.h"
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

void finding_clear(void *self) {
    Finding *finding = self;
    shared_unref(finding->opened);
    participant_clear(&finding->member);
    g_clear_pointer(&finding->meanings, g_hash_table_unref);
    g_free(finding->misfit);
    g_free(finding->differs);
}

static char *shape_text(const Shape *shape) {
    GString *text = g_string_new(shape->rank > 0 ? "" : "one value");
    for (unsigned axis = 0; axis < shape->rank; axis++)
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, axis > 0 ? " x " : "",
                               shape->dims[axis]);
    return g_string_free(text, false);
}

/* Whether the join does without a coordinate that only some members have. */
static bool is_dispensable(const JoinPlan *plan, const Coordinate *coordinate) {
    Role role = coordinate->role;
    if (role == ROLE_GAPS || role == ROLE_PICK)
        return true;
    if (plan->recipe->fit == FIT_ALL || role == ROLE_MASK)
        return false;
    return only_shows(plan) ? role >= ROLE_ANNOTATION
                            : role != ROLE_WEIGHT && !coordinate->is_key &&
                                  (role >= ROLE_ANNOTATION || coordinate->values->shape.rank == 0);
}

static char *unmatched(const JoinPlan *plan, Finding *finding, const Array *array,
                       const Array *other) {
    for (unsigned i = 0; i < coordinate_count(array); i++) {
        const Coordinate *own = coordinate_at(array, i);
        if (counterpart_in(other, array, i) || is_dispensable(plan, own))
            continue;
        finding->has_other_masks = own->role == ROLE_MASK;
        return own->role == ROLE_WEIGHT  ? g_strdup("the weights that they give for a mean")
               : own->role == ROLE_CELLS ? g_strdup_printf("whether %s has cells", own->name)
                                         : g_strdup_printf("the coordinate %s", own->name);
    }
    return NULL;
}

static char *misfit_of(const JoinPlan *plan, Finding *finding) {
    const Array *array = finding->opened->array;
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
    char *misfit = unmatched(plan, finding, reference, array);
    if (misfit || (misfit = unmatched(plan, finding, array, reference)))
        return misfit;
    /* Its column would show one member's signal under the name of another's. */
    return array->labels && reference->labels &&
                   g_strcmp0(array->labels->value_name, reference->labels->value_name) != 0
               ? g_strdup("the name of their values")
               : NULL;
}

static long double time_of(Datum datum) {
    if (!datum.type || datum.type->class != TYPE_INSTANT)
        return datum_exact(datum);
    int64_t ticks = 0;
    memcpy(&ticks, datum.data, sizeof ticks);
    return (long double)ticks / ticks_in_second(datum.type->time.decimals) + datum.type->time.epoch;
}

/* A member with no time at all comes last, and overlaps no other. */
static bool note_times(Job *job, const JoinPlan *plan, const Array *times, bool keeps,
                       Participant *member, Error *error) {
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
            member->descends |= !plan->has_time && time < member->last_time;
            member->first_time = fminl(member->first_time, time);
            member->last_time = fmaxl(member->last_time, time);
        }
    }
    uint64_t bytes = total * type->size;
    if (keeps && !type->variable && total > 0 && total <= TIMES_AT_ONCE &&
        bytes <= KEPT_TIMES_BYTES / plan->listing->len) {
        member->time_type = type_ref(type);
        buffer_put(&member->times, data.data, bytes);
    }
    return true;
}

/* Cells go by their middles, since one member may stamp their ends and the next their starts. */
static bool place_in_time(Job *job, const JoinPlan *plan, const Array *array, Participant *member,
                          Error *error) {
    const Coordinate *time = strand_coordinate(plan, plan->time_strand);
    g_autoptr(Array) middles = NULL;
    EACH_COORDINATE (each, array->labels)
        if (time && !middles && each->role == ROLE_CELLS && strcmp(each->name, time->name) == 0)
            middles = array_middles(each->values);
    return note_times(job, plan, strand_of(plan, array, plan->time_strand), true, member, error) &&
           (!middles || note_times(job, plan, middles, false, member, error));
}

static bool compare_strand(Job *job, const JoinPlan *plan, const Array *array, int strand,
                           bool *differs, Error *error) {
    const Coordinate *coordinate = strand_coordinate(plan, strand);
    const Array *own = strand_of(plan, array, strand);
    const Array *first = strand_of(plan, plan->reference, strand);
    bool is_once = plan->arrangement == SHOWN_ONCE;
    *differs = false;
    if (!own || strand == plan->time_strand || strand_axis(plan, strand) >= 0 ||
        (!coordinate && !is_once))
        return true;
    /* What may be as large as the values is not read only to learn that it could be shared. */
    Role role = coordinate ? coordinate->role : ROLE_AXIS;
    bool is_own = !is_once && (role == ROLE_SIBLING || role >= ROLE_MASK ||
                               (g_array_index(plan->strands, Strand, strand).varies &&
                                !(plan->recipe->fit == FIT_BOX && own->shape.rank == 1)));
    if (!coordinate && first->shape.rank == 1 && value_name_of(first) &&
        axis_named(first, value_name_of(first)) == 0)
        coordinate = axis_labels(first, 0);
    bool rounds = coordinate && coordinate->sense != SENSE_TIME && !only_shows(plan);
    /* The reference is compared with itself too, which shows whether it can be read. */
    bool is_equal = false;
    first = g_array_index(plan->strands, Strand, strand).held ?: first;
    if (!is_own && !arrays_agree(job, first, own, rounds, &is_equal, error))
        return false;
    *differs = !is_equal;
    return true;
}

/* `is_askew` says whether another order of its axes or labels might fit better. */
static bool compare(Job *job, const JoinPlan *plan, Finding *finding, bool *is_askew,
                    Error *error) {
    g_free(finding->misfit);
    finding->has_other_masks = false;
    *is_askew = (finding->misfit = misfit_of(plan, finding));
    for (int strand = 0; !finding->misfit && strand < (int)plan->strands->len; strand++) {
        if (!compare_strand(job, plan, finding->opened->array, strand, &finding->differs[strand],
                            error))
            return false;
        const Coordinate *own = strand_coordinate(plan, strand);
        *is_askew |= own && finding->differs[strand] && own->values->shape.rank == 1 &&
                     own == matched_by(plan, plan->reference, (unsigned)own->axes[0]);
    }
    return true;
}

bool finding_examine(Job *job, const JoinPlan *plan, Finding *finding, Error *error) {
    Opened *opened = finding->opened;
    Participant *member = &finding->member;
    member->file = subject_is_host(plan->joined->directory) ? shared_ref(opened->file) : NULL;
    member->sources = opened->sources_key;
    if (plan->recipe->fit == FIT_NONE)
        return true;
    /* Bounded by the coordinates of one member. */
    finding->differs = g_new0(bool, plan->strands->len);
    bool is_askew = false;
    if ((opened != plan->first && !add_station_ids(job, plan, opened, error)) ||
        !compare(job, plan, finding, &is_askew, error))
        return false;
    if (is_askew && plan->recipe->fit != FIT_ANYHOW && opened != plan->first) {
        member->is_rearranged = true;
        if (!member_align(job, plan, opened, error) ||
            !compare(job, plan, finding, &is_askew, error))
            return false;
    }
    if (!note_meanings(job, plan, finding, error))
        return false;
    if (finding->misfit)
        return true;
    member->length = plan->arrangement == LAID_ALONG ? opened->array->shape.dims[plan->axis] : 1;
    return plan->time_strand == NO_STRAND || place_in_time(job, plan, opened->array, member, error);
}
