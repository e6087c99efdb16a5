/* The signal of a NeXus NXdata group. The group's attributes name it and its axes or, in the older
 * style, those of the datasets do. */
#include "conventions.h"

#include <math.h>

static char **axis_names(Study *study, const Subject *signal) {
    char **names = study_texts(
        study, study_has(study, signal->parent, "axes") ? signal->parent : signal, "axes");
    if (!names || g_strv_length(names) != 1 || study_has_child(study, signal->parent, names[0]))
        return names;
    char **split =
        study_own(study, g_strsplit_set(g_strstrip(g_strdelimit(names[0], "[]", ' ')), ":,", -1),
                  (GDestroyNotify)g_strfreev);
    for (char **name = split; *name; name++)
        g_strstrip(*name);
    return split;
}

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

/* Sets the dataset of each axis that has one. */
static void find_numbered_axes(Study *study, const Subject *group, const Shape *shape,
                               const Subject **found) {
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
        if (!found[axis] || study_number(study, values, "primary", 0) == 1)
            found[axis] = values;
    }
}

static bool is_main_signal(Study *study, const Subject *field) {
    return study_says(study, field->parent, "signal", field->name) ||
           study_number(study, field, "signal", 0) == 1;
}

/* `NAME_offset` or `NAME_scaling_factor`. The main signal may have it without its name, as older
 * files do, unless the field of that name is the signal itself or one of its axes. */
static const Subject *correction_of(Study *study, const Subject *field, const char *kind) {
    const Subject *found =
        study_child(study, field->parent, study_format(study, "%s_%s", field->name, kind));
    if (!found && is_main_signal(study, field) && !is_named(field, kind))
        found = study_child(study, field->parent, kind);
    if (!found || !is_dataset(found))
        return NULL;
    char **axes = is_main_signal(study, field) ? axis_names(study, field) : NULL;
    char **signals = study_texts(study, field->parent, "auxiliary_signals");
    bool has_other_use =
        study_has(study, found, "axis") || study_has(study, found, "signal") ||
        study_has(study, field->parent, study_format(study, "%s_indices", found->name)) ||
        (axes && g_strv_contains((const char *const *)axes, found->name)) ||
        (signals && g_strv_contains((const char *const *)signals, found->name));
    return has_other_use ? NULL : found;
}

static double number_in(Study *study, const Subject *dataset) {
    const Array *array = study_open(study, dataset);
    const Values *values =
        array && shape_elements(&array->shape) == 1 ? study_load(study, array) : NULL;
    double number = values ? values_number(values, 0) : NAN;
    if (isnan(number))
        study_refuse(study, "%s is not one number", dataset->name);
    return number;
}

/* A signal, an axis or errors mean (stored + offset) * scaling_factor, each with its own. */
static Array *corrected(Study *study, const Subject *field, Array *array) {
    const Subject *offset = correction_of(study, field, "offset");
    const Subject *factor = correction_of(study, field, "scaling_factor");
    Scaling shift = {.factor = 1, .offset = offset ? number_in(study, offset) : 0};
    Scaling stretch = {.factor = factor ? number_in(study, factor) : 1};
    if (shift.offset != 0)
        array = MAKE(study, array_scale(array, &shift, NULL, study->error));
    return stretch.factor != 1 ? MAKE(study, array_scale(array, &stretch, NULL, study->error))
                               : array;
}

static Array *open_field(Study *study, const Subject *field, const Slab *needed) {
    return corrected(study, field, study_open_part(study, field, needed));
}

static Array *as_bins(Study *study, const Array *edges) {
    uint64_t count = edges->shape.dims[0] - 1;
    g_auto(Columns) columns = {0};
    study_add_column(study, &columns, "low",
                     MAKE(study, array_narrow(edges, 0, (Span){0, 1, count}, true)));
    study_add_column(study, &columns, "high",
                     MAKE(study, array_narrow(edges, 0, (Span){1, 1, count}, true)));
    return study_join(study, &columns, count);
}

/* A signal and what labels it. */
typedef struct {
    const Subject *signal;
    Array *array;
    Coordinate axes[MAX_RANK];
    unsigned axis_count;
    Coordinate errors; /* It may have no values. */
} Plot;

/* Whether a SWMR writer may be adding to that axis of the signal. */
static bool is_being_written(const Study *study, const Plot *plot, unsigned axis) {
    const Description *signal = &plot->signal->object->description;
    return source_set_is_growing(study->sources) &&
           signal->max_dims[axis] > signal->shape.dims[axis];
}

/* One value more than the signal has are the edges of bins. In a scan that is being written it is
 * rather the position of the next point, so there the lengths that both may reach decide. */
static bool holds_edges(const Study *study, const Plot *plot, const Subject *values,
                        unsigned axis) {
    const Description *own = &values->object->description;
    const Description *signal = &plot->signal->object->description;
    if (own->shape.rank != 1 || own->shape.dims[0] == 0 || axis >= signal->shape.rank)
        return false;
    return is_being_written(study, plot, axis) ? own->max_dims[0] - 1 == signal->max_dims[axis]
                                               : own->shape.dims[0] - 1 == signal->shape.dims[axis];
}

/* It runs along `axis` unless `NAME_indices` says otherwise. */
static void add_axis(Study *study, Plot *plot, const Subject *values, unsigned axis) {
    Coordinate coordinate = {.name = values->name,
                             .units = (char *)study_text(study, values, "units"),
                             .values = open_field(study, values, NULL)};
    const Values *indices =
        study_values(study, values->parent, study_format(study, "%s_indices", values->name));
    char **texts = study_texts_of(study, indices);
    if (study->has_failed || !coordinate.values)
        return;
    const Shape *shape = &coordinate.values->shape;
    for (unsigned own = 0; own < shape->rank; own++)
        coordinate.axes[own] = texts && g_strv_length(texts) == shape->rank
                                   ? (int)g_ascii_strtoll(texts[own], NULL, 10)
                                   : (int)(shape->rank == 1 ? axis : own);
    if (holds_edges(study, plot, values, (unsigned)coordinate.axes[0]))
        coordinate.values = as_bins(study, coordinate.values);
    plot->axes[plot->axis_count++] = coordinate;
}

static void find_axes(Study *study, Plot *plot) {
    const Subject *group = plot->signal->parent;
    const Subject *found[MAX_RANK] = {0};
    char **names = axis_names(study, plot->signal);
    if (!names)
        find_numbered_axes(study, group, &plot->array->shape, found);
    for (unsigned i = 0; names && i < MAX_RANK && names[i]; i++)
        if (*names[i] && strcmp(names[i], ".") != 0)
            found[i] = study_need(study, group, names[i]);
    for (unsigned i = 0; i < MAX_RANK; i++)
        if (found[i])
            add_axis(study, plot, found[i], i);
}

static void find_errors(Study *study, Plot *plot) {
    const Subject *signal = plot->signal;
    const Subject *errors =
        study_child(study, signal->parent, study_format(study, "%s_errors", signal->name));
    if (!errors)
        errors = study_child(study, signal->parent, study_text(study, signal, "uncertainties"));
    if (!errors && is_main_signal(study, signal))
        errors = study_child(study, signal->parent, "errors");
    plot->errors = (Coordinate){.name = errors ? errors->name : NULL,
                                .role = ROLE_AFTER,
                                .values = errors ? open_field(study, errors, study->needed) : NULL};
    for (int axis = 0; axis < MAX_RANK; axis++)
        plot->errors.axes[axis] = axis;
}

/* A writer adds to one dataset after another. Only the points that all of them have are shown. */
static void cut_to_shortest(Study *study, Plot *plot, unsigned axis) {
    Span span = {0, 1, plot->array->shape.dims[axis]};
    enum { MEASURE, CUT };
    for (int pass = MEASURE; pass <= CUT; pass++)
        for (unsigned i = 0; i <= plot->axis_count; i++) {
            Coordinate *each = i < plot->axis_count ? &plot->axes[i] : &plot->errors;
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
        for (const Coordinate *each = plot->axes; each < plot->axes + plot->axis_count; each++) {
            if (each->axes[0] == (int)axis || (axis == 0 && (unsigned)each->axes[0] >= shape->rank))
                labels_add(labels, each);
            for (unsigned own = 0; own < each->values->shape.rank; own++)
                is_labelled |= each->axes[own] == (int)axis;
        }
        if (!is_labelled)
            labels_add_index(labels, NULL, shape, axis);
    }
}

static Array *open_signal(Study *study, const Subject *signal) {
    /* What is being written may be cut short, and a slice then means another part. */
    if (source_set_is_growing(study->sources))
        study->needed = NULL;
    Plot plot = {.signal = signal, .array = open_field(study, signal, study->needed)};
    if (study->has_failed)
        return NULL;
    find_axes(study, &plot);
    find_errors(study, &plot);
    for (unsigned axis = 0; !study->has_failed && axis < plot.array->shape.rank; axis++)
        if (is_being_written(study, &plot, axis))
            cut_to_shortest(study, &plot, axis);
    if (study->has_failed)
        return NULL;
    Labels *labels = study_labels(study, signal->name);
    label_axes(labels, &plot);
    if (plot.errors.values)
        labels_add(labels, &plot.errors);
    return MAKE(study, array_with_labels(plot.array, labels, study->error));
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    const Subject *group = subject->parent;
    if (!is_dataset(subject) || !study_says(study, group, "NX_class", "NXdata"))
        return false;
    char **others = study_texts(study, group, "auxiliary_signals");
    meaning->open = open_signal;
    return study_says(study, group, "signal", subject->name) ||
           (others && g_strv_contains((const char *const *)others, subject->name)) ||
           (!study_has_child(study, group, study_text(study, group, "signal") ?: ".") &&
            study_number(study, subject, "signal", 0) >= 1);
}

const Convention nexus_convention = {"NeXus", .claim = claim, .unpack = corrected};
