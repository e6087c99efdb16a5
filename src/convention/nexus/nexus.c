/* The signal of a NeXus NXdata group, and the frames of a detector. The group's attributes name the
 * signal and its axes or, in the older style, those of the datasets do. */
#include "nexus.h"

/* NXcanSAS has spelt the attribute in both ways, and put it on the signal or on its group. */
static const Subject *errors_of(Study *study, const Subject *signal) {
    const Subject *group = signal->parent;
    const char *names[] = {
        study_format(study, "%s_errors", signal->name),
        study_text(study, signal, "uncertainties"),
        study_text(study, signal, "uncertainty"),
        study_text(study, group, study_format(study, "%s_uncertainties", signal->name)),
        study_text(study, group, study_format(study, "%s_uncertainty", signal->name)),
        nexus_is_main_signal(study, signal) ? "errors" : NULL};
    const Subject *errors = NULL;
    for (size_t i = 0; !errors && i < G_N_ELEMENTS(names); i++)
        errors = study_child(study, group, names[i]);
    return errors;
}

static void find_errors(Study *study, Plot *plot) {
    const Subject *errors = errors_of(study, plot->signal);
    if (!errors)
        return;
    Coordinate coordinate = {.name = errors->name,
                             .role = ROLE_AFTER,
                             .values = nexus_open_field(study, errors, study->needed)};
    for (int axis = 0; axis < MAX_RANK; axis++)
        coordinate.axes[axis] = axis;
    if (coordinate.values)
        g_array_append_val(plot->coordinates, coordinate);
}

/* A writer adds to one dataset after another. Only the points that all of them have are shown. */
static void cut_to_shortest(Study *study, Plot *plot, unsigned axis) {
    Span span = {0, 1, plot->array->shape.dims[axis]};
    enum { MEASURE, CUT };
    for (int pass = MEASURE; pass <= CUT; pass++)
        for (unsigned i = 0; i < plot->coordinates->len; i++) {
            Coordinate *each = &g_array_index(plot->coordinates, Coordinate, i);
            for (unsigned own = 0; each->values && own < each->values->shape.rank; own++)
                if (each->axes[own] == (int)axis && pass == MEASURE)
                    span.count = MIN(span.count, each->values->shape.dims[own]);
                else if (each->axes[own] == (int)axis)
                    each->values = MAKE(study, array_narrow(each->values, own, span, true));
        }
    plot->array = MAKE(study, array_narrow(plot->array, axis, span, true));
}

static void label_axes(Labels *labels, const Plot *plot) {
    const Shape *shape = &plot->array->shape;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        bool is_labelled = false;
        for (unsigned i = 0; i < plot->coordinates->len; i++) {
            const Coordinate *each = &g_array_index(plot->coordinates, Coordinate, i);
            if (each->role != ROLE_AXIS)
                continue;
            if (each->axes[0] == (int)axis || (axis == 0 && (unsigned)each->axes[0] >= shape->rank))
                labels_add(labels, each);
            for (unsigned own = 0; own < each->values->shape.rank; own++)
                is_labelled |= each->axes[own] == (int)axis;
        }
        if (!is_labelled)
            labels_add_index(labels, NULL, shape, axis);
    }
    for (unsigned i = 0; i < plot->coordinates->len; i++)
        if (g_array_index(plot->coordinates, Coordinate, i).role != ROLE_AXIS)
            labels_add(labels, &g_array_index(plot->coordinates, Coordinate, i));
}

static Array *unpack(Study *study, const Subject *field, Array *stored) {
    Array *array = nexus_mask_pixels(study, field, stored);
    return nexus_is_data(study, field->parent) ? nexus_corrected(study, field, array) : array;
}

static Array *open_values(Study *study, const Subject *field) {
    return unpack(study, field, study_open_part(study, field, study->needed));
}

static Array *open_signal(Study *study, const Subject *signal) {
    /* What is being written may be cut short, and a slice then means another part. */
    if (source_set_is_growing(study->sources))
        study->needed = NULL;
    g_autoptr(GArray) coordinates = g_array_new(false, false, sizeof(Coordinate));
    Plot plot = {signal, open_values(study, signal), coordinates};
    if (study->has_failed)
        return NULL;
    find_errors(study, &plot);
    nexus_find_axes(study, &plot);
    for (unsigned axis = 0; !study->has_failed && axis < plot.array->shape.rank; axis++)
        if (nexus_is_being_written(study, &plot, axis))
            cut_to_shortest(study, &plot, axis);
    if (study->has_failed)
        return NULL;
    Labels *labels = study_labels(study, signal->name);
    label_axes(labels, &plot);
    return MAKE(study, array_with_labels(plot.array, labels, study->error));
}

static bool is_signal(Study *study, const Subject *subject) {
    const Subject *group = subject->parent;
    if (!nexus_is_data(study, group))
        return false;
    char **others = study_texts(study, group, "auxiliary_signals");
    const char *name = nexus_signal_name(study, group);
    return (name && is_named(subject, name)) ||
           (others && g_strv_contains((const char *const *)others, subject->name)) ||
           (!study_has_child(study, group, name ?: ".") &&
            study_number(study, subject, "signal", 0) >= 1);
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    if (!is_dataset(subject))
        return false;
    meaning->open = is_signal(study, subject) ? open_signal : open_values;
    return meaning->open == open_signal || nexus_is_frames(study, subject);
}

const Convention nexus_convention = {"NeXus", .claim = claim, .unpack = unpack};
