/* How a study opens values and puts them together. */
#include "study.h"

Array *study_open_part(Study *study, const Subject *dataset, const Slab *needed) {
    if (!dataset || is_group(dataset) || dataset->object->description.kind == OBJECT_DATATYPE)
        return study_refuse(study, "its part %s is no dataset",
                            dataset && dataset->name ? dataset->name : "");
    return MAKE(study, dataset_open_part(study->job, dataset->object, needed, study->sources,
                                         study->error));
}

Array *study_open(Study *study, const Subject *dataset) {
    return study_open_part(study, dataset, NULL);
}

Array *study_open_child(Study *study, const Subject *group, const char *path) {
    return study_open(study, study_need(study, group, path));
}

static void values_free(void *values) {
    values_clear(values);
    g_free(values);
}

const Values *study_load(Study *study, const Array *array) {
    Values *values = study_own(study, g_new0(Values, 1), values_free);
    study->has_failed = study->has_failed || !array_load(study->job, array, values, study->error);
    return study->has_failed ? NULL : values;
}

Shape study_shape(Study *study, const Values *values) {
    Shape shape = {0};
    if (!values || values_count(values) > MAX_RANK)
        study_refuse(study, "it does not give its shape");
    for (; values && !study->has_failed && shape.rank < values_count(values); shape.rank++) {
        double length = values_number(values, shape.rank);
        if (length >= 0 && length < (double)MAX_ELEMENTS)
            shape.dims[shape.rank] = (uint64_t)length;
        else
            study_refuse(study, "its shape has the length %g", length);
    }
    return shape;
}

bool study_wants(const Study *study, const char *column) {
    size_t length = strlen(column);
    for (char *const *field = study->fields; field && *field; field++)
        if (strncmp(*field, column, length) == 0 &&
            ((*field)[length] == '\0' || (*field)[length] == '.'))
            return true;
    return !study->fields;
}

void study_add_column(Study *study, Columns *columns, const char *name, const Array *array) {
    if (!study->has_failed)
        columns_add(columns, name, array);
}

Array *study_join(Study *study, const Columns *columns, uint64_t row_count) {
    return MAKE(study, columns_join(columns, &(Shape){1, {row_count}}, study->error));
}

Labels *study_labels(Study *study, const char *value_name) {
    return study_take(study, labels_new(value_name));
}

void study_label_axis(Study *study, Labels *labels, const Array *array, unsigned axis,
                      Coordinate coordinate) {
    if (!study->has_failed &&
        (axis >= array->shape.rank || (coordinate.values && coordinate.values->shape.rank != 1)))
        study_refuse(study, "%s does not fit an axis",
                     coordinate.name ? coordinate.name : "a label");
    if (study->has_failed)
        return;
    coordinate.axes[0] = (int)axis;
    if (coordinate.values)
        labels_add(labels, &coordinate);
    else
        labels_add_index(labels, coordinate.name, &array->shape, axis);
}

Array *study_sparse(Study *study, const Subject *group, SparseParts parts) {
    if (parts.shape.rank != 2)
        study_refuse(study, "its shape has not two lengths");
    if (!parts.values) {
        parts.values = study_open_child(study, group, "data");
        parts.indices = study_open_child(study, group, "indices");
        parts.starts = study_open_child(study, group, "indptr");
    }
    return MAKE(study, array_sparse(&parts, study->error));
}
