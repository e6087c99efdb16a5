/* Bathymetric Attributed Grids. The format fixes the value of a node that was not sounded, so no
 * attribute tells of it. */
#include "conventions.h"

#include <math.h>

#define NO_SOUNDING 1e6

static bool is_grid(const Subject *dataset) {
    return (is_named(dataset, "elevation") || is_named(dataset, "uncertainty")) &&
           type_is_number(dataset->object->description.type);
}

/* It is XML, stored as one character in each element. */
static bool is_metadata(const Subject *dataset) {
    const Description *description = &dataset->object->description;
    return is_named(dataset, "metadata") && description->shape.rank == 1 &&
           description->shape.dims[0] > 0 && description->type->class == TYPE_STRING &&
           description->type->size == 1;
}

static Array *unpack(Study *study, const Subject *dataset, Array *stored) {
    Packing rules = {UNLIMITED_RANGES, .markers = {NO_SOUNDING}, .marker_count = 1,
                     .kind = NUMBER_OTHER, .masks = true};
    return is_grid(dataset) ? MAKE(study, array_unpack(stored, &rules, study->error)) : stored;
}

static Array *open_grid(Study *study, const Subject *dataset) {
    return unpack(study, dataset, study_open(study, dataset));
}

static Array *open_metadata(Study *study, const Subject *dataset) {
    Array *characters = study_open(study, dataset);
    return MAKE(study, array_join_bytes(characters, study->error));
}

static bool claim(Study *study G_GNUC_UNUSED, const Subject *subject, Meaning *meaning) {
    if (!is_dataset(subject) || !is_named(subject->parent, "BAG_root") ||
        !subject->object->description.type)
        return false;
    if (is_grid(subject))
        meaning->open = open_grid;
    else if (is_metadata(subject))
        *meaning = (Meaning){.open = open_metadata, .has_other_axes = true};
    return meaning->open;
}

const Convention bag_convention = {"BAG", .claim = claim, .unpack = unpack};
