/* ODIM radar data, which is packed by the attributes of a group called `what`. */
#include "conventions.h"

#include <math.h>

/* A quantity may leave an attribute to the `what` of its scan. A quality field may not. */
static double packing(Study *study, const Subject *data, const char *name, double fallback) {
    const Subject *quantity = data->parent;
    if (quantity->name && g_str_has_prefix(quantity->name, "data"))
        fallback =
            study_number(study, study_child(study, quantity->parent, "what"), name, fallback);
    return study_number(study, study_child(study, quantity, "what"), name, fallback);
}

/* A marker for float32 data is stored as a double that may have more digits. */
static double marker(Study *study, const Subject *data, const char *name) {
    double value = packing(study, data, name, NAN);
    return data->object->description.type->number.kind == NUMBER_F32 ? (float)value : value;
}

static Array *unpack(Study *study, const Subject *data, Array *array) {
    if (study->has_failed)
        return NULL;
    Packing rules = {UNLIMITED_RANGES, .factor = packing(study, data, "gain", 1),
                     .offset = packing(study, data, "offset", 0),
                     .kind = array->type->number.kind == NUMBER_F32 ? NUMBER_F32 : NUMBER_F64};
    for (const char **name = (const char *[]){"nodata", "undetect", NULL}; *name; name++)
        if (!isnan(marker(study, data, *name)))
            rules.markers[rules.marker_count++] = marker(study, data, *name);
    rules.masks = rules.marker_count > 0;
    return MAKE(study, array_unpack(array, &rules, study->error));
}

static Array *open_data(Study *study, const Subject *data) {
    return unpack(study, data, study_open(study, data));
}

/* Some writers leave `Conventions` out, and give only the version of the information model. */
static bool is_odim(Study *study, const Subject *root) {
    const char *conventions = study_text(study, root, "Conventions");
    if (conventions && g_str_has_prefix(conventions, "ODIM"))
        return true;
    const char *version = study_text(study, study_child(study, root, "what"), "version");
    return version && g_str_has_prefix(version, "H5rad");
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    meaning->open = open_data;
    return is_dataset(subject) && is_named(subject, "data") &&
           is_odim(study, study_root(study, subject)) &&
           !(isnan(packing(study, subject, "gain", NAN)) &&
             isnan(packing(study, subject, "offset", NAN)) &&
             isnan(packing(study, subject, "nodata", NAN)) &&
             isnan(packing(study, subject, "undetect", NAN)));
}

const Convention odim_convention = {"ODIM", .claim = claim, .unpack = unpack};
