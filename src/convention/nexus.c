/* The signal of a NeXus NXdata group. The group's attributes name it and its axes or, in the older
 * style, those of the datasets do. */
#include "conventions.h"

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

static bool fits(const Subject *values, const Array *signal, unsigned axis) {
    const Shape *shape = &values->object->description.shape;
    return axis < signal->shape.rank && shape->rank == 1 &&
           shape->dims[0] - signal->shape.dims[axis] <= 1;
}

/* Writers disagree on whether `axis=1` is the first axis or the last, so the lengths decide. */
static const Subject *numbered_axis(Study *study, const Subject *group, const Array *signal,
                                    unsigned axis) {
    const Listing *listing = study_listing(study, group);
    const Subject *found = NULL;
    for (size_t i = 0; listing && i < listing->count; i++) {
        const Subject *values = listing->links[i].kind == LINK_EXTERNAL
                                    ? NULL
                                    : study_child(study, group, listing->links[i].name);
        double number = is_dataset(values) ? study_number(study, values, "axis", 0) : 0;
        if (!(number >= 1 && number <= signal->shape.rank))
            continue;
        unsigned own = fits(values, signal, (unsigned)number - 1)
                           ? (unsigned)number - 1
                           : signal->shape.rank - (unsigned)number;
        if (own == axis && (!found || study_number(study, values, "primary", 0) == 1))
            found = values;
    }
    return found;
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

/* False if it has no values. It runs along `axis` unless `NAME_indices` says otherwise. */
static bool open_axis(Study *study, const Subject *values, const Array *signal, unsigned axis,
                      Coordinate *coordinate) {
    *coordinate = (Coordinate){.name = values->name,
                               .units = (char *)study_text(study, values, "units"),
                               .values = study_open(study, values)};
    const Values *indices =
        study_values(study, values->parent, study_format(study, "%s_indices", values->name));
    char **texts = study_texts_of(study, indices);
    if (study->has_failed)
        return false;
    const Shape *shape = &coordinate->values->shape;
    for (unsigned own = 0; own < shape->rank; own++)
        coordinate->axes[own] = texts && g_strv_length(texts) == shape->rank
                                    ? (int)g_ascii_strtoll(texts[own], NULL, 10)
                                    : (int)(shape->rank == 1 ? axis : own);
    if (shape->rank == 1 && (unsigned)coordinate->axes[0] < signal->shape.rank &&
        shape->dims[0] == signal->shape.dims[coordinate->axes[0]] + 1)
        coordinate->values = as_bins(study, coordinate->values);
    return !study->has_failed;
}

static void label_axes(Study *study, Labels *labels, const Subject *signal, const Array *array) {
    char **names = axis_names(study, signal);
    unsigned count = names ? g_strv_length(names) : array->shape.rank;
    Coordinate coordinates[MAX_RANK];
    unsigned found = 0;
    for (unsigned i = 0; i < MIN(count, MAX_RANK); i++) {
        const Subject *values = !names ? numbered_axis(study, signal->parent, array, i)
                                : strcmp(names[i], ".") == 0 || !*names[i]
                                    ? NULL
                                    : study_need(study, signal->parent, names[i]);
        found += values && open_axis(study, values, array, i, &coordinates[found]);
    }
    for (unsigned axis = 0; axis < array->shape.rank && !study->has_failed; axis++) {
        bool is_labelled = false;
        for (const Coordinate *each = coordinates; each < coordinates + found; each++) {
            if (each->axes[0] == (int)axis ||
                (axis == 0 && (unsigned)each->axes[0] >= array->shape.rank))
                labels_add(labels, each);
            for (unsigned own = 0; own < each->values->shape.rank; own++)
                is_labelled |= each->axes[own] == (int)axis;
        }
        if (!is_labelled)
            labels_add_index(labels, NULL, &array->shape, axis);
    }
}

static Array *open_signal(Study *study, const Subject *signal) {
    Array *array = study_open(study, signal);
    if (!array)
        return NULL;
    Labels *labels = study_labels(study, signal->name);
    label_axes(study, labels, signal, array);
    const Subject *errors =
        study_child(study, signal->parent, study_format(study, "%s_errors", signal->name));
    errors = errors
                 ? errors
                 : study_child(study, signal->parent, study_text(study, signal, "uncertainties"));
    if (!errors && (study_says(study, signal->parent, "signal", signal->name) ||
                    study_number(study, signal, "signal", 0) == 1))
        errors = study_child(study, signal->parent, "errors");
    Coordinate coordinate = {.name = errors ? errors->name : NULL,
                             .role = ROLE_AFTER,
                             .values = errors ? study_open(study, errors) : NULL};
    for (int axis = 0; axis < MAX_RANK; axis++)
        coordinate.axes[axis] = axis;
    if (coordinate.values)
        labels_add(labels, &coordinate);
    return MAKE(study, array_with_labels(array, labels, study->error));
}

bool nexus_claim(Study *study, const Subject *subject, Meaning *meaning) {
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
