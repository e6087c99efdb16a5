/* HDF-EOS5, whose swaths and grids are described by the text StructMetadata. */
#include "structure.h"

static void add_geolocation(Study *study, Labels *coordinates, Field field,
                            const Structure *structure) {
    g_autoptr(GArray) others = structure_geolocation(study, structure, field);
    for (unsigned i = 0; i < others->len; i++) {
        Geolocation other = g_array_index(others, Geolocation, i);
        field_add_coordinate(study, coordinates, field, other.field,
                             other.is_axis ? ROLE_AXIS : ROLE_BEFORE);
    }
}

static Array *open_field(Study *study, const Subject *dataset) {
    const Structure *structure = structure_of(study, dataset->parent->parent);
    Field field = structure ? structure_field(study, structure, dataset) : (Field){dataset, NULL};
    Labels *coordinates = study_labels(study, NULL);
    if (field.dimensions)
        add_geolocation(study, coordinates, field, structure);
    if (field.dimensions && is_named(structure->group->parent, "GRIDS"))
        add_grid_positions(study, coordinates, field, structure);
    return field_labelled(study, field, coordinates);
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    meaning->open = open_field;
    return is_dataset(subject) && !subject->object->description.is_null &&
           is_hdfeos_field(subject) &&
           study_child(study, subject, "/HDFEOS INFORMATION/StructMetadata.0");
}

const Convention hdfeos_convention = {"HDF-EOS5", .claim = claim};
