/* MATLAB's arrays of numbers and characters. */
#include "matlab.h"

static const struct {
    const char *class;
    NumberKind kind;
} numeric_classes[] = {
    {"double", NUMBER_F64}, {"single", NUMBER_F32}, {"logical", NUMBER_U8}, {"int8", NUMBER_I8},
    {"uint8", NUMBER_U8},   {"int16", NUMBER_I16},  {"uint16", NUMBER_U16}, {"int32", NUMBER_I32},
    {"uint32", NUMBER_U32}, {"int64", NUMBER_I64},  {"uint64", NUMBER_U64},
};

NumberKind matlab_number_kind(const char *class) {
    for (size_t i = 0; i < G_N_ELEMENTS(numeric_classes); i++)
        if (strcmp(class, numeric_classes[i].class) == 0)
            return numeric_classes[i].kind;
    return NUMBER_OTHER;
}

const char *matlab_class(Study *study, const Subject *subject) {
    const char *class = study_text(study, subject, "MATLAB_class");
    return class ? class : "";
}

bool matlab_is_empty(Study *study, const Subject *dataset) {
    return study_number(study, dataset, "MATLAB_empty", 0) != 0;
}

static Array *empty_of_class(Study *study, const Subject *subject, const Shape *shape) {
    NumberKind kind = matlab_number_kind(matlab_class(study, subject));
    g_autoptr(Type) type = type_new_number(kind == NUMBER_OTHER ? NUMBER_F64 : kind);
    if (shape_elements(shape) != 0)
        study_refuse(study, "it claims to be empty, and its lengths are not 0");
    return MAKE(study, array_empty(type, shape));
}

/* Characters are stored as (pages, columns, rows). Each row of each page is one string. */
static Array *as_strings(Study *study, Array *units) {
    int axes[MAX_RANK];
    int rank = (int)units->shape.rank;
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = rank < 2 || axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    Array *rows = MAKE(study, rank > 0 ? array_permute(units, axes) : array_flatten(units));
    Array *strings = MAKE(study, array_join_characters(rows, study->error));
    return MAKE(study, array_flatten(strings));
}

Array *matlab_open_array(Study *study, const Subject *dataset) {
    Array *stored = study_open(study, dataset);
    if (stored && matlab_is_empty(study, dataset)) {
        Shape shape = study_shape(
            study, shape_elements(&stored->shape) <= MAX_RANK ? study_load(study, stored) : NULL);
        /* `struct()` has one element, and no fields. */
        bool has_no_fields =
            strcmp(matlab_class(study, dataset), "struct") == 0 && shape_elements(&shape) > 0;
        return empty_of_class(study, dataset, has_no_fields ? &(Shape){1, {0}} : &shape);
    }
    if (stored && shape_elements(&stored->shape) > 0 &&
        strcmp(matlab_class(study, dataset), "char") == 0)
        return as_strings(study, stored);
    if (stored && study->schema)
        study->schema->is_complex = stored->type->class == TYPE_COMPOUND;
    Array *array = MAKE(study, array_transpose(stored));
    return MAKE(study, array_renumbered(array));
}

Array *matlab_open_numbers(Study *study, const Subject *dataset) {
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    if (!dataset)
        return MAKE(study, array_empty(real, &(Shape){2, {0, 0}}));
    return matlab_number_kind(matlab_class(study, dataset)) != NUMBER_OTHER
               ? matlab_open_array(study, dataset)
               : study_refuse(study, "a property of an object does not hold numbers");
}

const Values *matlab_first(Study *study, const Array *array) {
    if (!array || shape_elements(&array->shape) == 0)
        return NULL;
    for (unsigned axis = 0; array && axis < array->shape.rank; axis++)
        array = MAKE(study, array_narrow(array, axis, (Span){0, 1, 1}, true));
    return study_load(study, array);
}

double matlab_number(Study *study, const Subject *dataset, double fallback) {
    if (matlab_is_empty(study, dataset))
        return fallback;
    const Values *first = matlab_first(study, matlab_open_numbers(study, dataset));
    return first ? values_number(first, 0) : fallback;
}

const char *matlab_text(Study *study, const Subject *dataset) {
    if (is_dataset(dataset) &&
        shape_elements(&dataset->object->description.shape) > MOST_NAME_BYTES)
        study_refuse(study, "a name is past the limit of %d MiB", (int)(MOST_NAME_BYTES / MIB));
    char **texts =
        dataset ? study_texts_of(study, matlab_first(study, matlab_open_array(study, dataset)))
                : NULL;
    return texts && texts[0] ? texts[0] : "";
}

/* The attribute is the number of rows. A matrix of only zeros has no entries stored at all. */
Array *matlab_open_sparse(Study *study, const Subject *group) {
    SparseParts parts = {.shape = study_shape(study, study_values(study, group, "MATLAB_sparse")),
                         .major = 1,
                         .names = {"row", "column"},
                         .starts = study_open_child(study, group, "jc")};
    bool has_entries = study_has_child(study, group, "data");
    parts.values = has_entries ? study_open_child(study, group, "data")
                               : empty_of_class(study, group, &(Shape){1, {0}});
    parts.indices = has_entries ? study_open_child(study, group, "ir") : parts.values;
    if (study->has_failed || parts.shape.rank != 1 || parts.starts->shape.dims[0] == 0)
        return study_refuse(study, "it does not give its shape");
    parts.shape.dims[parts.shape.rank++] = parts.starts->shape.dims[0] - 1;
    for (unsigned axis = 0; axis < 2; axis++)
        parts.labels[axis] = MAKE(study, array_range(1, 1, parts.shape.dims[axis]));
    return study_sparse(study, group, parts);
}
