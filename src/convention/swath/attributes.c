/* CF attributes without dimension scales. SMAP names the positions in `coordinates`. GPM names the
 * axes in `DimensionNames`, and keeps Latitude and Longitude at the top of each swath. */
#include "../netcdf/group.h"
#include "../netcdf/variable.h"
#include "field.h"

static Field field_of(Study *study, const Subject *dataset) {
    return (Field){dataset,
                   dimensions_listed(study, dataset, study_text(study, dataset, "DimensionNames"))};
}

static Array *open_field(Study *study, const Subject *dataset) {
    Field field = field_of(study, dataset);
    Labels *coordinates = study_labels(study, NULL);
    char **usual = (char *[]){"Latitude", "Longitude", NULL};
    bool names_them = study_has(study, dataset, "coordinates");
    g_autoptr(GHashTable) shown = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (char **name = names_them ? names_listed(study, dataset, "coordinates") : usual; *name;
         name++) {
        Field other = field_of(study, find_variable(study, dataset->parent, *name));
        if (other.dataset && (names_them || other.dimensions) &&
            g_hash_table_add(shown, &other.dataset->object->description.address))
            field_add_coordinate(study, coordinates, field, other, ROLE_BEFORE);
    }
    return field_labelled(study, field, coordinates);
}

/* Other producers have an attribute `coordinates` too, with a word such as "polar". */
static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    meaning->open = open_field;
    if (!is_dataset(subject) || subject->object->description.is_null)
        return false;
    if (field_of(study, subject).dimensions)
        return true;
    if (!study_has(study, subject, "coordinates"))
        return false;
    for (char **name = names_listed(study, subject, "coordinates"); *name; name++)
        if (find_variable(study, subject->parent, *name))
            return true;
    return false;
}

const Convention cf_attributes_convention = {"CF attributes", .claim = claim};
