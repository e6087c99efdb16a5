/* The values that are neither containers nor tables: plain arrays, and the classes that hold one.
 */
#include "matlab.h"

#define MOST_MEMBERS 65536 /* of an enumeration */

static bool count_from_zero(const void *unused G_GNUC_UNUSED, const Batch *batch,
                            Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        int64_t code = 0;
        memcpy(&code, batch->in + i * sizeof code, sizeof code);
        memcpy(batch->out + i * sizeof code, &(int64_t){MAX(code, -1) - 1}, sizeof code);
    }
    return true;
}

/* The code 0 is undefined. The names are opened as plain arrays, so none can lead back here. */
static Array *open_categories(Study *study, const MatlabObject *object) {
    Array *names = matlab_cell_texts(study, matlab_property(study, object, "categoryNames"),
                                     matlab_open_array);
    Array *labels = MAKE(study, array_flatten(names));
    Array *stored = matlab_open_numbers(study, matlab_property(study, object, "codes"));
    Array *whole = MAKE(study, array_as_integers(stored, study->error));
    if (!whole || type_can_be_missing(whole->type))
        return study_refuse(study, "its codes are not whole numbers");
    Array *codes = MAKE(study, array_convert(whole, whole->type, count_from_zero, NULL));
    return MAKE(study, array_lookup(study->job, codes, labels, study->error));
}

static Array *open_enumeration(Study *study, const Subject *group) {
    const Subsystem *subsystem = matlab_subsystem_of(study, group).subsystem;
    const Array *listed = matlab_open_numbers(study, study_need(study, group, "ValueNames"));
    if (listed && (!type_is_number(listed->type) || shape_elements(&listed->shape) > MOST_MEMBERS))
        study_refuse(study, "its names are no numbers, or past the limit of %d", MOST_MEMBERS);
    const Values *numbers = study_load(study, listed);
    g_auto(Values)
        names = {.type = type_new_string(), .shape = {1, {numbers ? values_count(numbers) : 0}}};
    for (uint64_t i = 0; !study->has_failed && i < names.shape.dims[0]; i++) {
        double number = values_number(numbers, i);
        const char *name = number >= 0 && number <= UINT32_MAX
                               ? subsystem_name(subsystem, (uint64_t)number)
                               : NULL;
        if (!name)
            return study_refuse(study, "the number of a name is out of range");
        if (names.heap.length + strlen(name) > MOST_NAME_BYTES)
            return study_refuse(study, "its names are past the limit of %d MiB",
                                (int)(MOST_NAME_BYTES / MIB));
        buffer_put(&names.data, &(uint64_t){heap_add(&names.heap, name, strlen(name), 1)},
                   SLOT_BYTES);
    }
    Array *labels = MAKE(study, array_of_values(&names));
    Array *codes = matlab_open_numbers(study, study_need(study, group, "ValueIndices"));
    return MAKE(study, array_lookup(study->job, codes, labels, study->error));
}

Array *matlab_open_value(Study *study, const Subject *value) {
    if (matlab_is_enumeration(study, value))
        return open_enumeration(study, value);
    MatlabObject object = matlab_object(study, value);
    const char *class = object.class ? object.class : matlab_class(study, value);
    if (!object.class && is_dataset(value) &&
        (matlab_number_kind(class) != NUMBER_OTHER || strcmp(class, "char") == 0 ||
         matlab_is_empty(study, value)))
        return matlab_open_array(study, value);
    if (object.class && strcmp(class, "string") == 0)
        return matlab_open_strings(study, matlab_property(study, &object, "any"));
    if (object.class && (strcmp(class, "datetime") == 0 || strcmp(class, "duration") == 0))
        return matlab_open_times(study, &object);
    if (object.class && strcmp(class, "categorical") == 0)
        return open_categories(study, &object);
    return study_refuse(study,
                        object.class ? "it is a MATLAB object of class %s, which is not supported"
                                     : "a %s does not fit one cell of a table",
                        class);
}
