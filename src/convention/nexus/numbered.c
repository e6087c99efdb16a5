/* The old style, in which a dataset says by its attribute `axis` which axis it labels. */
#include "nexus.h"

/* How well the length of a dataset suits an axis of the signal. */
typedef enum { FIT_NONE, FIT_AS_EDGES, FIT_EXACT } Fit;

static Fit fit_of(const Subject *values, const Shape *signal, unsigned axis) {
    const Shape *shape = &values->object->description.shape;
    if (shape->rank != 1)
        return FIT_NONE;
    uint64_t excess = shape->dims[0] - signal->dims[axis];
    return excess == 0 ? FIT_EXACT : excess == 1 ? FIT_AS_EDGES : FIT_NONE;
}

/* The child at a position in the listing, if it has the number of an axis, which counts from 1. */
static const Subject *numbered_child(Study *study, const Subject *group, size_t position,
                                     unsigned rank, unsigned *number) {
    const Listing *listing = study_listing(study, group);
    const Subject *values = !listing || listing->links[position].kind == LINK_EXTERNAL
                                ? NULL
                                : study_child(study, group, listing->links[position].name);
    double stored = is_dataset(values) ? study_number(study, values, "axis", 0) : 0;
    *number = stored >= 1 && stored <= rank ? (unsigned)stored : 0;
    return *number > 0 ? values : NULL;
}

/* Writers disagree on whether `axis=1` is the first axis or the last, so the lengths decide: the
 * order wins in which more of them fit, and then that in which more fit exactly. */
static bool counts_from_last(Study *study, const Subject *group, size_t count, const Shape *shape) {
    int64_t more_fitting = 0;
    int64_t more_exact = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned number = 0;
        const Subject *values = numbered_child(study, group, i, shape->rank, &number);
        Fit from_first = values ? fit_of(values, shape, number - 1) : FIT_NONE;
        Fit from_last = values ? fit_of(values, shape, shape->rank - number) : FIT_NONE;
        more_fitting += (from_last != FIT_NONE) - (from_first != FIT_NONE);
        more_exact += (from_last == FIT_EXACT) - (from_first == FIT_EXACT);
    }
    return more_fitting != 0 ? more_fitting > 0 : more_exact > 0;
}

void nexus_find_numbered(Study *study, const Subject *group, const Shape *shape,
                         const Subject **found, GArray *others) {
    const Listing *listing = study_listing(study, group);
    size_t count = listing ? listing->count : 0;
    bool is_reversed = counts_from_last(study, group, count, shape);
    for (size_t i = 0; i < count; i++) {
        unsigned number = 0;
        const Subject *values = numbered_child(study, group, i, shape->rank, &number);
        if (!values)
            continue;
        unsigned axis = is_reversed ? shape->rank - number : number - 1;
        unsigned mirrored = shape->rank - 1 - axis;
        if (fit_of(values, shape, axis) == FIT_NONE && fit_of(values, shape, mirrored) != FIT_NONE)
            axis = mirrored;
        Numbered other = {values, axis};
        if (!found[axis] || study_number(study, values, "primary", 0) == 1) {
            other.values = found[axis];
            found[axis] = values;
        }
        if (other.values)
            g_array_append_val(others, other);
    }
}
