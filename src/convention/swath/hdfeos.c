/* HDF-EOS5, whose swaths and grids are described by the text StructMetadata. */
#include "../netcdf/variable.h"
#include "field.h"

#include <math.h>

#define MOST_METADATA_BYTES (16 * MIB)
#define MOST_FIELDS 2000 /* of one swath or grid */

/* What the text says of one swath or grid. */
typedef struct {
    GHashTable *settings; /* such as Projection */
    GArray *fields;       /* of Field */
} Structure;

/* A long text goes on in StructMetadata.1 and so on. */
static char **metadata_lines(Study *study, const Subject *dataset) {
    const Subject *group = study_child(study, dataset, "/HDFEOS INFORMATION");
    g_autoptr(GString) text = g_string_new("");
    for (unsigned number = 0; !study->has_failed; number++) {
        const Subject *part =
            study_child(study, group, study_format(study, "StructMetadata.%u", number));
        if (!part)
            break;
        const Array *array = study_open(study, part);
        if (array && (!type_is_string(array->type) || shape_elements(&array->shape) != 1))
            study_refuse(study, "%s is not one text", part->name);
        char **texts = study_texts_of(study, study_load(study, array));
        g_string_append(text, texts ? *texts : "");
        if (text->len > MOST_METADATA_BYTES)
            study_refuse(study, "StructMetadata is past the limit of 16 MiB");
    }
    return study_own(study, g_strsplit(study->has_failed ? "" : text->str, "\n", -1),
                     (GDestroyNotify)g_strfreev);
}

/* The lines are KEY=VALUE. Those of a structure go from its name to the end of its GROUP. */
static Structure structure_of(Study *study, const Subject *dataset) {
    const Subject *group = dataset->parent->parent;
    const char *name_key = is_named(group->parent, "GRIDS") ? "GridName" : "SwathName";
    Structure structure = {
        study_own(study, g_hash_table_new(g_str_hash, g_str_equal),
                  (GDestroyNotify)g_hash_table_unref),
        study_own(study, g_array_new(false, false, sizeof(Field)), (GDestroyNotify)g_array_unref)};
    const char *path = NULL;
    int depth = 0;
    unsigned field_count = 0;
    for (char **line = metadata_lines(study, dataset); *line && !study->has_failed; line++) {
        char *value = strchr(*line, '=');
        if (!value)
            continue;
        *value++ = '\0';
        const char *key = g_strstrip(*line);
        g_strstrip(g_strdelimit(value, "\"", ' '));
        if (depth == 0) {
            depth = strcmp(key, name_key) == 0 && is_named(group, value);
        } else if (strcmp(key, "GROUP") == 0 || strcmp(key, "END_GROUP") == 0) {
            depth += *key == 'G' ? 1 : -1;
            path = NULL;
        } else if (strcmp(key, "GeoFieldName") == 0 || strcmp(key, "DataFieldName") == 0) {
            path = study_format(study, "%s Fields/%s", *key == 'G' ? "Geolocation" : "Data", value);
        } else if (strcmp(key, "DimList") == 0) {
            if (++field_count > MOST_FIELDS)
                study_refuse(study, "its fields are past the limit of %d", MOST_FIELDS);
            Field field = {.dataset = study_child(study, group, path)};
            field.dimensions = dimensions_listed(study, field.dataset, value);
            if (field.dimensions)
                g_array_append_val(structure.fields, field);
        } else if (depth == 1) {
            g_hash_table_insert(structure.settings, (char *)key, value);
        }
    }
    return structure;
}

static bool is_geolocation(Field field) {
    return is_named(field.dataset->parent, "Geolocation Fields");
}

/* A geolocation field that is the only one along its dimension, such as the pressure of each level,
 * stands for that axis. */
static bool is_axis(const GArray *fields, Field field) {
    unsigned users = 0;
    for (unsigned i = 0; g_strv_length(field.dimensions) == 1 && i < fields->len; i++) {
        Field other = g_array_index(fields, Field, i);
        users += is_geolocation(other) &&
                 g_strv_contains((const char *const *)other.dimensions, *field.dimensions);
    }
    return users == 1;
}

static void add_geolocation(Study *study, Labels *coordinates, Field field, const GArray *fields) {
    for (unsigned i = 0; i < fields->len; i++) {
        Field other = g_array_index(fields, Field, i);
        if (!is_geolocation(other))
            continue;
        if (is_axis(fields, other))
            field_add_coordinate(study, coordinates, field, other, ROLE_AXIS);
        else if (is_named(other.dataset, "Latitude") || is_named(other.dataset, "Longitude") ||
                 is_named(other.dataset, "Time"))
            field_add_coordinate(study, coordinates, field, other, ROLE_BEFORE);
    }
}

/* Whether a setting has that value, or else is absent. The library may put HE5_ before it. */
static bool is_by_default(GHashTable *settings, const char *key, const char *value) {
    const char *found = g_hash_table_lookup(settings, key);
    return !found || g_str_has_suffix(found, value);
}

/* One angle of a corner like (-180000000.0,90000000.0), whose digits are DDDMMMSSS. Or NaN. */
static double corner_degrees(GHashTable *settings, const char *key, bool is_latitude) {
    const char *text = g_hash_table_lookup(settings, key);
    const char *before = text ? strchr(text, is_latitude ? ',' : '(') : NULL;
    char *end = NULL;
    double packed = before ? g_ascii_strtod(before + 1, &end) : NAN;
    if (!before || end == before + 1)
        return NAN;
    return trunc(packed / 1e6) + trunc(fmod(packed, 1e6) / 1e3) / 60 + fmod(packed, 1e3) / 3600;
}

static void add_grid_axis(Study *study, Labels *coordinates, Field field, GHashTable *settings,
                          unsigned axis) {
    const char *dimension = field.dimensions[axis];
    bool is_latitude = strcmp(dimension, "YDim") == 0;
    double first = corner_degrees(settings, "UpperLeftPointMtrs", is_latitude);
    double span = corner_degrees(settings, "LowerRightMtrs", is_latitude) - first;
    if (!isfinite(span) || !(is_latitude || strcmp(dimension, "XDim") == 0))
        return;
    uint64_t count = field.dataset->object->description.shape.dims[axis];
    const char *declared = g_hash_table_lookup(settings, dimension);
    if (!declared || g_ascii_strtoull(declared, NULL, 10) != count)
        study_refuse(study, "it differs in length from the axis %s of its grid", dimension);
    bool is_centred = is_by_default(settings, "PixelRegistration", "HDFE_CENTER");
    Array *half_cells = MAKE(study, array_range(is_centred, 2, count));
    Scaling scaling = {.factor = !is_latitude && span < 0 ? span + 360 : span,
                       .divisor = 2 * (double)count,
                       .offset = first};
    Coordinate coordinate = {.name = is_latitude ? "lat" : "lon",
                             .units = is_latitude ? "degrees_north" : "degrees_east",
                             .sense = is_latitude ? SENSE_LATITUDE : SENSE_LONGITUDE,
                             .axes = {(int)axis}};
    coordinate.values = MAKE(study, array_scale(half_cells, &scaling, NULL, study->error));
    if (coordinate.values)
        labels_add(coordinates, &coordinate);
}

/* Readers disagree on whether another origin turns the rows around, so that gives no positions. */
static bool is_geographic(GHashTable *settings) {
    return g_hash_table_contains(settings, "Projection") &&
           is_by_default(settings, "Projection", "GCTP_GEO") &&
           is_by_default(settings, "GridOrigin", "HDFE_GD_UL");
}

static Array *open_field(Study *study, const Subject *dataset) {
    Structure structure = structure_of(study, dataset);
    Field field = {.dataset = dataset};
    /* The name may be an alias, which the text does not have. */
    for (unsigned i = 0; i < structure.fields->len; i++)
        if (is_same_object(g_array_index(structure.fields, Field, i).dataset, dataset))
            field.dimensions = g_array_index(structure.fields, Field, i).dimensions;
    Labels *coordinates = study_labels(study, NULL);
    if (field.dimensions)
        add_geolocation(study, coordinates, field, structure.fields);
    if (field.dimensions && is_geographic(structure.settings))
        for (unsigned axis = 0; field.dimensions[axis]; axis++)
            add_grid_axis(study, coordinates, field, structure.settings, axis);
    return field_labelled(study, field, coordinates);
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    meaning->open = open_field;
    return is_dataset(subject) && !subject->object->description.is_null &&
           is_hdfeos_field(subject) &&
           study_child(study, subject, "/HDFEOS INFORMATION/StructMetadata.0");
}

const Convention hdfeos_convention = {"HDF-EOS5", .claim = claim};
