/* Which coordinates the CF conventions mark as latitude, longitude or time, and which way the
 * others run. */
#include "variable.h"

typedef struct {
    Sense sense;
    const char *standard_name, *axis, *axis_type;
    const char *direction; /* what follows `degrees` in its units */
} Marks;

static const Marks angles[] = {
    {SENSE_LATITUDE, "latitude", "Y", "lat", "north"},
    {SENSE_LONGITUDE, "longitude", "X", "lon", "east"},
};

/* In lower case, and empty if there is none. */
static const char *mark_of(Study *study, const Subject *dataset, const char *attribute) {
    const char *text = study_text(study, dataset, attribute);
    return text ? study_own(study, g_strstrip(g_ascii_strdown(text, -1)), g_free) : "";
}

/* What follows the word in units like `degrees_north`, `degreeN` or `deg N`; NULL in others. */
static const char *after_degrees(const char *units) {
    static const char *const spellings[] = {"degrees", "degree", "deg"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_str_has_prefix(units, spellings[i])) {
            units += strlen(spellings[i]);
            return units + strspn(units, "_ ");
        }
    return NULL;
}

static bool is_angle(Study *study, const Subject *dataset, const Marks *marks) {
    const char *units = mark_of(study, dataset, "units");
    const char *standard_name = mark_of(study, dataset, "standard_name");
    const char *direction = after_degrees(units);
    /* The angles of a rotated pole are no place on the earth, whatever their units claim. */
    if (g_str_has_prefix(standard_name, "grid_") || (*units && !direction))
        return false;
    if (direction && *direction)
        return strcmp(direction, marks->direction) == 0 ||
               (*direction == *marks->direction && !direction[1]);
    /* `axis` marks the axes of any projection too, so the name has to agree. */
    return strcmp(standard_name, marks->standard_name) == 0 ||
           strcmp(mark_of(study, dataset, "_CoordinateAxisType"), marks->axis_type) == 0 ||
           (!*standard_name &&
            g_ascii_strcasecmp(mark_of(study, dataset, "axis"), marks->axis) == 0 &&
            g_ascii_strncasecmp(variable_name(dataset), marks->axis_type,
                                strlen(marks->axis_type)) == 0);
}

/* NEMO marks a mere counter as the axis T, and a forecast has a reference time beside its time. */
static bool is_time(Study *study, const Subject *dataset) {
    const char *units = mark_of(study, dataset, "units");
    const char *standard_name = mark_of(study, dataset, "standard_name");
    const char *axis_type = mark_of(study, dataset, "_CoordinateAxisType");
    return strcmp(standard_name, "time") == 0 || strcmp(axis_type, "time") == 0 ||
           (*units && strcmp(mark_of(study, dataset, "axis"), "t") == 0) ||
           (!*standard_name && !*axis_type && strstr(units, " since "));
}

Sense variable_sense(Study *study, const Variable *variable) {
    for (size_t i = 0; i < G_N_ELEMENTS(angles); i++)
        if (is_angle(study, variable->dataset, &angles[i]))
            return angles[i].sense;
    return is_time(study, variable->dataset) ? SENSE_TIME : SENSE_NONE;
}

static bool is_pressure(const char *units) {
    static const char *const spellings[] = {
        "pa",           "hpa",  "kpa",     "pascal",   "pascals", "hectopascal",
        "hectopascals", "bar",  "bars",    "mb",       "mbar",    "millibar",
        "millibars",    "dbar", "decibar", "decibars", "atm",     NULL};
    return g_strv_contains(spellings, units);
}

Heading variable_heading(Study *study, const Variable *variable) {
    static const struct {
        const char *attribute, *pattern;
        Heading heading;
    } marks[] = {
        {"positive", "up", HEADING_UP},
        {"positive", "down", HEADING_DOWN},
        {"standard_name", "depth*", HEADING_DOWN},
        {"standard_name", "*_pressure", HEADING_DOWN},
        {"standard_name", "atmosphere_*sigma*_coordinate", HEADING_DOWN},
        {"standard_name", "height*", HEADING_UP},
        {"standard_name", "*_height", HEADING_UP},
        {"standard_name", "altitude", HEADING_UP},
        {"standard_name", "projection_x_*", HEADING_X},
        {"standard_name", "projection_y_*", HEADING_Y},
        {"standard_name", "grid_longitude", HEADING_X},
        {"standard_name", "grid_latitude", HEADING_Y},
        {"axis", "x", HEADING_X},
        {"axis", "y", HEADING_Y},
    };
    const char *mark = "";
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (i == 0 || strcmp(marks[i].attribute, marks[i - 1].attribute) != 0)
            mark = mark_of(study, variable->dataset, marks[i].attribute);
        if (*mark && g_pattern_match_simple(marks[i].pattern, mark))
            return marks[i].heading;
    }
    return is_pressure(mark_of(study, variable->dataset, "units")) ? HEADING_DOWN : HEADING_NONE;
}
