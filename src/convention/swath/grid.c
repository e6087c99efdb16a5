/* The positions of an HDF-EOS5 grid: its own Latitude and Longitude, or else what its corners give.
 * The two can disagree, as MOPITT's corners are upside down. */
#include "structure.h"

#include <math.h>

typedef struct {
    const char *path, *dimension;
    Setting length;
    char *name, *units;
    Sense sense;
} Angle;

static const Angle angles[] = {
    {"Data Fields/Latitude", "YDim", SETTING_ROWS, "lat", "degrees_north", SENSE_LATITUDE},
    {"Data Fields/Longitude", "XDim", SETTING_COLUMNS, "lon", "degrees_east", SENSE_LONGITUDE},
};

static void add_axis(Labels *coordinates, const Angle *angle, unsigned axis, Array *values) {
    if (values)
        labels_add(coordinates, &(Coordinate){.name = angle->name,
                                              .units = angle->units,
                                              .sense = angle->sense,
                                              .values = values,
                                              .axes = {(int)axis}});
}

/* Whether a setting has that value, or else is absent. The library may put HE5_ before it. */
static bool is_by_default(const char *setting, const char *value) {
    return !setting || g_str_has_suffix(setting, value);
}

/* One angle of a corner like (-180000000.0,90000000.0), whose digits are DDDMMMSSS. Or NaN. */
static double corner_degrees(const char *text, bool is_latitude) {
    const char *before = text ? strchr(text, is_latitude ? ',' : '(') : NULL;
    char *end = NULL;
    double packed = before ? g_ascii_strtod(before + 1, &end) : NAN;
    if (!before || end == before + 1)
        return NAN;
    return trunc(packed / 1e6) + trunc(fmod(packed, 1e6) / 1e3) / 60 + fmod(packed, 1e3) / 3600;
}

static void add_axis_of_corners(Study *study, Labels *coordinates, Field field,
                                char *const *settings, const Angle *angle, unsigned axis) {
    bool is_latitude = angle->sense == SENSE_LATITUDE;
    double first = corner_degrees(settings[SETTING_UPPER_LEFT], is_latitude);
    double span = corner_degrees(settings[SETTING_LOWER_RIGHT], is_latitude) - first;
    if (!isfinite(span))
        return;
    uint64_t count = field.dataset->object->description.shape.dims[axis];
    const char *declared = settings[angle->length];
    if (!declared || g_ascii_strtoull(declared, NULL, 10) != count)
        study_refuse(study, "it differs in length from the axis %s of its grid", angle->dimension);
    bool is_centred = is_by_default(settings[SETTING_REGISTRATION], "HDFE_CENTER");
    Array *half_cells = MAKE(study, array_range(is_centred, 2, count));
    Scaling scaling = {.factor = !is_latitude && span < 0 ? span + 360 : span,
                       .divisor = 2 * (double)count,
                       .offset = first};
    add_axis(coordinates, angle, axis,
             MAKE(study, array_scale(half_cells, &scaling, NULL, study->error)));
}

static bool to_cosines(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        Datum degrees = datum_resolve(batch->from, batch->in + i * batch->from->size, NULL);
        double cosine =
            fabs(datum_number(degrees)) <= 90 ? cos(datum_number(degrees) * G_PI / 180) : NAN;
        memcpy(batch->out + i * sizeof cosine, &cosine, sizeof cosine);
    }
    return true;
}

/* The cells of a geographic grid shrink towards the poles, even where latitude is no axis. */
static void add_areas(Study *study, Labels *coordinates, Coordinate latitude) {
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    Coordinate weight = {.name = "the cosine of latitude", .role = ROLE_WEIGHT, .lacks_size = true};
    memcpy(weight.axes, latitude.axes, sizeof weight.axes);
    weight.values = MAKE(study, array_convert(latitude.values, real, to_cosines, NULL));
    if (weight.values)
        labels_add(coordinates, &weight);
}

/* A list that the text does not mention lies along the grid's own dimension. */
static Field own_position(Study *study, const Structure *structure, const Angle *angle) {
    Field own =
        structure_field(study, structure, study_child(study, structure->group, angle->path));
    if (!own.dimensions)
        own.dimensions = dimensions_listed(study, own.dataset, angle->dimension);
    return own;
}

static bool is_list(Field field) {
    return field.dimensions && g_strv_length(field.dimensions) == 1;
}

void add_grid_positions(Study *study, Labels *coordinates, Field field,
                        const Structure *structure) {
    char *const *settings = structure->declaration->settings;
    bool is_geographic =
        settings[SETTING_PROJECTION] && is_by_default(settings[SETTING_PROJECTION], "GCTP_GEO");
    /* Readers disagree on whether another origin turns the rows around, so that gives no positions.
     */
    bool has_corners = is_geographic && is_by_default(settings[SETTING_ORIGIN], "HDFE_GD_UL");
    Field own[] = {own_position(study, structure, &angles[0]),
                   own_position(study, structure, &angles[1])};
    bool are_points =
        is_list(own[0]) && is_list(own[1]) && strcmp(*own[0].dimensions, *own[1].dimensions) == 0;
    for (size_t side = 0; side < G_N_ELEMENTS(angles); side++) {
        const Angle *angle = &angles[side];
        bool is_axis = is_list(own[side]) && !are_points;
        bool fits = own[side].dimensions && field_match_names(own[side], field, (int[MAX_RANK]){0});
        unsigned count = coordinates->coordinates->len;
        if (fits && !is_axis)
            field_add_coordinate(study, coordinates, field, own[side], ROLE_BEFORE);
        if (coordinates->coordinates->len > count && angle->sense == SENSE_LATITUDE &&
            is_geographic && !are_points && study->wants_weights)
            add_areas(study, coordinates,
                      g_array_index(coordinates->coordinates, Coordinate, count));
        for (unsigned axis = 0; field.dimensions[axis]; axis++)
            if (is_axis && strcmp(field.dimensions[axis], *own[side].dimensions) == 0)
                add_axis(coordinates, angle, axis, field_open(study, own[side].dataset));
            else if (has_corners && !fits && strcmp(field.dimensions[axis], angle->dimension) == 0)
                add_axis_of_corners(study, coordinates, field, settings, angle, axis);
    }
}
