/* Labels an array with datasets that the user names, where no convention says which belong to it.
 * They are found and opened by a study, so they count as sources like any other coordinate. */
#include "netcdf/variable.h"

/* A dot goes down into a group, unless it is part of a name. */
static const Subject *dataset_beneath(Study *study, const Subject *group, const char *name) {
    while (is_group(group) && !study_has_child(study, group, name)) {
        const char *dot = strchr(name, '.');
        while (dot &&
               !study_has_child(study, group, study_format(study, "%.*s", (int)(dot - name), name)))
            dot = strchr(dot + 1, '.');
        if (!dot)
            return NULL;
        group = study_child(study, group, study_format(study, "%.*s", (int)(dot - name), name));
        name = dot + 1;
    }
    const Subject *found = study_child(study, group, name);
    /* AnnData stores a column of categories as a group. */
    return is_dataset(found) || study_has(study, found, "encoding-type") ? found : NULL;
}

/* As its producer means it, so that times are instants. */
static Array *open_meant(Study *study, const Subject *dataset) {
    const Subject *meant = MAKE(study, subject_interpreted(study->job, dataset, study->error));
    g_auto(Selection) selection = {0};
    study->has_failed = !meant ||
                        !subject_open(study->job, meant, &(ColumnChoice){0}, study->sources,
                                      &selection, study->error) ||
                        !selection_count(study->job, &selection, study->error);
    return MAKE(study, meant->convention ? shared_ref(selection.array)
                                         : array_decode_values(study->job, selection.array, dataset,
                                                               DECODE_MARKED, study->error));
}

/* A row or a column counts as one axis. */
static Array *open_labels(Study *study, const Subject *dataset) {
    Array *values = open_meant(study, dataset);
    for (unsigned axis = values ? values->shape.rank : 0; values && axis-- > 0;)
        if (values->shape.rank > 1 && values->shape.dims[axis] == 1)
            values = MAKE(study, array_narrow(values, axis, (Span){0, 1, 1}, false));
    return values;
}

static bool find_axis(const Shape *shape, const Neighbour *wanted, const Shape *own, int *found,
                      Error *error) {
    if (own->rank != 1)
        return fail(error, ENOENT, "%s has %u axes, and a label needs one", wanted->name,
                    own->rank);
    *found = -1;
    for (int axis = 0; axis < (int)shape->rank; axis++) {
        if (shape->dims[axis] != own->dims[0] || (wanted->axis >= 0 && wanted->axis != axis))
            continue;
        if (*found >= 0)
            return fail(error, ENOENT, "%s fits several axes; write %s:%d or %s:%d", wanted->name,
                        wanted->name, *found, wanted->name, axis);
        *found = axis;
    }
    return *found >= 0 ||
           fail(error, ENOENT, "%s has %" G_GUINT64_FORMAT " values, which fit %s", wanted->name,
                own->dims[0], wanted->axis < 0 ? "no axis" : "no axis of that number");
}

static bool find_neighbour(Study *study, const Array *array, const Subject *subject,
                           const Neighbour *wanted, Coordinate *coordinate) {
    const Subject *dataset = NULL;
    for (const Subject *group = subject->parent; group && !dataset; group = group->parent)
        dataset = subject_is_made(group) ? NULL : dataset_beneath(study, group, wanted->name);
    if (!dataset && !study->has_failed)
        return fail(study->error, ENOENT, "no dataset named %s is in its group or in one above",
                    wanted->name);
    *coordinate = (Coordinate){
        .name = wanted->name,
        .units = (char *)study_text(study, dataset, "units"),
        .role = ROLE_BEFORE,
        .sense = variable_sense(study, &(Variable){.dataset = dataset, .name = wanted->name}),
        .values = open_labels(study, dataset)};
    return !study->has_failed && coordinate->values &&
           find_axis(&array->shape, wanted, &coordinate->values->shape, coordinate->axes,
                     study->error);
}

static bool is_taken(const Labels *labels, const char *name) {
    for (unsigned i = 0; i < labels->coordinates->len; i++)
        if (strcmp(g_array_index(labels->coordinates, Coordinate, i).name, name) == 0)
            return true;
    return g_strcmp0(labels->value_name, name) == 0;
}

/* The positions of stations are no axes, and would make a grid of them. */
static bool is_half_of_place(const Coordinate *own, const Coordinate *found, size_t count) {
    Sense other = own->sense == SENSE_LATITUDE ? SENSE_LONGITUDE : SENSE_LATITUDE;
    for (size_t i = 0; (own->sense == SENSE_LATITUDE || own->sense == SENSE_LONGITUDE) && i < count;
         i++)
        if (found[i].sense == other && found[i].axes[0] == own->axes[0])
            return true;
    return false;
}

/* The first that lies along an axis stands for it, and an axis without any has its indices. */
static void label_axes(Labels *labels, const Shape *shape, Coordinate *found, size_t count) {
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        Coordinate *first = found;
        while (first < found + count &&
               (first->axes[0] != (int)axis || is_half_of_place(first, found, count)))
            first++;
        if (first == found + count) {
            labels_add_index(labels, NULL, shape, axis);
        } else {
            first->role = ROLE_AXIS;
            labels_add(labels, first);
        }
    }
}

Array *array_with_neighbours(Job *job, const Array *array, const Subject *subject,
                             const Neighbour *wanted, size_t count, SourceSet *sources,
                             Error *error) {
    if (subject_is_made(subject) || subject->is_table || (array->labels && array->labels->sparse))
        return fail_null(error, ENOENT,
                         "@with is for a dataset, and not a group's table, a catalogue, a join or "
                         "a sparse matrix");
    g_auto(Study) study = {.job = job, .sources = sources, .error = error};
    /* Bounded by the length of a name. */
    g_autofree Coordinate *found = g_new0(Coordinate, count);
    for (size_t i = 0; i < count; i++)
        if (!find_neighbour(&study, array, subject, &wanted[i], &found[i]))
            return NULL;
    const char *value_name = array->type->class == TYPE_COMPOUND ? NULL : subject->name ?: "value";
    g_autoptr(Labels) labels = array->labels ? labels_copy(array->labels) : labels_new(value_name);
    for (size_t i = 0; i < count; i++) {
        bool repeats = is_taken(labels, found[i].name);
        for (size_t earlier = 0; earlier < i; earlier++)
            repeats |= strcmp(found[earlier].name, found[i].name) == 0;
        if (repeats)
            return fail_null(error, ENOENT, "it already has a column named %s", found[i].name);
    }
    if (!array->labels)
        label_axes(labels, &array->shape, found, count);
    for (size_t i = 0; i < count; i++)
        if (found[i].role != ROLE_AXIS)
            labels_add(labels, &found[i]);
    return array_with_labels(array, labels, error);
}

static bool has_name(const Array *array, const char *name) {
    bool has_fields = array->type->class == TYPE_COMPOUND;
    for (size_t i = 0; has_fields && i < array->type->member_count; i++)
        if (strcmp(array->type->members[i].name, name) == 0)
            return true;
    return (!has_fields && strcmp(name, "value") == 0) ||
           (array->labels && is_taken(array->labels, name));
}

static bool has_dimensions(const Variable *variable) {
    for (unsigned axis = 0; axis < variable->rank; axis++)
        if (!variable->scales[axis])
            return false;
    return variable->rank > 0;
}

/* A table has no variable of its own, but its axes have the names of their dimensions. */
static bool is_along(const Array *array, const Variable *own, unsigned axis, const Subject *scale) {
    for (unsigned i = 0; !own && array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *label = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (label->role == ROLE_AXIS && label->axes[0] == (int)axis)
            return is_named(scale, label->name);
    }
    return own && axis < own->rank && is_same_object(own->scales[axis], scale);
}

/* Whether the dataset has the axes of the array, whose variable is `own`, or NULL for a table. */
static bool open_sibling(Study *study, const Array *array, const Variable *own,
                         const Subject *dataset, Coordinate *sibling) {
    const Variable *other = variable_of(study, dataset);
    bool by_dimensions = has_dimensions(other) && (!own || has_dimensions(own));
    if (other->rank == 0 || (!by_dimensions && (!own || other->rank != own->rank)))
        return false;
    bool is_used[MAX_RANK] = {false};
    for (unsigned axis = 0; axis < other->rank; axis++) {
        unsigned along = by_dimensions ? 0 : axis;
        while (by_dimensions && along < array->shape.rank &&
               (is_used[along] || !is_along(array, own, along, other->scales[axis])))
            along++;
        if (along >= array->shape.rank)
            return false;
        is_used[along] = true;
        sibling->axes[axis] = (int)along;
    }
    const Array *values = open_meant(study, dataset);
    if (!values || values->shape.rank != other->rank || values->type->class == TYPE_COMPOUND)
        return false;
    for (unsigned axis = 0; axis < other->rank; axis++)
        if (values->shape.dims[axis] != array->shape.dims[sibling->axes[axis]])
            return false;
    sibling->values = MAKE(study, array_alias(values));
    if (sibling->values)
        g_clear_pointer(&sibling->values->labels, shared_unref);
    sibling->units = (char *)study_text(study, dataset, "units");
    return !study->has_failed;
}

Array *array_with_siblings(Job *job, const Array *array, const Subject *subject, char *const *names,
                           SourceSet *sources, Error *error) {
    if (subject_is_made(subject) || subject->is_join || !(subject->is_table || is_dataset(subject)))
        return shared_ref(array);
    const Subject *group = subject->is_table ? subject : subject->parent;
    g_auto(Study) study = {.job = job, .sources = sources, .error = error};
    g_autoptr(Labels) found = labels_new(NULL);
    bool names_itself = false;
    for (; group && !subject_is_made(group) && names && *names; names++) {
        Coordinate sibling = {.name = *names, .role = ROLE_SIBLING};
        names_itself |= is_named(subject, *names);
        if (has_name(array, *names) || is_taken(found, *names) || strchr(*names, '/') ||
            (!subject->is_table && is_named(subject, *names)))
            continue;
        const Subject *dataset = variable_in(&study, group, *names);
        if (dataset &&
            open_sibling(&study, array, subject->is_table ? NULL : variable_of(&study, subject),
                         dataset, &sibling))
            labels_add(found, &sibling);
    }
    if (study.has_failed || found->coordinates->len == 0)
        return study.has_failed ? NULL : shared_ref(array);
    /* The rows of a table speak for themselves. Other elements need to say where they were. */
    bool has_fields = array->type->class == TYPE_COMPOUND;
    const Array *labelled = array->labels || (has_fields && array->shape.rank == 1)
                                ? array
                                : MAKE(&study, array_with_indices(array, error));
    if (!labelled)
        return NULL;
    g_autoptr(Labels) labels = labelled->labels ? labels_copy(labelled->labels) : labels_new(NULL);
    labels->is_table |= !labelled->labels;
    /* The column is now `value`, and the dataset's name must still choose by it. */
    Coordinate itself = {.name = subject->name, .role = ROLE_SIBLING, .values = (Array *)array};
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        itself.axes[axis] = (int)axis;
    if (names_itself && !array->labels && !has_fields)
        labels_add(labels, &itself);
    for (unsigned i = 0; i < found->coordinates->len; i++)
        labels_add(labels, &g_array_index(found->coordinates, Coordinate, i));
    return array_with_labels(array, labels, error);
}
