/* Whether the rows of a selection stay as they are while its data grows. The axes that can grow are
 * followed through the steps, as a bit for each:
 *
 *   x, with the shape (unlimited, 3)    grows along
 *   x@:,1                               axis 0
 *   x@T                                 axis 1, so that its rows get longer
 *   x@::-1, x@-5:, x@stats              axis 0, but each new row changes the old ones */
#include "h5mount/binding.h"
#include "h5mount/convention.h"
#include "h5mount/labels.h"

typedef uint64_t Axes;
#define AXIS(number) ((Axes)1 << (number))

/* Where the stored axes are not those shown, the first is taken to grow. */
static Axes growing_axes(const Subject *subject, const Array *array) {
    const Description *description = subject_description(subject);
    if (!description->has_layout || (subject->convention && subject_has_other_axes(subject)))
        return AXIS(0);
    Axes axes = 0;
    for (unsigned axis = 0; axis < MIN(description->shape.rank, array->shape.rank); axis++)
        axes |= description->max_dims[axis] > description->shape.dims[axis] ? AXIS(axis) : 0;
    return axes;
}

static Axes without(Axes axes, Axes dropped) {
    Axes left = 0;
    for (unsigned axis = 0, kept = 0; axis < MAX_RANK; axis++)
        if (!(dropped & AXIS(axis)))
            left |= (axes >> axis & 1) << kept++;
    return left;
}

/* A slice counts from the start if it begins at the same index on an axis that is far longer. */
static bool after_slice(const Step *step, const Shape *shape, Axes *axes) {
    Shape shapes[] = {*shape, *shape};
    SlicePicks picks[G_N_ELEMENTS(shapes)];
    for (unsigned i = 0; i < G_N_ELEMENTS(shapes); i++) {
        for (unsigned axis = 0; axis < shape->rank; axis++)
            if (*axes & AXIS(axis))
                shapes[i].dims[axis] = INT64_MAX / 4 * (i + 1);
        if (!step_picks(step, &shapes[i], &picks[i], &(Error){0}))
            return false;
    }
    Axes dropped = 0;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        Span span = picks[0].slab.axes[axis];
        dropped |= picks[0].keep[axis] ? 0 : AXIS(axis);
        if (!(*axes & AXIS(axis)))
            continue;
        if (picks[0].is_reversed[axis] || span.start != picks[1].slab.axes[axis].start)
            return false;
        /* It has all that it will ever have. */
        if (span.count == 0 || span.start + (span.count - 1) * span.step < shape->dims[axis])
            *axes &= ~AXIS(axis);
    }
    *axes = without(*axes, dropped);
    return true;
}

static bool is_fixed_in(const Array *array, const char *name) {
    EACH_COORDINATE (each, array->labels)
        if (each->values->shape.rank == 0 && g_strcmp0(each->name, name) == 0)
            return true;
    return false;
}

/* A range only gains rows. One value drops its axis, and a later row may be nearer to it. */
static bool after_labels(const Array *before, const Array *after, Axes *axes) {
    Axes dropped = 0;
    EACH_COORDINATE (each, before->labels)
        if (each->values->shape.rank == 1 && is_fixed_in(after, each->name))
            dropped |= coordinate_axes(each);
    bool keeps_rows = !(*axes & dropped);
    *axes = without(*axes, dropped);
    return keeps_rows;
}

static bool after_step(const Step *step, const Array *before, const Array *after, Axes *axes) {
    unsigned rank = before->shape.rank;
    if (step->kind == &slice_step)
        return after_slice(step, &before->shape, axes);
    if (step->kind == &label_step)
        return after_labels(before, after, axes);
    if (step->kind == &transpose_step) {
        Axes turned = 0;
        for (unsigned axis = 0; axis < rank; axis++)
            turned |= *axes & AXIS(axis) ? AXIS(rank - 1 - axis) : 0;
        *axes = turned;
    }
    return !(step->kind->traits & MIXES_ROWS) || *axes == 0;
}

static bool refuse(const char *steps, Error *error) {
    return fail(error, EIO,
                "-f cannot follow %s%s: rows already written would change as the data grows; "
                "choose rows from the start, as in @100:, along the axis that grows",
                steps ? "@" : "it", steps ? steps : "");
}

bool steps_check_growth(Job *job, const Subject *subject, const char *text, Error *error) {
    g_autoptr(Subject) start = steps_subject(job, subject, text, FORM_SHOWN, error);
    g_auto(SourceSet) sources = {0};
    g_autoptr(Array) array = NULL;
    g_autoptr(GArray) steps = start && text ? steps_parse(text, error) : NULL;
    /* The columns that a table leaves out need not even open. */
    bool names_columns =
        steps && start->is_table && g_array_index(steps, Step, 0).kind == &fields_step;
    if (!start ||
        (!names_columns && !(array = steps_apply(job, start, NULL, FORM_SHOWN, &sources, error))))
        return false;
    Axes axes = array ? growing_axes(start, array) : AXIS(0);
    const char *own = text;
    for (unsigned i = 0; steps && i < steps->len; i++, own += strcspn(own, "@") + 1) {
        g_autofree char *so_far = g_strndup(text, (size_t)(own - text) + strcspn(own, "@"));
        g_autoptr(Array) before = array;
        if (!(array = steps_apply(job, start, so_far, FORM_SHOWN, &sources, error)))
            return false;
        if (before && !after_step(&g_array_index(steps, Step, i), before, array, &axes))
            return refuse(so_far, error);
    }
    /* If rows can be added, whether they also get longer shows only in time. */
    return axes == 0 || axes & AXIS(0) || refuse(text, error);
}
