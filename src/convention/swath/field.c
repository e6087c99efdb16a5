#include "field.h"

#include "../netcdf/variable.h"

static const Shape *shape_of(Field field) {
    return &field.dataset->object->description.shape;
}

char **dimensions_listed(Study *study, const Subject *dataset, const char *text) {
    if (!text || !is_dataset(dataset))
        return NULL;
    char **names = study_own(study, g_strsplit(text, ",", -1), (GDestroyNotify)g_strfreev);
    for (char **name = names; *name; name++)
        if (!*g_strstrip(g_strdelimit(*name, "()\"", ' ')))
            return NULL;
    return g_strv_length(names) == dataset->object->description.shape.rank ? names : NULL;
}

Array *field_open(Study *study, const Subject *dataset) {
    Array *array = with_single_types(study, dataset, study_open(study, dataset));
    array =
        MAKE(study, array_decode_values(study->job, array, dataset, DECODE_MARKED, study->error));
    return with_times(study, dataset, array);
}

/* A name that the field has twice, as a covariance does, does not say which axis is meant. */
bool field_match_names(Field part, Field whole, int *axes) {
    uint64_t taken = 0;
    for (unsigned own = 0; part.dimensions[own]; own++) {
        unsigned count = 0;
        for (int axis = 0; whole.dimensions[axis]; axis++)
            if (strcmp(part.dimensions[own], whole.dimensions[axis]) == 0) {
                axes[own] = axis;
                count++;
            }
        if (count != 1 || taken >> axes[own] & 1)
            return false;
        taken |= UINT64_C(1) << axes[own];
    }
    return true;
}

/* The lengths must follow each other in the field, in one place only. */
static bool match_lengths(const Shape *part, const Shape *whole, int *axes) {
    unsigned count = 0;
    for (unsigned first = 0; first + part->rank <= whole->rank; first++) {
        if (memcmp(part->dims, whole->dims + first, part->rank * sizeof *part->dims) != 0)
            continue;
        count++;
        for (unsigned own = 0; own < part->rank; own++)
            axes[own] = (int)(first + own);
    }
    return count == 1 || part->rank == 0;
}

/* These producers often give plain degrees as the units, and leave the rest to the name. */
static Sense sense_of(Study *study, const Subject *dataset) {
    const char *name = variable_name(dataset);
    if (g_ascii_strcasecmp(name, "latitude") == 0)
        return SENSE_LATITUDE;
    if (g_ascii_strcasecmp(name, "longitude") == 0)
        return SENSE_LONGITUDE;
    return variable_sense(study, &(Variable){.dataset = dataset, .name = name});
}

void field_add_coordinate(Study *study, Labels *coordinates, Field field, Field other, Role role) {
    if (!is_dataset(other.dataset) || is_same_object(field.dataset, other.dataset))
        return;
    Coordinate coordinate = {.name = (char *)variable_name(other.dataset), .role = role};
    if (!(field.dimensions && other.dimensions
              ? field_match_names(other, field, coordinate.axes)
              : match_lengths(shape_of(other), shape_of(field), coordinate.axes)))
        return;
    const char *units = study_text(study, other.dataset, "units");
    coordinate.units = (char *)(units ? units : study_text(study, other.dataset, "Units"));
    coordinate.sense = sense_of(study, other.dataset);
    coordinate.values = field_open(study, other.dataset);
    if (!study->has_failed && coordinate.values->shape.rank == shape_of(other)->rank)
        labels_add(coordinates, &coordinate);
}

Array *field_labelled(Study *study, Field field, const Labels *coordinates) {
    Array *array = field_open(study, field.dataset);
    if (!array)
        return NULL;
    Labels *labels = study_labels(study, variable_name(field.dataset));
    const Coordinate *all = (const void *)coordinates->coordinates->data;
    unsigned count = coordinates->coordinates->len;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        bool is_named = field.dimensions && axis < shape_of(field)->rank;
        Coordinate own = {.name = is_named ? field.dimensions[axis] : NULL};
        for (unsigned i = 0; i < count && !own.values; i++)
            if (all[i].role == ROLE_AXIS && all[i].axes[0] == (int)axis)
                own = all[i];
        study_label_axis(study, labels, array, axis, own);
    }
    for (unsigned i = 0; i < count; i++)
        if (all[i].role != ROLE_AXIS)
            labels_add(labels, &all[i]);
    return MAKE(study, array_with_labels(array, labels, study->error));
}
